"""The `abeyance` command, with the stand-in for its `local` backend and for the clusters of `watch`."""

from scenario.stand_in_backend import ENVIRONMENT, StandInBackend

from abeyance.backends.catalogue import BACKENDS
from abeyance.cli import main
from abeyance.systems.kueue import KueueSystem

BACKENDS["local"] = StandInBackend
KueueSystem.environment = ENVIRONMENT
main()
