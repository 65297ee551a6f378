"""Where clusters come from. The same scenario runs unchanged on each backend."""

from abeyance.backends.base import POD_IMAGE, SCENARIO_LABEL, Backend, Need, NodeClaim, Package
from abeyance.backends.catalogue import backend_named
from abeyance.backends.topology import Node, Topology

__all__ = [
    "POD_IMAGE",
    "SCENARIO_LABEL",
    "Backend",
    "Need",
    "Node",
    "NodeClaim",
    "Package",
    "Topology",
    "backend_named",
]
