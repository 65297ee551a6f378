"""Which kinds of job the programs submit, and on what."""

from collections.abc import Sequence

from abeyance import registry
from abeyance.environments.for_kinds import operators_of
from abeyance.errors import InputError
from abeyance.explore.program import Part, part
from abeyance.judge.job_kind import ALL, JobKind, kinds_in_use
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.kueue.scenario.jobs import pod_template

#: The plots submit these by themselves, in many shapes.
PLAIN = ("Job", "Pod")
#: The setup that Abeyance's own kinds share, to spare restarts. An extension's kind has one of its name.
SHARED = "operators"


def buildable(choice: str | None) -> dict[str, list[JobKind]]:
    """By setup, the other kinds that `--job-kinds` asks for. Raises InputError if it names one with no builder."""
    found: dict[str, list[JobKind]] = {}
    for kind in (each for each in kinds_in_use(choice) if each.kind not in PLAIN):
        if kind.manifests(pod_template(), "probe"):
            found.setdefault(SHARED if registry.is_ours(type(kind)) else kind.kind, []).append(kind)
        elif choice not in (None, ALL):
            raise InputError(f"--job-kinds {choice}: {kind.kind} has no `build`, so only its own suite can explore it")
    return found


def plain(choice: str | None) -> list[str]:
    """Those of `PLAIN` that `--job-kinds` asks for."""
    return [each.kind for each in kinds_in_use(choice) if each.kind in PLAIN]


def features_of(kinds: Sequence[JobKind]) -> list[str]:
    """Their names, and the moves that only some kinds have."""
    moves = {"scale": any(each.scaling(1) for each in kinds), "roll-out": any(each.rollout("1") for each in kinds)}
    return [*(each.kind for each in kinds), *(name for name, offered in moves.items() if offered)]


def operators(kinds: Sequence[JobKind]) -> list[Part]:
    return [part(each) for each in operators_of(kinds, beside=[Kueue])]
