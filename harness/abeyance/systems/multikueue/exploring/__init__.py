"""Programs for MultiKueue."""

from collections.abc import Mapping

from abeyance.environments.extension import register
from abeyance.explore.program import Draw, Generator, Program, Setup, part
from abeyance.systems.kueue.exploring import buildable, operators_of
from abeyance.systems.kueue.exploring.moves import stir
from abeyance.systems.multikueue import MULTIKUEUE
from abeyance.systems.multikueue.exploring import plots
from abeyance.systems.multikueue.exploring.verbs import Cut, DeleteCopy, EndCopy, Heal, Join, Survey
from abeyance.systems.multikueue.install import MultiKueue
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
_KINDS = buildable()["operators"]


class MultiKueuePrograms(Generator):
    name = "multikueue"
    features = (*_OF_PLOTS.split(), *_JOBS, *_MOVES, "restart", *(each.kind for each in _KINDS))
    restarts = ("kueue",)

    def setups(self) -> Mapping[str, Setup]:
        impatient = part(MultiKueue, workerLostTimeout=f"{WORKER_LOST_TIMEOUT}s", gcInterval="1s")
        of_all_kinds = part(MultiKueue, "Job", *(each.kind for each in _KINDS))
        return {
            "jobs": Setup([impatient], MULTIKUEUE.topology, weight=5),
            "operators": Setup([of_all_kinds, *operators_of(_KINDS)], MULTIKUEUE.topology),
        }

    def generate(self, draw: Draw) -> Program:
        random = draw.random
        options = [*random.sample(_JOBS, random.randint(0, 2)), *random.sample(_MOVES, 2), *["restart"] * draw.alone]
        site = plots.Manager(draw, options, _KINDS if draw.setup == "operators" else [])
        plot = random.choices(list(_PLOTS), list(_PLOTS.values()))[0]
        site.play(plot(site))
        stir(site, site.between(0, 3))
        return site.program(self.setups()[draw.setup])

    def timed(self, program: Program) -> bool:
        """A manager backs off from a worker that it has lost."""
        return "cut" in program.features


register(MultiKueuePrograms, Join, Cut, Heal, Survey, EndCopy, DeleteCopy)
