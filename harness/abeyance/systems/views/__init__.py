"""What shows Kueue's state to people: its metrics, its visibility API, kueuectl and KueueViz."""

from abeyance.environments import Environment
from abeyance.environments.extension import register
from abeyance.environments.system import System
from abeyance.paths import KNOWN_DEFECTS
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.views.install.kueueviz import KueueViz, KueueVizFrontend

VIEWS = Environment((Kueue(featureGates={"VisibilityOnDemand": True}, metrics={"enableClusterQueueResources": True}),))

register(KueueViz, KueueVizFrontend)


@register
class ViewsSystem(System):
    name = "views"
    environment = VIEWS
    by_default = True
    fixtures = f"{__name__}.fixtures"
    known_defects = KNOWN_DEFECTS / "views.yaml"
