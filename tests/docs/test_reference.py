"""The reference says what the code says."""

import re
import runpy

import pytest
from docs.pages import ROOT

from abeyance import registry
from abeyance.environments.component import Component
from abeyance.judge import Invariant, within


@pytest.fixture(scope="module")
def generate():
    return runpy.run_path(str(ROOT / "docs" / "generate.py"))


def test_generated_parts_are_fresh(generate):
    pages = generate["pages"]()
    assert pages
    assert [page.name for page, text in pages.items() if page.read_text() != text] == [], "run python docs/generate.py"


def test_every_public_name_is_described(generate):
    described, definition = generate["described"], generate["definition"]
    assert [each for each in generate["public_names"]() if not described(*definition(each))] == []


def test_every_invariant_is_listed_with_its_source():
    page = (ROOT / "docs/reference/invariants.md").read_text()
    own = {each.id: each.source for each in registry.of(Invariant).values() if registry.is_ours(each)}
    assert dict(re.findall(r"^\| \[`(.+?)`\]\((https://.+?)\) \|", page, re.M)) == own


def test_every_part_of_a_component_is_explained():
    page = re.sub(r"(?s)<!-- generated.*?<!-- end -->", "", (ROOT / "docs/reference/components.md").read_text())
    parts = {part.removesuffix("-image") for each in registry.of(Component).values() for part in each.parts}
    assert [each for each in parts if not re.search(rf"[`.-]{each}[`= -]", page)] == []


def test_every_bug_was_seen_on_a_release_that_it_is_listed_for(generate):
    for bug in generate["listed_bugs"]():
        assert bug.seen, bug.id
        assert all(each == "main" or within(each, bug.versions) for each in bug.seen), bug.id
