"""Each view's right answer, written out here, agrees with the truth; spoilt in one place, it is caught there."""

import json
from functools import partial

import pytest
from prometheus_client.parser import text_string_to_metric_families
from views.campus import TO_A, TO_B, A, B, campus, truth_of

from abeyance.systems.views.invariants import kueuectl, metrics, pages, sockets, visibility
from abeyance.systems.views.invariants.facts import Fact, Reading, Subject, disagreements

TRUTH = truth_of(campus())
OBJECTS = campus().objects
OWN = Subject("Workload", "own", "ns")


def scrape(read, text):
    families = text_string_to_metric_families(text)
    return read([metrics.Sample(each.name, each.labels, each.value) for family in families for each in family.samples])


def series(name, cluster_queues, local_queues=None, labels="", stem=None):
    """Lines for the queues a and b, and for their LocalQueues, which by default have the same values."""
    lines = [f'kueue_{name}{{cluster_queue="{q}"{labels}}} {v}' for q, v in zip("ab", cluster_queues, strict=True)]
    for queue, value in zip("ab", cluster_queues if local_queues is None else local_queues, strict=False):
        lines.append(f'kueue_local_queue_{stem or name}{{name="to-{queue}",namespace="ns"{labels}}} {value}')
    return "\n".join([*lines, ""])


POOL = ',flavor="f",resource="cpu"'
GAUGES = (
    series("pending_workloads", (0, 1), labels=',status="active"')
    + series("pending_workloads", (0, 1), labels=',status="inadmissible"')
    + series("admitted_active_workloads", (1, 1))
    + series("reserving_active_workloads", (1, 1))
    + series("finished_workloads", (1, 0))
    + series("cluster_queue_status", (1, 1), (), ',status="active"')
    + series("cluster_queue_status", (0, 0), (), ',status="pending"')
    + series("cluster_queue_nominal_quota", (2, 1), (), POOL)
    + series("cluster_queue_resource_usage", (0.5, 1.5), None, POOL, "resource_usage")
    + series("cluster_queue_resource_reservation", (0.5, 1.5), None, POOL, "resource_reservation")
    + series("cluster_queue_borrowing_limit", ("+Inf", 2), (), POOL)
    + series("cluster_queue_lending_limit", ("+Inf", "+Inf"), (), POOL)
)
COUNTERS = (
    series("quota_reserved_workloads_total", (2, 2))
    + series("admitted_workloads_total", (2, 2))
    + series("finished_workloads_total", (1, 0))
    + series("evicted_workloads_total", (0, 1), labels=',reason="Preempted"')
    + 'kueue_preempted_workloads_total{preempting_cluster_queue="a",reason="Reclaim"} 1\n'
    + series("quota_reserved_wait_time_seconds_count", (2, 2))
    + series("quota_reserved_wait_time_seconds_sum", (7.4, 0.3))
    + series("admission_wait_time_seconds_count", (2, 2))
    + series("admission_wait_time_seconds_sum", (20.4, 0.3))
)
COHORTS = "".join(
    f'kueue_cohort_subtree_quota{{cohort="{name}"{POOL}}} {quota}\n'
    f'kueue_cohort_subtree_resource_reservations{{cohort="{name}"{POOL}}} 2\n'
    f'kueue_cohort_subtree_admitted_active_workloads{{cohort="{name}"}} 2\n'
    f'kueue_cohort_subtree_admitted_workloads_total{{cohort="{name}"}} 4\n'
    for name, quota in {"all": 4, "lab": 3}.items()
)

