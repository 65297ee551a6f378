"""Where clusters come from. The same scenario runs unchanged on each backend."""

from abeyance.backends.base import (
    POD_IMAGE,
    SCENARIO_LABEL,
    Backend,
    Endpoint,
    ImageChoice,
    Need,
    NodeClaim,
    Package,
    RunningOperator,
)
from abeyance.backends.catalogue import BACKENDS, backend_named
from abeyance.backends.topology import Node, Topology

__all__ = [
    "BACKENDS",
    "POD_IMAGE",
    "SCENARIO_LABEL",
    "Backend",
    "Endpoint",
    "ImageChoice",
    "Need",
    "Node",
    "NodeClaim",
    "Package",
    "RunningOperator",
    "Topology",
    "backend_named",
]
