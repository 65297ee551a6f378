"""A team's own queues, tried on a throwaway cluster with the real Kueue."""

from pathlib import Path

from abeyance.environments import Environment
from abeyance.environments.extension import register
from abeyance.environments.system import System
from abeyance.settings import Setting, Settings
from abeyance.systems.kueue.install.component import Kueue


class Throwaway(Environment):
    """The user's objects keep their names and stay, so no other suite may follow, and `up` keeps no such cluster."""

    @property
    def layout(self) -> str:
        return "queues"


THROWAWAY = Throwaway((Kueue(),))


@register
class Queues(Setting):
    name, takes, for_scenarios = "queues", Path, True
    help = "For the queues suite: your own, as a folder, a kustomization or kubectl's output."


@register
class QueuesSystem(System):
    name = "queues"
    fixtures = f"{__name__}.fixtures"
    serial = True

    @classmethod
    def check(cls, settings: Settings) -> None:
        from abeyance.systems.queues.given import given

        given(settings)
