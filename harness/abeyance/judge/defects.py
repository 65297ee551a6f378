"""Upstream bugs that we know of, and the violations that each of them excuses."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import ClassVar

from abeyance import registry
from abeyance.files import Model, read_text, read_yaml
from abeyance.history import Header, Violation
from abeyance.judge.versions import within


class Signature(Model):
    """Fits a violation of this check, with this regular expression in its text."""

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
    #: Those on which it has been reproduced, for the track record.
    seen: tuple[str, ...] = ()
    #: The test function that shows it, where each signature excuses one violation. Nowhere else does it excuse any.
    #: With none, it excuses every violation that fits, in any scenario and under `watch`.
    scenario: str = ""
    signatures: list[Signature]
    intermittent: bool = False

    def expected_in(self, header: Header) -> bool:
        name = header.scenario.rpartition("::")[2]
        return bool(self.scenario) and self.scenario in (name, name.partition("[")[0]) and self.installed_in(header)

    def installed_in(self, header: Header) -> bool:
        components = (cluster.components.get(self.component) for cluster in header.clusters.values())
        return any(each and each.version and within(each.version, self.versions) for each in components)


class DefectList:
    #: A YAML list of the system's known defects.
    known_defects: ClassVar[Path | None] = None


def known_defects() -> tuple[Defect, ...]:
    return tuple(defect for file in _lists() for defect in defects_in(file))


def defects_near(header: Header) -> list[Defect]:
    """Those of the lists that name this scenario. Most scenarios are in none, and parsing YAML is slow."""
    name = header.scenario.rpartition("::")[2].partition("[")[0]
    return [defect for file in _lists() if name in _text(file) for defect in defects_in(file)]


def defect_anywhere(violation: Violation, header: Header, among: Iterable[Defect] | None = None) -> Defect | None:
    """The defect with no scenario that excuses the violation. Only the lists that name its check are parsed."""
    if among is None:
        among = (defect for file in _lists() if violation.check in _text(file) for defect in defects_in(file))
    general = (each for each in among if not each.scenario and each.installed_in(header))
    return next((each for each in general if any(signature.fits(violation) for signature in each.signatures)), None)


def _lists() -> list[Path]:
    return [Path(each.known_defects) for each in registry.of(DefectList).values() if each.known_defects]


_text = cache(read_text)


@cache
def defects_in(file: Path) -> list[Defect]:
    return read_yaml(file, list[Defect])
