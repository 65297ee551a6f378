"""How many sets of clusters a run starts."""

from types import SimpleNamespace

import psutil
import pytest

from abeyance.environments.cluster_sets import cluster_sets
from abeyance.environments.state import BackendState
from abeyance.settings import Settings


@pytest.fixture
def free(monkeypatch, tmp_path):
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path))
    return lambda gib: monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=gib * 2**30))


@pytest.mark.parametrize(("workers", "gib", "sets"), [(1, 64, 1), (4, 64, 1), (5, 64, 2), (64, 13, 3), (8, 1, 1)])
def test_one_set_for_every_four_workers_as_far_as_memory_goes(free, workers, gib, sets):
    free(gib)
    assert cluster_sets(workers, Settings()) == sets


def test_kind_and_kept_clusters_are_never_doubled(free, tmp_path):
    free(64)
    assert cluster_sets(8, Settings(backend="kind")) == 1
    BackendState("local", "", "").write(tmp_path / "kept" / "local-single")
    assert cluster_sets(8, Settings()) == 1
