"""What Kueue promises of every kind of job. Each scenario runs for each kind, and fills a column of the table."""

from fractions import Fraction
from functools import reduce
from operator import or_

from abeyance import (
    Node,
    NodeWith,
    alone,
    core,
    dig,
    extended,
    failed,
    gate,
    gone,
    nodes,
    nudge,
    pending,
    reserved,
    running,
    sentinel,
    succeeded,
)
from abeyance.systems.jobs.marks import behaviour

SET_ASIDE = Node(name="aside", labels={"abeyance.dev/pool": "aside"}, taints=["abeyance.dev/pool=aside:NoSchedule"])


@core
@gate
@behaviour("held")
def test_held_without_quota(cluster, kind):
    """A job starts no pod while its queue has no quota, and runs once it has."""
    queue = kind.queue(cpu=0)
    work = kind.submit(queue)
    cluster.never(work.has_free_pod() | work.holds_quota(), until=work.waits())
    cluster.never(work.has_free_pod() | work.holds_quota(), until=kind.sentinel())

    kind.set_quota(queue)
    cluster.eventually(work.runs_whole())


@core
@behaviour("whole")
def test_admitted_whole(cluster, kind):
    """No part of a Workload starts while a millicore of its quota is missing. With just enough, every pod runs."""
    queue = kind.queue(cpu=0)
    work = kind.submit(queue)
    cluster.eventually(work.waits())
    needs = work.needs()

    kind.set_quota(queue, min(needs) - Fraction(1, 1000))
    cluster.never(work.has_free_pod() | work.holds_quota(), until=sentinel())

    kind.set_quota(queue, sum(needs))
    cluster.eventually(work.runs_whole())


@core
@behaviour("charged")
def test_charged_for_all_that_it_runs(cluster, kind):
    """A job's Workloads and its ClusterQueue are charged the CPU that its real pods ask for, in all its pod sets."""
    queue = kind.queue()
    work = kind.submit(queue)
    cluster.eventually(work.runs_whole())
    cluster.eventually(work.is_charged_for_its_pods(queue.cluster_queue))


@core
@behaviour("placed")
@nodes(NodeWith(name="plain"), SET_ASIDE)
def test_placed_on_its_flavor(cluster, kueue, kind):
    """Every pod gets its flavor's node labels and tolerations, and so runs on the tainted nodes of that flavor."""
    flavor = kueue.flavor(nodeLabels=SET_ASIDE.labels, tolerations=SET_ASIDE.tolerations())
    work = kind.submit(kind.queue(flavor=flavor))
    cluster.eventually(work.runs_whole())

    def astray(pod):
        selected = SET_ASIDE.labels.items() <= dig(pod, "spec", "nodeSelector", default={}).items()
        return not selected or dig(pod, "spec", "nodeName") not in (None, *cluster.nodes.names["aside"])

    cluster.never(work.has_free_pod("that is not confined to its flavor", astray), until=sentinel())


@core
@gate
@behaviour("preempted")
def test_preempted_and_resumed(cluster, kueue, kind):
    """A preempted job stops all its pods, and runs whole again when the quota is back. A plain pod is deleted."""
    work, queue = kind.filling(preemption={"withinClusterQueue": "LowerPriority"})
    rival = kind.rival(work, queue, priority=kueue.priority(100))
    cluster.eventually(work.is_preempted())
    cluster.eventually(~work.has_free_pod() & ~work.holds_quota() & running(rival))
    cluster.never(work.has_free_pod() | work.holds_quota(), until=sentinel())

    rival.succeed()
    cluster.eventually(gone(work) if kind.is_a_pod else work.runs_whole())


@core
@behaviour("deactivated")
def test_deactivated_and_reactivated(cluster, kind):
    """A deactivated job stops and gives its quota back until it is reactivated. A pod's own Workload ends with it."""
    work = kind.submit(kind.queue())
    cluster.eventually(work.runs_whole())
    workloads, pods = work.workloads(), work.pods()

    for each in workloads:
        each.patch({"spec": {"active": False}})
    cluster.eventually(~reduce(or_, [*map(reserved, workloads), *(~gone(each) for each in pods)]))
    if work.workload_per_pod:
        cluster.eventually(~work.holds_quota() if kind.is_a_pod else work.runs_whole())
        return
    cluster.never(work.has_free_pod() | work.holds_quota(), until=sentinel())

    for each in workloads:
        each.patch({"spec": {"active": True}})
    cluster.eventually(work.runs_whole())


@core
@gate
@behaviour("succeeded")
def test_success_returns_its_quota(cluster, kind):
    """A job whose pods succeed has succeeded. Its Workload is finished, and the Job behind it gets the quota."""
    work, rival = with_a_rival_waiting(cluster, kind)
    work.succeed()
    cluster.eventually(succeeded(work))
    cluster.eventually(work.has_finished_workload() & running(rival))


@core
@behaviour("failed")
def test_failure_returns_its_quota(cluster, kind):
    """A job whose pods fail has failed. Its Workload is finished, and the Job behind it gets the quota."""
    work, rival = with_a_rival_waiting(cluster, kind)
    work.fail()
    if work.job_kind.polls:
        cluster.eventually(~running(work))
        nudge(work)
    cluster.eventually(failed(work))
    cluster.eventually(work.has_finished_workload() & running(rival))


@core
@behaviour("deleted")
def test_deletion_returns_its_quota(cluster, kind):
    """A job that is deleted leaves no Workload and no pod, and the Job behind it gets the quota."""
    work, rival = with_a_rival_waiting(cluster, kind)
    work.delete()
    cluster.eventually(gone(work) & ~work.has_workload() & ~work.has_free_pod() & running(rival))


@extended
@alone
@behaviour("Kueue restart")
def test_unmoved_by_a_restart_of_kueue(cluster, kueue, kind):
    """After Kueue's restart a running job keeps its Workloads and pods, and the one behind it waits for its turn."""
    survive_restarts(cluster, kueue, kind, [kueue.operator])


@extended
@alone
@behaviour("operator restart")
def test_unmoved_by_a_restart_of_its_operator(cluster, kueue, kind):
    """The same holds after a restart of the kind's own operators."""
    survive_restarts(cluster, kueue, kind, kind.operators)


def with_a_rival_waiting(cluster, kind):
    work, queue = kind.filling()
    rival = kind.rival(work, queue)
    cluster.never(reserved(rival), until=pending(rival, "quota"))
    return work, rival


def survive_restarts(cluster, kueue, kind, operators):
    first, queue = kind.filling()
    second = kind.submit(kueue.local_queue(queue.cluster_queue))
    cluster.eventually(second.waits())
    unmoved = first.stays_as_it_is()

    for each in operators:
        each.restart()
    cluster.never(~unmoved | second.holds_quota() | second.has_free_pod(), until=kind.sentinel())

    first.delete()
    cluster.eventually(second.runs_whole())
