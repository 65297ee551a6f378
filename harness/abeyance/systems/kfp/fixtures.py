"""The `kfp` fixture."""

from importlib.metadata import PackageNotFoundError, version

import pytest

from abeyance.errors import NotRun
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.selection import PLAN
from abeyance.scenario.cluster import Cluster
from abeyance.systems.kfp.install.component import require_containers
from abeyance.systems.kfp.scenario.admin import KFPAdmin


@pytest.fixture
def kfp(cluster: Cluster) -> KFPAdmin:
    """Kubeflow Pipelines on the topology's first cluster."""
    return KFPAdmin(cluster)


@pytest.fixture(autouse=True)
def _kfp_applies(request: pytest.FixtureRequest) -> None:
    """Before any cluster starts."""
    if PLAN in request.node.stash and "kfp" in request.fixturenames:
        require_containers(request.config.stash[SETTINGS].backend)
        try:
            version("kfp-kubernetes")
        except PackageNotFoundError:
            raise NotRun("it needs KFP's SDK: install Abeyance with its extra, as in `pip install '.[kfp]'`") from None
