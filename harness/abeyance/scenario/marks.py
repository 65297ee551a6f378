"""What a scenario declares about itself. Each is a pytest mark, so `pytestmark = [...]` applies it to a whole file."""

import warnings
from collections.abc import Iterable
from typing import Any

import pytest

from abeyance.backends import Need
from abeyance.backends.topology import Wanted
from abeyance.environments import Environment
from abeyance.environments.component import Component
from abeyance.errors import InputError, NotRun, unknown
from abeyance.judge import known_defects, within

MARKS = {
    "core": "every conforming release must pass it",
    "extended": "an optional feature or a corner",
    "gate": "also among the quick set for pull requests",
    "alone": "disturbs an operator or the whole cluster, so nothing runs beside it",
    "abeyance": "what the scenario runs on; set by environment(), nodes(), needs() and relies_on()",
}

# Where the plugin is not loaded, they are unregistered.
with warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning):
    #: The scenario is in the core profile.
    core = pytest.mark.core
    #: The scenario is in the extended profile, which is the default.
    extended = pytest.mark.extended
    #: The scenario is also in the gate profile.
    gate = pytest.mark.gate
    #: Nothing runs beside the scenario.
    alone = pytest.mark.alone
    declare = pytest.mark.abeyance


def environment(
    *components: Component | Environment, topology: str = "single", without: tuple[str, ...] = ()
) -> pytest.MarkDecorator:
    """Run on these components, or on one ready-made Environment. The default is Kueue as shipped, on one cluster."""
    ready_made = [each for each in components if isinstance(each, Environment)]
    parts = tuple(each for each in components if isinstance(each, Component))
    if ready_made and len(components) > 1:
        raise TypeError("give either components or one Environment")
    return declare(environment=ready_made[0] if ready_made else Environment(parts, topology, without))


def nodes(*groups: Wanted) -> pytest.MarkDecorator:
    """Run on these groups of nodes: the topology's, by name or by what they have, or ones described here."""
    return declare(nodes=groups)


def needs(*what: Need) -> pytest.MarkDecorator:
    """Be "not run" on a backend that lacks any of these."""
    return declare(needs=what)


def relies_on(component: type[Component], **settings: Any) -> pytest.MarkDecorator:
    """Be "not run" where the component has other values for these, its defaults. None stands for "not set"."""
    return declare(relies_on=(component.name, settings))


def blocked_by(*defects: str) -> pytest.MarkDecorator:
    """Be "not run" on a version that has one of these known defects, unless this is the scenario that shows it."""
    return declare(blocked_by=defects)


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
