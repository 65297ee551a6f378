"""Admission fair sharing: LocalQueues take turns in their ClusterQueue by what each has used."""

from abeyance import (
    admitted,
    dig,
    extended,
    parse_quantity,
    pending,
    pod_template,
    reserved,
    satisfies,
    sentinel,
    with_optional_features,
    workload,
)

pytestmark = [extended, with_optional_features]

BY_USAGE = {"admissionMode": "UsageBasedAdmissionFairSharing"}
#: The Configuration weighs it as ten CPUs.
GOLD = "example.com/gold"


def consumed(obj, resource):
    path = "status", "fairSharing", "admissionFairSharingStatus", "consumedResources", resource
    return parse_quantity(dig(obj, *path, default=0))


def has_used(queue, least, resource="cpu"):
    text = f"has used {least} {resource} or more"
    return satisfies(queue, text, lambda obj: consumed(obj, resource) >= parse_quantity(least))


def test_freed_quota_goes_to_the_queue_that_has_used_less(cluster, kueue):
    """Usage is reported, outranks priority and age, and decays once a queue's work has ended."""
    busy = kueue.queue(cpu=1, admissionScope=BY_USAGE)
    idle = kueue.local_queue(busy.cluster_queue)
    holder = cluster.create(workload(busy, "1"))
    cluster.eventually(admitted(holder))
    urgent, modest = cluster.create(workload(busy, "1", priority=1)), cluster.create(workload(idle, "1"))
    cluster.eventually(pending(urgent) & pending(modest) & has_used(busy, "300m"))

    holder.delete()
    cluster.never(reserved(urgent), until=admitted(modest))
    cluster.eventually(~has_used(busy, "290m") & has_used(idle, "1m"))


def test_weights_of_queues_and_resources_scale_the_usage(cluster, kueue):
    """A queue that holds most goes first if its own weight is large. One that holds little of a dear resource, last."""
    dear = kueue.queue({kueue.flavor(): {"cpu": 7, GOLD: 1}}, admissionScope=BY_USAGE)
    plain = kueue.local_queue(dear.cluster_queue)
    favoured = kueue.local_queue(dear.cluster_queue, fairSharing={"weight": 20})
    gilded = [{"name": "main", "count": 1, "template": pod_template(resources={"limits": {GOLD: "1"}})}]
    for each in (workload(dear, podSets=gilded), workload(plain, "2"), workload(favoured, "5")):
        cluster.eventually(admitted(cluster.create(each)))
    ranks = {dear: 2, plain: 1, favoured: 0}
    last, second, first = (cluster.create(workload(queue, "1", priority=rank)) for queue, rank in ranks.items())
    cluster.eventually(pending(first) & pending(second) & pending(last) & has_used(favoured, "1"))

    quota = "/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota"
    dear.cluster_queue.patch([{"op": "replace", "path": quota, "value": 8}])
    cluster.never(reserved(second) | reserved(last), until=admitted(first))
    cluster.never(reserved(second) | reserved(last), until=sentinel())
    dear.cluster_queue.patch([{"op": "replace", "path": quota, "value": 9}])
    cluster.never(reserved(last), until=admitted(second))


def test_burst_from_one_queue_does_not_take_all(cluster, kueue):
    """An admission counts against its queue at once, so of two places a queue with many waiting gets one."""
    eager = kueue.queue(cpu=0, admissionScope=BY_USAGE)
    other = kueue.local_queue(eager.cluster_queue)
    first, second = (cluster.create(workload(eager, "1", priority=rank)) for rank in (2, 1))
    late = cluster.create(workload(other, "1"))
    cluster.eventually(pending(first) & pending(second) & pending(late))
    cluster.never(reserved(first), until=sentinel())

    kueue.set_quota(eager, cpu=2)
    cluster.eventually(admitted(first) & admitted(late) & ~reserved(second))


def test_queue_of_no_weight_goes_last(cluster, kueue):
    """A LocalQueue whose weight is zero yields to one that has used some quota, even if it has used none itself."""
    usual = kueue.queue(cpu=1, admissionScope=BY_USAGE)
    weightless = kueue.local_queue(usual.cluster_queue, fairSharing={"weight": 0})
    holder = cluster.create(workload(usual, "1"))
    cluster.eventually(admitted(holder))
    last, first = cluster.create(workload(weightless, "1")), cluster.create(workload(usual, "1"))
    cluster.eventually(pending(last) & pending(first) & has_used(usual, "150m"))

    holder.delete()
    cluster.never(reserved(last), until=admitted(first))
