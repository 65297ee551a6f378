"""Kueue beside the operators that some kinds of job need, and no others."""

from collections.abc import Collection
from dataclasses import dataclass, field

from abeyance import registry
from abeyance.environments import Environment
from abeyance.environments.component import Component
from abeyance.errors import InputError, unknown
from abeyance.judge.job_kind import JobKind, job_kinds
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.multikueue import MULTIKUEUE
from abeyance.systems.multikueue.install import MultiKueue


@dataclass(frozen=True)
class _ForKinds(Environment):
    """Those of one run are joined, since Kueue must start again whenever another operator comes."""

    kinds: frozenset[str] = field(default=frozenset(), compare=False)

    def among(self, selected: Collection[Environment]) -> Environment:
        alike = (each for each in selected if isinstance(each, _ForKinds) and each.topology == self.topology)
        kinds = sorted({kind for each in alike for kind in each.kinds})
        return multikueue_with(*kinds) if self.topology == MULTIKUEUE.topology else kueue_with(*kinds)


def kueue_with(*kinds: str) -> Environment:
    """Kueue as shipped, and the operators of these kinds of job, for `environment`.

    A run's scenarios share one such environment, with the operators that any of them needs.
    """
    chosen = _named(kinds)
    if external := [each.framework for each in chosen if is_external(each)]:
        return Environment((*operators_of(*chosen), Kueue(integrations={"externalFrameworks": external})))
    return _ForKinds((*operators_of(*chosen), Kueue()), kinds=frozenset(kinds))


def multikueue_with(*kinds: str) -> Environment:
    """As `kueue_with`, on a MultiKueue manager and its workers. Only these kinds and Jobs are integrated."""
    operators = operators_of(*_named(kinds))
    recorded = {each.kind for operator in operators for each in operator.watches}
    # A kind that is made of another needs that one's integration too.
    integrated = sorted({"Job", *kinds, *(recorded & job_kinds().keys())})
    return _ForKinds((MultiKueue(*integrated), *operators), MULTIKUEUE.topology, kinds=frozenset(kinds))


def operators_of(*kinds: JobKind) -> list[Component]:
    """None for a kind that is Kubernetes' own."""
    names, also = {each.kind for each in kinds}, {name for each in kinds for name in each.also_needs}
    components = registry.of(Component)
    for name in sorted(also - components.keys()):
        raise InputError(f"also_needs: {unknown('component', name, components)}")
    wanted = [each for name, each in components.items() if name in also or names & {it.kind for it in each.watches}]
    return [each() for each in wanted if each is not Kueue]


def is_external(kind: JobKind) -> bool:
    """Whether its own operator queues it. Kueue's `externalFrameworks` has such a kind as KIND.VERSION.GROUP."""
    return kind.framework.startswith(f"{kind.kind}.")


def _named(names: Collection[str]) -> list[JobKind]:
    known = job_kinds()
    for name in (each for each in names if each not in known):
        raise InputError(unknown("job kind", name, known))
    return [known[each] for each in names]
