"""What Kueue counts of its work, as shipped. The views suite has the metrics that must be switched on."""

from abeyance import Kueue, agree, extended, gate, relies_on


@extended
@gate
@relies_on(
    Kueue,
    featureGates={"LocalQueueMetrics": True},
    metrics={"localQueueMetrics": {"enable": True, "localQueueSelector": None}},
)
def test_metrics_count_what_happened(busy, metrics):
    """After jobs have borrowed, waited, been preempted, finished and gone, the gauges and counters say so."""
    for _ in busy.changes():
        agree(metrics.workloads)
    agree(metrics.counters, metrics.waits)
