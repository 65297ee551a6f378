"""MultiKueue."""

from abeyance.environments import Environment
from abeyance.environments.extension import register
from abeyance.environments.system import System
from abeyance.paths import KNOWN_DEFECTS
from abeyance.settings import Setting
from abeyance.systems.multikueue.install import MultiKueue
from abeyance.systems.multikueue.invariants import cleanup, placement, progress, status

MULTIKUEUE = Environment((MultiKueue(),), "multikueue")

register(status.StatusWhileSuspended, status.FinalStatusEqualsWorkers)
register(placement.OneWorkerAtATime, placement.NoPodOnManager, placement.DispatchAfterReservation)
register(cleanup.RemoteCopiesRemoved, cleanup.ForeignObjectsLeftAlone)
register(progress.ReservedJobIsDispatched, progress.StatusConverges)


@register
class StrictStatus(Setting):
    name, takes, recorded = "strict_status", bool, True
    help = "MultiKueue: let no status be copied onto a suspended job, whatever the release."


@register
class MultiKueueSystem(System):
    name = "multikueue"
    environment = MULTIKUEUE
    by_default = True
    fixtures = f"{__name__}.fixtures"
    exploring = f"{__name__}.exploring"
    known_defects = KNOWN_DEFECTS / "multikueue.yaml"
