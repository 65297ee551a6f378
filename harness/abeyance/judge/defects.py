"""Upstream bugs that we know of, and the violations that each of them excuses."""

import re
from functools import cache
from pathlib import Path

from abeyance.files import Model, read_text, read_yaml
from abeyance.history import Header, Violation
from abeyance.judge.versions import within
from abeyance.paths import FIXTURES


class Signature(Model):
    """Excuses one violation: of this check, and with this regular expression in its text."""

    check: str
    matches: str

    def fits(self, violation: Violation) -> bool:
        text = "\n".join([violation.claim, violation.summary, *(line.text for line in violation.evidence)])
        return violation.check == self.check and re.search(self.matches, text) is not None


class Defect(Model):
    id: str
    title: str
    upstream: str
    component: str
    #: The releases that have it, such as "==0.17.0".
    versions: str
    #: The test function that shows it. Nowhere else does it excuse anything.
    scenario: str
    signatures: list[Signature]
    intermittent: bool = False

    def expected_in(self, header: Header) -> bool:
        name = header.scenario.rpartition("::")[2]
        if self.scenario not in (name, name.partition("[")[0]):
            return False
        components = (cluster.components.get(self.component) for cluster in header.clusters.values())
        return any(each and each.version and within(each.version, self.versions) for each in components)


def known_defects() -> tuple[Defect, ...]:
    return tuple(defect for file in _lists() for defect in _parsed(file))


def defects_near(header: Header) -> list[Defect]:
    """Those of the lists that name this scenario. Most scenarios are in none, and parsing YAML is slow."""
    name = header.scenario.rpartition("::")[2].partition("[")[0]
    return [defect for file, text in _lists().items() if name in text for defect in _parsed(file)]


@cache
def _lists() -> dict[Path, str]:
    return {file: read_text(file) for file in sorted((FIXTURES / "known-defects").glob("*.yaml"))}


@cache
def _parsed(file: Path) -> list[Defect]:
    return read_yaml(file, list[Defect])
