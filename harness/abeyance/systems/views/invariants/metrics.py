"""What Kueue's metrics say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from abeyance.systems.views.invariants.facts import Fact, Fields, Reading, Subject, names, pool


class Sample(NamedTuple):
    name: str
    labels: Mapping[str, str]
    value: float


def _of_both_queues(**stems: str) -> dict[str, dict[str, str]]:
    prefixes = {"ClusterQueue": "kueue_", "LocalQueue": "kueue_local_queue_"}
    return {
        kind: {field.replace("_", " "): prefix + stem for field, stem in stems.items()}
        for kind, prefix in prefixes.items()
    }


WORKLOADS = _of_both_queues(
    pending="pending_workloads",
    admitted="admitted_active_workloads",
    reserving="reserving_active_workloads",
    finished="finished_workloads",
)
WORKLOADS["ClusterQueue"]["active"] = "kueue_cluster_queue_status"
RESOURCES = {
    "ClusterQueue": {
        "quota": "kueue_cluster_queue_nominal_quota",
        "usage": "kueue_cluster_queue_resource_usage",
        "reservation": "kueue_cluster_queue_resource_reservation",
    },
    "LocalQueue": {
        "usage": "kueue_local_queue_resource_usage",
        "reservation": "kueue_local_queue_resource_reservation",
    },
}
LIMITS = {
    "ClusterQueue": {
        "borrowing limit": "kueue_cluster_queue_borrowing_limit",
        "lending limit": "kueue_cluster_queue_lending_limit",
    }
}
COHORT_RESOURCES = {
    "Cohort": {"quota": "kueue_cohort_subtree_quota", "reservation": "kueue_cohort_subtree_resource_reservations"}
}
COHORT_WORKLOADS = {
    "Cohort": {
        "admitted": "kueue_cohort_subtree_admitted_active_workloads",
        "admissions": "kueue_cohort_subtree_admitted_workloads_total",
    }
}
COUNTERS = _of_both_queues(
    reservations="quota_reserved_workloads_total",
    admissions="admitted_workloads_total",
    finishes="finished_workloads_total",
    evictions="evicted_workloads_total",
)
COUNTERS["ClusterQueue"]["preemptions"] = "kueue_preempted_workloads_total"
WAITS = _of_both_queues(
    wait_for_quota="quota_reserved_wait_time_seconds", wait_for_admission="admission_wait_time_seconds"
)


def values(fields: Fields, samples: Iterable[Sample]) -> Reading:
    """Series that differ only in other labels, such as the priority class, are summed."""
    wanted = {metric: (kind, field) for kind, named in fields.items() for field, metric in named.items()}
    totals: dict[Fact, float] = defaultdict(float)
    for name, labels, value in samples:
        stem, _, part = name.rpartition("_")
        if stem in wanted and part in ("count", "sum"):
            name, of = stem, part
        else:
            of = pool(labels["flavor"], labels["resource"]) if "flavor" in labels else labels.get("reason", "")
        if name not in wanted:
            continue
        kind, field = wanted[name]
        for subject in _subjects(labels):
            if subject.kind == kind and (field != "active" or labels["status"] == "active"):
                totals[Fact(subject, field, of)] += value
    return Reading(fields, sparse=True, said=dict(totals.items()))


def series(samples: Iterable[Sample]) -> Reading:
    """Which queues have any series at all."""
    reading = Reading({kind: {"exists": "the list of its metrics"} for kind in ("ClusterQueue", "LocalQueue")})
    found = defaultdict(set)
    for name, labels, _ in samples:
        for subject in _subjects(labels):
            found[subject].add(name)
    for subject, metrics in found.items():
        if subject.kind in reading.fields:
            reading.say(subject, "exists", names(metrics))
    return reading


def _subjects(labels: Mapping[str, str]) -> Iterator[Subject]:
    if "name" in labels and "namespace" in labels:
        yield Subject("LocalQueue", labels["name"], labels["namespace"])
    if queue := labels.get("cluster_queue") or labels.get("preempting_cluster_queue"):
        yield Subject("ClusterQueue", queue)
    if cohort := labels.get("cohort"):
        yield Subject("Cohort", cohort)
