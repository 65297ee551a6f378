"""Which flavor a job gets, and what the flavor does to its pods."""

from abeyance import (
    Kueue,
    admitted,
    core,
    extended,
    gate,
    has_condition,
    job,
    preempted,
    relies_on,
    reserved,
    running,
    sentinel,
    workload,
)

SMALL = {"cpu": "100m"}
NONE = {"cpu": 0}


@core
def test_flavors_fill_in_their_listed_order(cluster, kueue):
    """A job takes the first flavor that has room for it."""
    reserved_nodes, spot = kueue.flavor("reserved"), kueue.flavor("spot")
    queue = kueue.queue({spot: SMALL, reserved_nodes: SMALL})
    first = cluster.create(job(queue))
    cluster.eventually(admitted(first, flavor=spot))

    second = cluster.create(job(queue))
    cluster.eventually(admitted(second, flavor=reserved_nodes))


@extended
def test_node_selector_rules_out_a_flavor(cluster, kueue):
    """A job passes over a flavor whose node labels contradict its node selector."""
    windows, linux = (kueue.flavor(name, nodeLabels={"kubernetes.io/os": name}) for name in ("windows", "linux"))
    work = cluster.create(job(kueue.queue({windows: SMALL, linux: SMALL}), nodeSelector={"kubernetes.io/os": "linux"}))
    cluster.eventually(admitted(work, flavor=linux) & running(work))


@extended
def test_tainted_flavor_needs_a_toleration(cluster, kueue):
    """Only a job that tolerates a flavor's taints gets that flavor."""
    taint = {"key": "abeyance.dev/spot", "value": "true", "effect": "NoSchedule"}
    spot, plain = kueue.flavor("spot", nodeTaints=[taint]), kueue.flavor("plain")
    queue = kueue.queue({spot: {"cpu": "200m"}, plain: {"cpu": "200m"}})
    wary, tolerant = cluster.create(job(queue)), cluster.create(job(queue, tolerations=[taint]))
    cluster.eventually(admitted(wary, flavor=plain) & admitted(tolerant, flavor=spot))


@extended
def test_queue_is_inactive_until_its_flavor_exists(cluster, kueue):
    """A ClusterQueue that names a missing flavor admits nothing until the flavor is created."""
    queue = kueue.queue({cluster.unique("late"): SMALL}, active=False)
    cluster.eventually(has_condition(queue.cluster_queue, "Active", False, reason="FlavorNotFound"))
    work = cluster.create(job(queue))
    cluster.never(reserved(work), until=sentinel())

    kueue.flavor("late")
    cluster.eventually(running(work))


@extended
@relies_on(Kueue, featureGates={"FlavorFungibility": True})
def test_when_can_borrow_decides_between_flavors(cluster, kueue):
    """A queue borrows in its first flavor by default, and with TryNextFlavor uses its own quota in the second."""
    cohort, first, second = kueue.cohort(), kueue.flavor("first"), kueue.flavor("second")
    kueue.queue({first: {"cpu": "200m"}}, cohort=cohort)
    quotas = {first: NONE, second: SMALL}
    eager = kueue.queue(quotas, cohort=cohort)
    frugal = kueue.queue(quotas, cohort=cohort, flavorFungibility={"whenCanBorrow": "TryNextFlavor"})
    borrows, moves_on = cluster.create(job(eager)), cluster.create(job(frugal))
    cluster.eventually(admitted(borrows, flavor=first) & admitted(moves_on, flavor=second))


@extended
@gate
@relies_on(Kueue, featureGates={"FlavorFungibility": True})
def test_when_can_preempt_may_stop_at_a_full_flavor(cluster, kueue):
    """With whenCanPreempt MayStopSearch, a job preempts in the first flavor although the second is free."""
    first, second = kueue.flavor("first"), kueue.flavor("second")
    queue = kueue.queue(
        {first: SMALL, second: SMALL},
        preemption={"withinClusterQueue": "LowerPriority"},
        flavorFungibility={"whenCanPreempt": "MayStopSearch"},
    )
    low = cluster.create(job(queue))
    cluster.eventually(admitted(low, flavor=first) & running(low))

    high = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.eventually(preempted(low))
    cluster.eventually(admitted(high) & admitted(low))


@extended
@gate
@relies_on(Kueue, featureGates={"FlavorFungibility": True})
def test_each_pod_set_gets_the_first_flavor_that_suits_it(cluster, kueue):
    """Taints, selectors, affinity and what earlier pod sets took decide, for each group of resources by itself."""
    zone, taint = "abeyance.dev/zone", {"key": "abeyance.dev/spot", "value": "true", "effect": "NoSchedule"}
    spot, memory = kueue.flavor("spot", nodeTaints=[taint]), kueue.flavor("memory")
    east, west = (kueue.flavor(name, nodeLabels={zone: name}) for name in ("east", "west"))
    quota = {"cpu": 1, "pods": 2}
    queue = kueue.queue({spot: quota, east: quota, west: quota, memory: {"memory": "1Gi"}})

    def gets(*flavors, cpus=("100m",), **spec):
        wanted = workload(queue, *cpus)
        for each in wanted["spec"]["podSets"]:
            each["template"]["spec"] |= spec
            each["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "1Mi"
        work = cluster.create(wanted)
        cluster.eventually(admitted(work))
        given = [each["flavors"] for each in work.read()["status"]["admission"]["podSetAssignments"]]
        assert given == [{"cpu": each.name, "pods": each.name, "memory": memory.name} for each in flavors]
        work.delete()

    def affinity(*keys):
        terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": ["west"]}]} for key in keys]
        return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}

    gets(east)
    gets(spot, tolerations=[taint])
    gets(west, nodeSelector={zone: "west"})
    gets(west, affinity=affinity(zone))
    gets(east, affinity=affinity(zone, "abeyance.dev/other"))
    gets(east, west, east, cpus=("600m", "600m", "400m"))
    gets(east, east, west, cpus=("1m", "1m", "1m"))


@extended
@gate
@relies_on(Kueue, fairSharing=None, featureGates={"FlavorFungibility": True})
def test_fungibility_weighs_borrowing_against_preemption(cluster, kueue):
    """Of flavors that all need borrowing the first is taken, and `preference` decides between that and preempting."""
    first, second, third = (kueue.flavor(name) for name in ("first", "second", "third"))
    cohort = kueue.cohort({first: {"cpu": 1}, second: {"cpu": 1}})
    onward = {"whenCanBorrow": "TryNextFlavor", "whenCanPreempt": "TryNextFlavor"}
    queue = kueue.queue(
        {first: NONE, second: NONE, third: SMALL},
        cohort=cohort,
        preemption={"withinClusterQueue": "LowerPriority"},
        flavorFungibility=onward,
    )
    low = cluster.create(workload(queue))
    cluster.eventually(admitted(low, flavor=third))
    borrower = cluster.create(workload(queue, priority=1))
    cluster.eventually(admitted(borrower, flavor=first) & ~preempted(low))

    queue.cluster_queue.patch({"spec": {"flavorFungibility": {"preference": "PreemptionOverBorrowing"}}})
    cluster.eventually(has_condition(queue.cluster_queue, "Active"))
    high = cluster.create(workload(queue, priority=1))
    cluster.eventually(preempted(low) & ~reserved(high))
    low.delete()
    cluster.eventually(admitted(high, flavor=third))
