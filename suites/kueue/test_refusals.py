"""Queues, flavors and Workloads that Kueue refuses, and what survives a write through v1beta1."""

from abeyance import (
    GPU,
    OLD_API,
    Node,
    Quota,
    admitted,
    cluster_queue,
    extended,
    has_status,
    kueue_object,
    nodes,
    pod_template,
    workload,
)

pytestmark = extended

HOST = "kubernetes.io/hostname"


def test_malformed_queues_and_flavors_are_refused(cluster, kueue):
    """Quotas, limits, policies and weights are checked when a ClusterQueue, a Cohort or a flavor is written."""

    def group(covered, flavor, *resources):
        quotas = [{"name": each, "nominalQuota": 1} for each in resources or [covered]]
        return {"coveredResources": [covered], "flavors": [{"name": flavor, "resources": quotas}]}

    def queue(quota=1, **spec):
        return cluster_queue({"plain": {"cpu": quota}}, **spec)

    taint = {"key": "spot", "effect": "NoSchedule"}
    refusals = [
        ("nominalQuota.*greater than or equal to 0", queue(-1)),
        ("borrowingLimit", queue(Quota(1, borrow=1))),
        ("lendingLimit", queue(Quota(1, lend=1))),
        ("borrowingLimit.*greater than or equal to 0", queue(Quota(1, borrow=-1), cohort="shared")),
        ("coveredResources.*Duplicate", queue(resourceGroups=[group("cpu", "one"), group("cpu", "two")])),
        ("flavors.*Duplicate", queue(resourceGroups=[group("cpu", "one"), group("memory", "one")])),
        ("must match the name in coveredResources", queue(resourceGroups=[group("cpu", "one", "memory")])),
        ("coveredResources", queue(resourceGroups=[group("not a name", "one")])),
        ("namespaceSelector", queue(namespaceSelector={"matchExpressions": [{"key": "team", "operator": "In"}]})),
        ("reclaimWithinCohort", queue(preemption={"borrowWithinCohort": {"policy": "LowerPriority"}})),
        ("preference", queue(flavorFungibility={"preference": "BorrowingOverPreemption"})),
        ("fairSharing", queue(fairSharing={"weight": -1})),
        ("weight", queue(fairSharing={"weight": "1n"})),
        ("borrowingLimit.*parent", kueue_object("Cohort", resourceGroups=queue(Quota(1, 1))["spec"]["resourceGroups"])),
        ("fairSharing", kueue_object("Cohort", fairSharing={"weight": -1})),
        ("nodeLabels", kueue_object("ResourceFlavor", nodeLabels={"not a label": "x"})),
        ("nodeTaints.*Duplicate", kueue_object("ResourceFlavor", nodeTaints=[taint, taint])),
        ("nodeTaints.*value", kueue_object("ResourceFlavor", nodeTaints=[taint | {"value": "not a value"}])),
        ("tolerations", kueue_object("ResourceFlavor", tolerations=[{"key": "not a key", "operator": "Exists"}])),
    ]
    for message, manifest in refusals:
        with cluster.refuses(message):
            cluster.create(manifest)
    # Just within the same bounds.
    cluster.create(queue(Quota(0, borrow=0, lend=0), cohort=kueue.cohort(), fairSharing={"weight": 0}))


def test_workloads_status_cannot_be_made_to_lie(cluster, kueue):
    """An admission and a Ready check's updates are fixed, and pods that were given back cannot be taken again."""
    check = kueue.check()
    queue = kueue.queue(cpu=1, checks=[check])
    pod_set = {"name": "main", "count": 3, "template": pod_template()}
    shrinkable, greedy = pod_set | {"minCount": 1}, pod_template(resources={"requests": {"pods": "1"}})
    with cluster.refuses("at most one podSet can use minCount"):
        cluster.create(workload(queue, podSets=[shrinkable, shrinkable | {"name": "other"}]))
    with cluster.refuses("reserved for internal"):
        cluster.create(workload(queue, podSets=[pod_set | {"template": greedy}]))
    work = cluster.create(workload(queue, podSets=[pod_set]))
    with cluster.refuses("podSetUpdates.*Unsupported"):
        kueue.answer(check, work, "Ready", podSetUpdates=[{"name": "absent"}])
    kueue.answer(check, work, "Ready", podSetUpdates=[{"name": "main", "labels": {"team": "one"}}])
    cluster.eventually(admitted(work))
    work.patch({"status": {"reclaimablePods": [{"name": "main", "count": 2}]}}, status=True)

    refusals = [
        ("admission.*immutable", "admission/clusterQueue", "another"),
        ("not a multiple", "admission/podSetAssignments/0/resourceUsage/cpu", "301m"),
        ("podSetUpdates.*immutable", "admissionChecks/0/podSetUpdates/0/labels/team", "two"),
        ("cannot be less", "reclaimablePods/0/count", 1),
        ("less or equal to 3", "reclaimablePods/0/count", 4),
        ("reclaimablePods.*Unsupported", "reclaimablePods/0/name", "absent"),
        ("cannot be removed", "reclaimablePods", []),
    ]
    for message, path, value in refusals:
        with cluster.refuses(message):
            work.patch([{"op": "replace", "path": f"/status/{path}", "value": value}], status=True)


@nodes(Node(name="gpu", count=2, resources={GPU: "1"}))
def test_write_through_v1beta1_loses_nothing(cluster, kueue):
    """Queues with every policy, and a Workload that is placed and checked, are the same after an old client's write."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": HOST}]))
    flavor, check = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology), kueue.check()
    within = {"policy": "LowerPriority", "maxPriorityThreshold": 3}
    queue = kueue.queue(
        {flavor: {GPU: Quota(4, borrow=1, lend=2)}},
        checks=[check],
        cohort=kueue.cohort(),
        queueingStrategy="StrictFIFO",
        preemption={"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any", "borrowWithinCohort": within},
        flavorFungibility={"whenCanBorrow": "TryNextFlavor", "preference": "PreemptionOverBorrowing"},
        fairSharing={"weight": 2},
        admissionScope={"admissionMode": "NoAdmissionFairSharing"},
    )
    pod_set = {"name": "main", "count": 2, "template": pod_template(cpu=None, gpus=1, annotations={"team": "one"})}
    urgent = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": kueue.priority(7).name}
    spec = {"priorityClassRef": urgent, "priority": 7, "maximumExecutionTimeSeconds": 3600}
    work = cluster.create(workload(queue, podSets=[pod_set | {"topologyRequest": {"preferred": HOST}}], **spec))
    kueue.answer(check, work, "Ready", podSetUpdates=[{"name": "main", "labels": {"team": "one"}}])
    counted = has_status(queue, admittedWorkloads=1) & has_status(queue.cluster_queue, admittedWorkloads=1)
    cluster.eventually(admitted(work) & counted)

    for each in (queue.cluster_queue, queue, work):
        before = each.read()
        each.patch({"metadata": {"labels": {"client": "old"}}}, api_version=OLD_API)
        each.patch({"status": {}}, status=True, api_version=OLD_API)
        after = each.read()
        assert (after["spec"], after["status"]) == (before["spec"], before["status"]), f"{each} has changed"
