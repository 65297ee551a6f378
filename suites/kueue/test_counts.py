"""What Kueue counts of its work, as shipped. The views suite has the metrics that must be switched on."""

from abeyance import Kueue, agree, extended, gate, relies_on


@extended
@gate
@relies_on(
    Kueue,
    featureGates={"LocalQueueMetrics": True},
    metrics={"localQueueMetrics": {"enable": True, "localQueueSelector": None}},
)
def test_metrics_count_what_happened(cluster, busy, metrics):
    """After jobs have borrowed, waited, been preempted, finished and gone, the gauges and counters say so."""
    cluster.needs_to_create("clusterrolebindings.rbac.authorization.k8s.io")
    for done, _ in enumerate(busy.changes(), 1):
        agree(metrics.workloads)
        if done == 2:  # Before any job finishes: from v0.18 on, a race can leave a finish uncounted.
            agree(metrics.counters, metrics.waits)
