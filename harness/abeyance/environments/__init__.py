"""Environments: what a scenario asks for, and how the processes of a run share the clusters that provide it."""

from abeyance.environments.environment import Environment
from abeyance.environments.pool import Lease, Pool
from abeyance.environments.run import RunFolder

__all__ = ["Environment", "Lease", "Pool", "RunFolder"]
