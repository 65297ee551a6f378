"""The TrustyAI operator, which runs LMEvalJobs."""

from pathlib import Path

from abeyance.backends.base import Diagnosis
from abeyance.environments import Environment
from abeyance.environments.extension import register
from abeyance.environments.system import System
from abeyance.kube import Kube
from abeyance.paths import KNOWN_DEFECTS
from abeyance.settings import Setting, Settings
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.trustyai import doctor
from abeyance.systems.trustyai.install.component import TrustyAI
from abeyance.systems.trustyai.invariants import promises, states
from abeyance.systems.trustyai.kinds import GROUP, LMEvalJob

register(TrustyAI, LMEvalJob, states.StateAgreesWithPod, states.CompleteStaysComplete)
register(promises.AdmittedEvaluationGetsPod, promises.DeletedEvaluationGoes)


@register
class DevFlags(Setting):
    name, takes, short_for = "dev_flags", Path, "trustyai.dev-flags"
    help = "TrustyAI's build, from a pasted devFlags block, DataScienceCluster or CI comment."


@register
class TrustyAISystem(System):
    name = "trustyai"
    environment = Environment((Kueue(), TrustyAI()))
    fixtures = f"{__name__}.fixtures"
    exploring = f"{__name__}.exploring"
    known_defects = KNOWN_DEFECTS / "trustyai.yaml"

    @classmethod
    def installed(cls, kube: Kube) -> bool:
        return kube.serves(GROUP)

    @classmethod
    def diagnose(cls, settings: Settings) -> list[Diagnosis]:
        return doctor.diagnose(settings)
