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


def pytest_runtest_setup(item: pytest.Function) -> None:
    """Before any cluster starts."""
    if PLAN in item.stash and "kfp" in item.fixturenames:
        require_containers(item.config.stash[SETTINGS].backend)
        try:
            version("kfp-kubernetes")
        except PackageNotFoundError:
            raise NotRun("it needs KFP's SDK: install Abeyance with its extra, as in `pip install '.[kfp]'`") from None
