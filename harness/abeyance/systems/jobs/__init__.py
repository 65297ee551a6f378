"""One contract for every kind of job that Kueue queues."""

from abeyance.environments.extension import register
from abeyance.environments.system import System
from abeyance.paths import KNOWN_DEFECTS


@register
class JobsSystem(System):
    name = "jobs"
    fixtures = f"{__name__}.fixtures"
    known_defects = KNOWN_DEFECTS / "jobs.yaml"
