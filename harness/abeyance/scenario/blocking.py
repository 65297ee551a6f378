"""Scenarios that a known defect keeps from reaching their claims."""

from collections.abc import Iterable

import pytest

from abeyance.errors import InputError, NotRun, unknown
from abeyance.judge import known_defects, within

_mark = pytest.MarkGenerator(_ispytest=True)


def blocked_by(*defects: str) -> pytest.MarkDecorator:
    """Be "not run" on a version that has one of these known defects, unless this is the scenario that shows it."""
    return _mark.abeyance(blocked_by=defects)


def require_unblocked(scenario: str, ids: Iterable[str], component: str, version: str | None) -> None:
    """Raises NotRun, naming the first of these defects that this version of the component has."""
    for id_ in ids:
        entries = [each for each in known_defects() if each.id == id_]
        if not entries:
            raise InputError(f"{scenario}: {unknown('known defect', id_, {each.id for each in known_defects()})}")
        present = [
            each for each in entries if each.component == component and version and within(version, each.versions)
        ]
        if present and scenario not in (each.scenario for each in present):
            raise NotRun(f"blocked by {id_}: {present[0].title}")
