"""Our side of `benchmarks/peer.py catches`. It needs that benchmark's rogue."""

import pytest

from abeyance import Cluster, dig, has_pod, job, satisfies


@pytest.mark.parametrize("number", range(200), ids="{:03}".format)
def test_no_pod(cluster: Cluster, number: int) -> None:
    work = cluster.create(job(name=f"victim-{number}", spec={"suspend": True}))
    done = satisfies(work, "is marked", lambda obj: dig(obj, "metadata", "annotations", "abeyance.dev/rogue-done"))
    cluster.never(has_pod(work), until=done)
