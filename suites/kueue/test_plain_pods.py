"""Pods that are queued by themselves, or as a group."""

from abeyance import (
    Kueue,
    admitted,
    core,
    declined,
    evicted,
    extended,
    failed,
    finished,
    gate,
    gone,
    has_condition,
    has_pod,
    job,
    pending,
    pod,
    relies_on,
    reserved,
    running,
    satisfies,
    sentinel,
    workload,
)


@core
@gate
def test_plain_pod_is_gated_until_admitted(cluster, kueue):
    """A queued pod keeps its scheduling gate until there is quota, and its Workload finishes with it."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(pod(queue))
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="100m")
    cluster.eventually(running(work))
    work.succeed()
    cluster.eventually(finished(work))


@extended
@gate
def test_preempted_plain_pod_is_deleted(cluster, kueue):
    """A pod cannot be suspended, so preemption deletes it."""
    queue = kueue.queue(cpu="100m", preemption={"withinClusterQueue": "LowerPriority"})
    low = cluster.create(pod(queue))
    cluster.eventually(running(low))

    high = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.eventually(gone(low) & running(high))


@extended
@gate
def test_pod_group_waits_for_its_last_member(cluster, kueue):
    """No pod of a group starts until all of them exist, and the group finishes when all have succeeded."""
    queue = kueue.queue(cpu="200m")
    first = cluster.create(pod(queue, group=("pair", 2)))
    cluster.never(has_pod(first), until=sentinel())

    second = cluster.create(pod(queue, group=("pair", 2)))
    cluster.eventually(running(first) & running(second))

    first.succeed()
    second.succeed()
    cluster.eventually(finished(first))


@extended
def test_failed_group_member_can_be_replaced(cluster, kueue):
    """A new pod takes a failed member's place, on the quota that the group already holds."""
    queue = kueue.queue(cpu="200m")
    first, second = (cluster.create(pod(queue, group=("pair", 2))) for _ in range(2))
    cluster.eventually(running(first) & running(second))
    second.fail()
    cluster.eventually(failed(second))

    replacement = cluster.create(pod(queue, group=("pair", 2)))
    cluster.never(evicted(first), until=running(first) & running(replacement))

    first.succeed()
    replacement.succeed()
    cluster.eventually(finished(first))


@extended
@gate
@relies_on(Kueue, featureGates={"ReclaimablePods": True})
def test_group_of_two_roles_sheds_replaces_and_finishes(cluster, kueue):
    """A surplus pod goes, a failed one is awaited, a succeeded one frees quota, and an unretriable one is the last."""
    queue = kueue.queue(cpu="400m")

    def member(**options):
        return cluster.create(pod(queue, group=("team", 3), **options))

    driver, first, second = member(cpu="200m"), member(), member()
    cluster.eventually(running(driver) & running(first) & running(second) & admitted(driver, pods=3))
    group, surplus = driver.workload(), member()
    cluster.eventually(gone(surplus) & running(first) & running(second))

    second.fail()
    cluster.eventually(has_condition(group, "WaitingForReplacementPods"))
    last = member(annotations={"kueue.x-k8s.io/retriable-in-group": "false"})
    released = satisfies(second, "has no finalizer", lambda obj: not obj["metadata"].get("finalizers"))
    cluster.eventually(running(last) & released & has_condition(group, "WaitingForReplacementPods", False))

    following = cluster.create(workload(queue, "300m"))
    cluster.eventually(pending(following))
    driver.succeed()
    first.succeed()
    cluster.eventually(admitted(following) & ~finished(group))
    last.fail()
    cluster.eventually(finished(group))


@extended
@gate
def test_group_is_stopped_by_eviction_and_by_losing_its_workload(cluster, kueue):
    """With fast admission one pod reserves for all. Eviction deletes the pods, and so does losing the Workload."""
    queue = kueue.queue(cpu="200m")

    def member():
        return cluster.create(
            pod(queue, group=("pair", 2), annotations={"kueue.x-k8s.io/pod-group-fast-admission": "true"})
        )

    first = member()
    cluster.eventually(running(first) & admitted(first, pods=2))
    group = first.workload()
    group.patch({"spec": {"active": False}})
    cluster.eventually(
        ~running(first) & ~reserved(group) & has_condition(group, "WaitingForReplacementPods", reason="Deactivated")
    )

    second, third = member(), member()
    group.patch({"spec": {"active": True}})
    cluster.eventually(running(second) & running(third) & gone(first))
    group.delete()
    cluster.eventually(gone(group) & gone(second) & gone(third))
