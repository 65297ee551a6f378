"""Environments: what a scenario asks for, and how the processes of a run share the clusters that provide it."""

from abeyance.environments.environment import DEFAULT, SUITES, Environment
from abeyance.environments.pool import Pool, Stage
from abeyance.environments.run import Run

__all__ = ["DEFAULT", "SUITES", "Environment", "Pool", "Run", "Stage"]
