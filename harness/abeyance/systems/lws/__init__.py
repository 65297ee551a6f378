"""LeaderWorkerSet."""

from abeyance.environments.extension import register
from abeyance.systems.lws.install import LeaderWorkerSetOperator
from abeyance.systems.lws.kinds import LeaderWorkerSet

register(LeaderWorkerSetOperator, LeaderWorkerSet)
