"""An environment with the operators that some kinds of job need, and no others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from abeyance import registry
from abeyance.environments.component import Component
from abeyance.environments.environment import Environment
from abeyance.errors import InputError, unknown
from abeyance.judge.job_kind import JobKind, kinds_named
from abeyance.recorder import CORE_KINDS


@dataclass(frozen=True)
class ForKinds(Environment):
    """Those of one run and one base are joined, since a queueing system must start again whenever an operator comes."""

    base: Environment = field(default=Environment(()), compare=False)
    kinds: frozenset[str] = field(default=frozenset(), compare=False)

    def among(self, selected: Collection[Environment]) -> Environment:
        alike = (each for each in selected if isinstance(each, ForKinds) and each.base == self.base)
        return with_kinds(self.base, *{kind for each in alike for kind in each.kinds})


def with_kinds(base: Environment, *names: str) -> ForKinds:
    """`base`, with its components told of these kinds of job, and the operators that it lacks. Raises InputError."""
    kinds = kinds_named(sorted(names))
    operators = [each() for each in operators_of(kinds, beside=[type(each) for each in base.components])]
    components = (*(each.for_kinds(kinds) for each in base.components), *operators)
    return ForKinds(components, base.topology, base.without, base=base, kinds=frozenset(names))


def operators_of(kinds: Sequence[JobKind], *, beside: Sequence[type[Component]]) -> list[type[Component]]:
    """The components that record these kinds, or that they also need, where those `beside` them do not do."""
    known, present = registry.of(Component), {each.name for each in beside}
    recorded = {each.kind for each in (*CORE_KINDS, *(it for component in beside for it in component.watches))}
    wanted: set[str] = set()
    for kind in kinds:
        for name in (each for each in kind.also_needs if each not in known):
            raise InputError(f"also_needs of the job kind {kind.kind}: {unknown('component', name, known)}")
        wanted.update(kind.also_needs)
        if kind.kind not in recorded:
            wanted.update(name for name, each in known.items() if any(it.kind == kind.kind for it in each.watches))
    return [each for name, each in known.items() if name in wanted - present]
