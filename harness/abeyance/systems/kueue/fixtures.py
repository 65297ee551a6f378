"""The `kueue` fixture."""

import pytest

from abeyance.scenario.cluster import Cluster
from abeyance.systems.kueue.scenario.admin import KueueAdmin
from abeyance.systems.kueue.scenario.autoscaler import Autoscaler


@pytest.fixture
def kueue(cluster: Cluster) -> KueueAdmin:
    """Kueue on the topology's first cluster: its queues, flavors and operator."""
    return KueueAdmin(cluster)


@pytest.fixture
def autoscaler(cluster: Cluster) -> Autoscaler:
    """Provisioning checks, and the answers to their requests."""
    return Autoscaler(cluster)