CLUSTER_QUEUE_TABLE = """\
NAME   COHORT   PENDING WORKLOADS   ADMITTED WORKLOADS   ACTIVE   AGE
a      lab      0                   1                    true     5s
b      lab      2                   1                    true     5s
"""
LOCAL_QUEUE_TABLE = """\
NAMESPACE   NAME   CLUSTERQUEUE   PENDING WORKLOADS   ADMITTED WORKLOADS
ns          to-a   a              0                   1
ns          to-b   b              2                   1
"""
WORKLOAD_TABLE = """\
NAME     JOB NAME   LOCALQUEUE   CLUSTERQUEUE   STATUS     POSITION IN QUEUE   AGE
big                 to-b         b              PENDING    1                   5s
done                to-a         a              FINISHED                       5s
lent                to-b         b              ADMITTED                       5s
own                 to-a         a              ADMITTED                       5s
urgent              to-b         b              PENDING    0                   5s
"""
DESCRIPTION = """\
Spec:
  Cohort Name:  lab
Status:
  Admitted Workloads:  1
  Pending Workloads:    2
  Reserving Workloads:  1
"""


def waiting(name, priority, place):
    places = {"positionInClusterQueue": place, "positionInLocalQueue": place}
    return {"metadata": {"name": name, "namespace": "ns"}, "localQueueName": "to-b", "priority": priority, **places}


def load(pending, used, borrowed=0):
    flavors = [{"name": "f", "resources": [{"name": "cpu", "total": used, "borrowed": borrowed}]}]
    counts = {"pendingWorkloads": pending, "admittedWorkloads": 1, "reservingWorkloads": 1}
    return {**counts, "flavorsUsage": flavors, "flavorsReservation": flavors}


PENDING = {"items": [waiting("urgent", 5, 0), waiting("big", 0, 1)]}
LOADS = {"a": load(0, 0.5), "b": load(2, 1.5, 0.5)}
MEMBERS = [{"name": name, "spec": OBJECTS[name]["spec"], "status": LOADS[name]} for name in "ab"]
QUEUES = [{"name": q["name"], "cohort": "lab", "flavors": ["f"], **q["spec"], **q["status"]} for q in MEMBERS]
LOCALS = [{"name": f"to-{q}", "namespace": "ns", "spec": {"clusterQueue": q}, "status": LOADS[q]} for q in "ab"]
FEEDER = {**LOCALS[1], "usage": LOADS["b"]["flavorsUsage"], "reservation": LOADS["b"]["flavorsUsage"]}
FLAVORS = [{"name": "f", "details": {"nodeLabels": {"zone": "1"}}}]
ITEMS = [each | {"pods": [{"name": "own-pod"}] * (name == "own")} for name, each in OBJECTS.items()]
WORKLOADS = {"workloads": {"items": [each for each in ITEMS if each["kind"] == "Workload"]}}
USERS = [{"queueName": q, "quota": [{"resource": "cpu", "nominalQuota": n}]} for q, n in {"a": "2", "b": "1"}.items()]


def table(headings, *rows):
    return [dict(zip(headings.split("|"), row.split("|"), strict=True)) for row in rows]


COUNTS = "Admitted Workloads|Pending Workloads|Reserving Workloads"
WORKLOAD_ROWS = table(
    "Namespace|Name|Queue Name|Priority|Status|Preempted|Cluster Queue Admission",
    "ns|big|to-b|0|Pending|Yes|N/A",
    "ns|done|to-a|0|Finished|No|a",
    "ns|lent|to-b|0|Admitted|No|b",
    "ns|own|to-a|0|Admitted|No|a",
    "ns|urgent|to-b|5|Pending|No|N/A",
)


def family(fields):
    return partial(scrape, partial(metrics.values, fields))


def listed(kind, namespace=""):
    return lambda output: kueuectl.listed(kind, {namespace: output})


