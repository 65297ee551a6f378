"""Programs for MultiKueue."""

from collections.abc import Mapping

from abeyance.environments.extension import register
from abeyance.errors import InputError
from abeyance.explore.program import Draw, Generator, Program, Setup, part
from abeyance.judge.job_kind import ALL, JobKind
from abeyance.systems.kueue.exploring.kinds import SHARED, buildable, features_of, operators, plain
from abeyance.systems.kueue.exploring.moves import stir
from abeyance.systems.multikueue import MULTIKUEUE
from abeyance.systems.multikueue.exploring import plots
from abeyance.systems.multikueue.exploring.verbs import Cut, DeleteCopy, EndCopy, Heal, Join, Survey
from abeyance.systems.multikueue.install import MultiKueue, integrated
from abeyance.systems.multikueue.scenario.environments import WORKER_LOST_TIMEOUT

_PLOTS = {
    plots.dispatch: 4,
    plots.worker_gains_room: 2,
    plots.evicted_on_manager: 3,
    plots.evicted_on_worker: 4,
    plots.cut_link: 2,
    plots.second_check: 1,
    plots.namesake: 1,
}
_OF_PLOTS = "several-workers worker-full evict-on-manager evict-on-worker cut checks namesake finish fail delete"
_JOBS = ("parallel", "completions", "indexed", "limits-alone", "sidecars", "strict-fifo")
_MOVES = ("end-one-pod", "deactivate", "delete-workload", "stop", "edit-quota", "edit-priority", "recreate", "hold")


def _dispatched(choice: str | None) -> list[JobKind]:
    """Besides Jobs and plain pods. Raises InputError if `--job-kinds` names one that MultiKueue does not take."""
    kinds = [each for kinds in buildable(choice).values() for each in kinds]
    for kind in (each for each in kinds if not each.multikueue and choice not in (None, ALL)):
        raise InputError(f"--job-kinds {choice}: MultiKueue does not dispatch a {kind.kind}")
    return [each for each in kinds if each.multikueue]


class _Features:
    def __get__(self, generator: Generator | None, _: object) -> tuple[str, ...]:
        kinds = features_of(_dispatched(generator.job_kinds if generator else None))
        return (*_OF_PLOTS.split(), *_JOBS, *_MOVES, "restart", "plain-pod", *kinds)


class MultiKueuePrograms(Generator):
    name = "multikueue"
    features = _Features()
    restarts = ("kueue",)

    def setups(self) -> Mapping[str, Setup]:
        kinds, shapes, setups = _dispatched(self.job_kinds), plain(self.job_kinds), {}
        if "Job" in shapes:
            impatient = part(MultiKueue, workerLostTimeout=f"{WORKER_LOST_TIMEOUT}s", gcInterval="1s")
            setups["jobs"] = Setup([impatient], MULTIKUEUE.topology, weight=5)
        if kinds or "Pod" in shapes:
            names = dict.fromkeys(["Job", *shapes, *(each.kind for each in integrated(kinds))])
            parts = [part(MultiKueue, *names), *operators(kinds)]
            setups[SHARED] = Setup(parts, MULTIKUEUE.topology, weight=5 if self.job_kinds else 1)
        return setups

    def generate(self, draw: Draw) -> Program:
        random, shared = draw.random, draw.setup == SHARED
        options = [*random.sample(_JOBS, random.randint(0, 2)), *random.sample(_MOVES, 2), *["restart"] * draw.alone]
        options += ["plain-pod"] if shared and "Pod" in plain(self.job_kinds) else []
        site = plots.Manager(draw, options, _dispatched(self.job_kinds) if shared else [])
        plot = random.choices(list(_PLOTS), list(_PLOTS.values()))[0]
        site.play(plot(site))
        stir(site, site.between(0, 3))
        return site.program(self.setups()[draw.setup])

    def timed(self, program: Program) -> bool:
        """A manager backs off from a worker that it has lost."""
        return "cut" in program.features


register(MultiKueuePrograms, Join, Cut, Heal, Survey, EndCopy, DeleteCopy)
