"""The `kueue` fixture."""

import pytest

from abeyance.scenario.cluster import Cluster
from abeyance.systems.kueue.scenario.admin import KueueAdmin


@pytest.fixture
def kueue(cluster: Cluster) -> KueueAdmin:
    """Kueue on the topology's first cluster: its queues, flavors and operator."""
    return KueueAdmin(cluster)
