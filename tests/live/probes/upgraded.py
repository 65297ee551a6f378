"""Run with --upgrade-from kueue=v0.17.0: it passes only if the program really is replaced."""

from abeyance import BeforeUpgrade, Kueue, declined, environment, reserved, upgrade, workload


@environment(BeforeUpgrade((Kueue(),)))
def test_later_release_has_the_fix(cluster, kueue):
    queue = kueue.queue(cpu=1)
    upgrade(cluster)
    huge = cluster.create(workload(queue, "1", f"{2**63 - 1}m"))
    cluster.never(reserved(huge), until=declined(huge))
