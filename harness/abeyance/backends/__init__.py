"""Where clusters come from. The same scenario runs unchanged on each backend."""

from abeyance.backends.base import (
    POD_IMAGE,
    SCENARIO_LABEL,
    Endpoint,
    ImageChoice,
    Need,
    NodeClaim,
    Operator,
    Package,
    Site,
)
from abeyance.backends.catalogue import BACKENDS, backend
from abeyance.backends.topology import Node, Topology

__all__ = [
    "BACKENDS",
    "POD_IMAGE",
    "SCENARIO_LABEL",
    "Endpoint",
    "ImageChoice",
    "Need",
    "Node",
    "NodeClaim",
    "Operator",
    "Package",
    "Site",
    "Topology",
    "backend",
]
