"""Programs for the TrustyAI operator: evaluations contend with other jobs, in Kueue's plots."""

from collections.abc import Mapping

from abeyance.environments.extension import register
from abeyance.explore.program import Draw, Generator, Program, Setup, part
from abeyance.systems.kueue.exploring.moves import stir
from abeyance.systems.kueue.exploring.plots import cohorts, contention, lives, waiting
from abeyance.systems.kueue.exploring.site import Site
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.trustyai.install.component import TrustyAI
from abeyance.systems.trustyai.kinds import FRAMEWORK
from abeyance.systems.trustyai.scenario.evaluations import QueuedEvaluation

_PLOTS = {
    contention.in_queue: 3,
    contention.reclaim: 2,
    contention.in_line: 1,
    waiting.holder_ends: 3,
    waiting.quota_rises: 1,
    waiting.stop_ends: 2,
    cohorts.release: 1,
    lives.checked: 1,
}
_OF_PLOTS = """
    LMEvalJob cohorts cohort-tree borrowing-limit lending-limit preempt-in-queue reclaim order strict-fifo checks
    finish fail delete
"""
_OTHERS = ("parallel", "plain-pod", "pod-group")
_MOVES = ("end-one-pod", "deactivate", "delete-workload", "stop", "edit-quota", "edit-policy", "recreate")


class TrustyAIPrograms(Generator):
    name = "trustyai"
    features = (*_OF_PLOTS.split(), *_OTHERS, *_MOVES, "restart")
    restarts = ("kueue", "trustyai")

    def setups(self) -> Mapping[str, Setup]:
        kueue = part(Kueue, integrations={"externalFrameworks": [FRAMEWORK]})
        return {"job-manager": Setup([part(TrustyAI, job_manager=True), kueue])}

    def generate(self, draw: Draw) -> Program:
        random = draw.random
        options = [*random.sample(_OTHERS, random.randint(0, 1)), *random.sample(_MOVES, 2), *["restart"] * draw.alone]
        site = Site(draw, options, [QueuedEvaluation()])
        site.play(random.choices(list(_PLOTS), list(_PLOTS.values()))[0](site))
        stir(site, site.between(1, 3))
        return site.program(self.setups()[draw.setup])


register(TrustyAIPrograms)
