"""What a scenario declares about itself. Each is a pytest mark, so `pytestmark = [...]` applies it to a whole file."""

import pytest

from abeyance.backends import Need, Node
from abeyance.environments import Environment
from abeyance.environments.component import Component

MARKS = {
    "core": "every conforming release must pass it",
    "extended": "an optional feature or a corner",
    "gate": "also among the quick set for pull requests",
    "alone": "disturbs an operator or the whole cluster, so nothing runs beside it",
    "abeyance": "what the scenario runs on; set by environment(), nodes() and needs()",
}

# Our own generator, which does not warn where the plugin is not loaded and the marks are unregistered.
_mark = pytest.MarkGenerator(_ispytest=True)

core, extended, gate, alone = _mark.core, _mark.extended, _mark.gate, _mark.alone


def environment(
    *components: Component | Environment, topology: str = "single", without: tuple[str, ...] = ()
) -> pytest.MarkDecorator:
    """Run on these components, or on one ready-made Environment. The default is Kueue as shipped, on one cluster."""
    ready_made = [each for each in components if isinstance(each, Environment)]
    parts = tuple(each for each in components if isinstance(each, Component))
    if ready_made and len(components) > 1:
        raise TypeError("give either components or one Environment")
    return _mark.abeyance(environment=ready_made[0] if ready_made else Environment(parts, topology, without))


def nodes(*groups: str | Node) -> pytest.MarkDecorator:
    """Run on these groups of nodes: the topology's, by name, or ones described here."""
    return _mark.abeyance(nodes=groups)


def needs(*what: Need) -> pytest.MarkDecorator:
    """Be "not run" on a backend that lacks any of these."""
    return _mark.abeyance(needs=what)