#: How to read it, a right answer, the text to spoil and what to put for it, and what the failure must say.
CASES = {
    "pending gauge": (
        family(metrics.WORKLOADS),
        GAUGES,
        ('"b",status="inadmissible"} 1', '"b",status="inadmissible"} 0'),
        "ClusterQueue b: kueue_pending_workloads is shown as 1, but is 2",
    ),
    "usage gauge": (family(metrics.RESOURCES), GAUGES, ("} 1.5", "} 1"), "of cpu in f is shown as 1, but is 1500m"),
    "limit gauge": (family(metrics.LIMITS), GAUGES, ("+Inf", "0"), "is shown as 0, but is unlimited"),
    "cohort quota": (family(metrics.COHORT_RESOURCES), COHORTS, ("} 3", "} 3000"), "is shown as 3000, but is 3"),
    "cohort count": (family(metrics.COHORT_WORKLOADS), COHORTS, ('"lab"} 2', '"lab"} 3'), "is shown as 3, but is 2"),
    "counter": (family(metrics.COUNTERS), COUNTERS, ('"a",reason="Recl', '"b",reason="Recl'), "is not shown, but is 1"),
    "wait": (family(metrics.WAITS), COUNTERS, ("20.4", "20400"), "is shown as 20400, but is between 20 and 30"),
    "series": (partial(scrape, metrics.series), GAUGES, ('"a"', '"gone"'), "but there is no such ClusterQueue"),
    "list flavors": (listed("ResourceFlavor"), "NAME   NODE LABELS\nf      zone=1", ("=1", "=2"), "but is [zone=1]"),
    "list cq": (listed("ClusterQueue"), CLUSTER_QUEUE_TABLE, ("true ", "false"), "ACTIVE is shown as False"),
    "list lq": (listed("LocalQueue"), LOCAL_QUEUE_TABLE, ("2 ", "x "), "PENDING WORKLOADS is shown as x, but is 2"),
    "list wl": (listed("Workload", "ns"), WORKLOAD_TABLE, ("PENDING    1", "PENDING     "), "QUEUE is not shown"),
    "list pods": (partial(kueuectl.pods, OWN), "NAME\nown-pod", ("own-pod", "own-pod\nother"), "[other, own-pod]"),
    "describe": (partial(kueuectl.described, B), DESCRIPTION, ("    2", "    3"), "Workloads is shown as 3, but is 2"),
    "visibility cq": (partial(visibility.pending_workloads, B), PENDING, ('Queue": 1', 'Queue": 0'), "as 0, but is 1"),
    "visibility lq": (partial(visibility.pending_workloads, TO_B), PENDING, ('"big"', '"own"'), "is [big, urgent]"),
    "ws flavors": (sockets.resource_flavors, FLAVORS, ('"f"', '"g"'), "ResourceFlavor f: nodeLabels is not shown"),
    "ws flavor": (
        partial(sockets.resource_flavor, Subject("ResourceFlavor", "f")),
        {"name": "f", "queues": USERS},
        ('"2"', '"20"'),
        "ClusterQueue a: quota of cpu in f is shown as 20, but is 2",
    ),
    "ws cohorts": (
        sockets.cohorts,
        [{"name": "all", "clusterQueues": []}, {"name": "lab", "parentName": "all", "clusterQueues": MEMBERS}],
        ("parentName", "parent"),
        "parentName is shown as blank, but is all",
    ),
    "ws cohort": (
        partial(sockets.cohort, Subject("Cohort", "lab")),
        {"cohort": "lab", "spec": {"parentName": "all"}, "clusterQueues": MEMBERS},
        ('"borrowed": 0.5', '"borrowed": 0'),
        "borrowed of cpu in f is shown as 0, but is 500m",
    ),
    "ws cqs": (sockets.cluster_queues, QUEUES, ('"name": "a"', '"name": "b"'), "is shown as 0 and again 2"),
    "ws cq": (
        partial(sockets.cluster_queue, B),
        {"metadata": {"name": "b"}, **MEMBERS[1], "queues": [FEEDER]},
        ('"ns"', '"other"'),
        "queues is shown as [other/to-b], but is [ns/to-b]",
    ),
    "ws lqs": (sockets.local_queues, LOCALS, ("1.5", "1500"), "is shown as 1500, but is 1500m"),
    "ws lq": (
        partial(sockets.local_queue, TO_A),
        OBJECTS["to-a"] | {"status": load(0, "500m")},
        ('"admittedWorkloads": 1', '"admittedWorkloads": 2'),
        "admittedWorkloads is shown as 2, but is 1",
    ),
    "ws lq workloads": (
        partial(sockets.local_queue_workloads, TO_A),
        [OBJECTS["done"], OBJECTS["own"]],
        ('"name": "done"', '"name": "lent"'),
        "the list is shown as [lent, own], but is [done, own]",
    ),
    "ws namespace": (
        partial(sockets.namespace_workloads, Subject("Namespace", "ns")),
        WORKLOADS,
        ('"priority": 5', '"priority": 0'),
        "priority is shown as 0, but is 5",
    ),
    "ws workloads": (sockets.workloads, WORKLOADS, ("Finished", "Other"), "is shown as admitted, but is finished"),
    "ws workload": (partial(sockets.workload, OWN), OBJECTS["own"], ('"True"', '"False"'), "is shown as pending"),
    "ws dashboard": (
        sockets.dashboard,
        {"flavors": FLAVORS, "clusterQueues": QUEUES, "queues": LOCALS, **WORKLOADS},
        ("own-pod", "stray"),
        "pods is shown as [stray], but is [own-pod]",
    ),
    "ws namespaces": (sockets.namespaces, {"namespaces": ["ns"]}, ('"ns"', '"ns", "idle"'), "no such Namespace"),
    "page flavors": (pages.resource_flavors, table("Name", "f"), ('"f"', '"g"'), "ResourceFlavor f: Name is not shown"),
    "page cohorts": (
        pages.cohorts,
        table("Cohort Name|Parent|Number of Queues|Cluster Queue Name", "all|-|0|None", "lab|all|2|a", "lab|all|2|b"),
        ('"b"', '"a"'),
        "is shown as [a, a], but is [a, b]",
    ),
    "page cqs": (
        pages.cluster_queues,
        table(f"Name|Cohort|Flavors|{COUNTS}|cpu", "a|lab|f|1|0|1|25%", "b|lab|f|1|2|1|150%"),
        ("150%", "100%"),
        "the percentage of cpu is shown as 100",
    ),
    "page cq": (
        partial(pages.cluster_queue, B),
        table("Flavor|Resource|Nominal Quota|Usage|Borrowed|Borrowing Limit|Lending Limit", "f|cpu|1|1.5|500m|2|"),
        ("500m", "0"),
        "Borrowed of cpu in f is shown as 0, but is 500m",
    ),
    "page lqs": (
        pages.local_queues,
        table(f"Namespace|Name|Cluster Queue|{COUNTS}|cpu|gpu", "ns|to-a|a|1|0|1|500m|-", "ns|to-b|b|1|2|1|1.5|-"),
        ("500m", "-"),
        "the usage of cpu is not shown, but is 500m",
    ),
    "page lq": (
        partial(pages.local_queue, TO_A),
        table("Flavor Name", "f") + table("Name", "done", "own"),
        ("done", "big"),
        "is shown as [big, own], but is [done, own]",
    ),
    "page workloads": (pages.workloads, WORKLOAD_ROWS, ('"5"', '"0"'), "Priority is shown as 0, but is 5"),
    "page states": (pages.workload_states, WORKLOAD_ROWS, ("Yes", "No"), "Preempted is shown as False, but is True"),
    "page dashboard": (pages.dashboard, WORKLOAD_ROWS, ("N/A", "b"), "Admission is shown as b, but is blank"),
}


@pytest.mark.parametrize("case", CASES)
def test_right_answer_agrees_and_wrong_one_is_named(case):
    read, answer, (old, new), complaint = CASES[case]
    assert read(answer).owed(TRUTH)
    assert disagreements(read(answer), TRUTH) == []

    spoilt = answer.replace(old, new) if isinstance(answer, str) else json.loads(json.dumps(answer).replace(old, new))
    assert complaint in "\n".join(disagreements(read(spoilt), TRUTH))


@pytest.mark.parametrize(
    "read", [sockets.cluster_queues, sockets.cohorts, partial(sockets.local_queue_workloads, TO_A)]
)
def test_null_is_an_empty_list_and_no_excuse(read):
    assert disagreements(read(None), TRUTH)


def test_other_scenarios_objects_are_ignored():
    reading = Reading({}, said={Fact(Subject("ClusterQueue", "theirs"), "pending"): 1, Fact(A, "pending"): 1})
    assert disagreements(reading, TRUTH, "a") == ["ClusterQueue a: pending is shown as 1, but is 0"]
