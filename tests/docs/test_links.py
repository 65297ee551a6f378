"""Every link within the project leads somewhere. Links to other sites are not fetched."""

import re
from itertools import pairwise

import pytest
from docs.pages import PAGES, ROOT, name, tokens


def anchors(page):
    """As GitHub makes them."""
    titles = (text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles}


def links(page):
    found = (each.attrs.get("href") or each.attrs.get("src") for each in tokens(page))
    return [each for each in found if each and not each.startswith("https://")]


def broken(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target.resolve())):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    assert list(broken(page)) == []


def test_missing_file_and_heading_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# What `it` is\n\n| [a](#what-it-is) [b](#other) |\n|---|\n| ![c](gone.png) |\n")
    assert list(broken(page)) == ["#other", "gone.png"]


def test_every_page_is_linked_from_the_readme():
    linked = {ROOT / each.partition("#")[0] for each in links(ROOT / "README.md")}
    assert [name(each) for each in PAGES if each.is_relative_to(ROOT / "docs") and each not in linked] == []


def test_code_names_only_pages_that_exist():
    folders = ("harness", "suites", "benchmarks", "examples", "fixtures/known-defects")
    files = (each for folder in folders for each in (ROOT / folder).rglob("*") if each.suffix in (".py", ".yaml"))
    named = {path for each in files for path in re.findall(r"(?<![\w/])docs/[\w/.-]+\.(?:md|json)", each.read_text())}
    assert named
    assert [each for each in named if not (ROOT / each).exists()] == []
