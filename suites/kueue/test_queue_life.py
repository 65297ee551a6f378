"""Queues and what they refer to arrive, move, stop and go."""

from functools import reduce
from operator import and_, or_

from abeyance import (
    admitted,
    cluster_queue,
    declined,
    dig,
    evicted,
    extended,
    gate,
    gone,
    has_condition,
    has_pod,
    has_status,
    has_workload,
    job,
    kueue_object,
    pending,
    reserved,
    running,
    satisfies,
    sentinel,
    workload,
)

pytestmark = [extended, gate]

LEVELS = [{"nodeLabel": "kubernetes.io/hostname"}]


def own_nodes(cluster):
    return cluster.nodes.selector or {"kubernetes.io/os": "linux"}


def blames(behind, reason, *names):
    """The ClusterQueue is inactive for this reason, and its message has a clause for each of the names and no other."""

    def test(obj):
        message = dig(obj, "status", "conditions", 0, "message", default="")
        return all(each in message for each in names) and message.count(", ") == len(names) - 1

    return has_condition(behind, "Active", False, reason=reason) & satisfies(behind, f"blames {', '.join(names)}", test)


def test_inactive_queue_names_what_it_lacks(cluster, kueue):
    """A ClusterQueue says which flavor, check or topology it waits for, and admits once it has them all."""
    flavor, check, topology = map(cluster.unique, ("flavor", "check", "topology"))
    queue = cluster.create(kueue_object("LocalQueue", clusterQueue=cluster.unique("late")))
    work = cluster.create(workload(queue))
    cluster.eventually(has_condition(queue, "Active", False, reason="ClusterQueueDoesNotExist") & pending(work))

    strategy = {"admissionChecks": [{"name": check}]}
    wanted = cluster_queue({flavor: {"cpu": 1}}, name="late", admissionChecksStrategy=strategy)
    behind = cluster.create(wanted)
    inactive = has_condition(queue, "Active", False, reason="ClusterQueueIsInactive")
    cluster.eventually(blames(behind, "FlavorNotFound", flavor, check) & inactive)
    # Kueue does not promise to renew the first one's message, and in a race with its own cache it does not.
    cluster.eventually(pending(cluster.create(workload(queue)), "is inactive"))
    kueue.flavor("flavor", nodeLabels=own_nodes(cluster), topologyName=topology)
    cluster.eventually(blames(behind, "AdmissionCheckNotFound", check, topology))
    idle = kueue.check("check", active=False)
    cluster.eventually(blames(behind, "AdmissionCheckInactive", check, topology))
    behind.patch({"spec": {"admissionChecksStrategy": None}})
    cluster.eventually(blames(behind, "TopologyNotFound", topology))
    idle.delete()

    cluster.create(kueue_object("Topology", "topology", levels=LEVELS))
    cluster.eventually(has_condition(queue, "Active") & admitted(work) & gone(idle))


def test_what_is_in_use_outlives_its_deletion(cluster, kueue):
    """A deleted ClusterQueue stays while it has admitted work, and so do its flavor, topology and check."""
    topology, check = cluster.create(kueue_object("Topology", levels=LEVELS)), kueue.check()
    flavor = kueue.flavor(nodeLabels=own_nodes(cluster), topologyName=topology)
    queue = kueue.queue({flavor: {"cpu": 1}}, checks=[check])
    work = cluster.create(workload(queue))
    cluster.eventually(reserved(work))
    kueue.answer(check, work, "Ready")
    cluster.eventually(admitted(work) & has_status(queue.cluster_queue, admittedWorkloads=1))

    used = [queue.cluster_queue, flavor, topology, check]
    for each in used:
        each.delete()
    cluster.never(reduce(or_, map(gone, used)), until=sentinel())
    work.delete()
    cluster.eventually(reduce(and_, map(gone, used)))


def test_edits_of_a_cohort_tree_wake_its_queues(cluster, kueue):
    """Waiting work gets in when its Cohort gains quota or a parent, a lender joins, or its queue moves."""
    cohort, rich = kueue.cohort(cpu=0), kueue.cohort(cpu=1)
    queue, lender = kueue.queue(cpu=0, cohort=cohort), kueue.queue(cpu=1)

    def wakes(subject, **spec):
        work = cluster.create(workload(queue, "1"))
        cluster.never(reserved(work), until=declined(work))
        cluster.never(reserved(work), until=sentinel())
        subject.patch({"spec": spec})
        cluster.eventually(admitted(work))

    wakes(cohort, resourceGroups=rich.first.object["spec"]["resourceGroups"])
    wakes(cohort, parentName=rich.name)
    wakes(lender.cluster_queue, cohortName=rich.name)
    wakes(queue.cluster_queue, cohortName=kueue.cohort(cpu=4).name)


def test_drained_queues_take_their_work_back(cluster, kueue):
    """HoldAndDrain on either kind of queue evicts a job, which says why it is queued again when that is lifted."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(job(queue))
    cluster.eventually(running(work))

    for stopped in (queue, queue.cluster_queue):
        stopped.patch({"spec": {"stopPolicy": "HoldAndDrain"}})
        inactive = has_condition(stopped, "Active", False, reason="Stopped")
        cluster.eventually(inactive & evicted(work, f"{stopped.kind}Stopped") & ~reserved(work) & ~has_pod(work))
        its_own = work.workload()
        stopped.patch({"spec": {"stopPolicy": "None"}})
        cluster.eventually(running(work) & has_condition(its_own, "Requeued", reason=f"{stopped.kind}Restarted"))


def test_unadmitted_reservation_follows_its_queue(cluster, kueue):
    """A Workload that awaits checks gains and loses them with its queue, and loses its quota when that is held."""
    one, other = kueue.check(), kueue.check()
    queue = kueue.queue(cpu="100m", checks=[one])
    work = cluster.create(workload(queue))
    cluster.eventually(reserved(work) & has_status(queue, reservingWorkloads=1, admittedWorkloads=0))

    for stopped in (queue, queue.cluster_queue):
        stopped.patch({"spec": {"stopPolicy": "Hold"}})
        cluster.eventually(pending(work) & has_condition(stopped, "Active", False))
        stopped.patch({"spec": {"stopPolicy": "None"}})
        cluster.eventually(reserved(work))

    def awaits(obj):
        return [each["name"] for each in dig(obj, "status", "admissionChecks", default=[])] == [other.name]

    queue.cluster_queue.patch({"spec": {"admissionChecksStrategy": {"admissionChecks": [{"name": other.name}]}}})
    cluster.eventually(has_workload(work, f"that awaits only {other}", awaits) & ~admitted(work))
    kueue.answer(other, work, "Ready")
    cluster.eventually(admitted(work))
