import pytest

from abeyance import timeouts


@pytest.mark.parametrize(
    ("within", "write", "allowed"), [(30, 0.05, 30), (5, 0.05, 5), (30, 2, 60), (30, 19, 120), (300, 19, 300)]
)
def test_wait_stretches_only_on_a_slow_cluster(within, write, allowed):
    assert timeouts.paced(within, write) == allowed
