import time

import pytest

from abeyance import declined, has_pod, job


@pytest.mark.parametrize("attempt", range(20))
def test_rogue_writer(cluster, kueue, attempt):
    """Claims nothing about the 20 ms, so only an invariant can object."""
    work = cluster.create(job(kueue.queue(cpu=0)))
    cluster.never(has_pod(work), until=declined(work))
    work.resume()
    time.sleep(0.02)
    work.suspend()
