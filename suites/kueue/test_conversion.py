"""The v1beta1 API, which Kueue converts to and from v1beta2."""

from abeyance import OLD_API, admitted, cluster_queue, dig, extended, job, running, satisfies

pytestmark = extended


def test_v1beta1_cluster_queue_joins_its_cohort(cluster, kueue):
    """A ClusterQueue written with v1beta1's `cohort` reads as `cohortName`, and borrows from that cohort."""
    cohort = kueue.cohort(cpu="100m")
    old = cluster_queue({kueue.default_flavor: {"cpu": 0}}) | {"apiVersion": OLD_API}
    old["spec"]["cohort"] = cohort.name
    behind = cluster.create(old)
    cluster.eventually(satisfies(behind, "has a cohortName", lambda obj: dig(obj, "spec", "cohortName") == cohort.name))

    work = cluster.create(job(kueue.local_queue(behind)))
    cluster.eventually(running(work))


def test_v1beta1_shows_a_workloads_priority_class(cluster, kueue):
    """A Workload's `priorityClassRef` reads through v1beta1 as a name and a source."""
    urgent = kueue.priority(100)
    work = cluster.create(job(kueue.queue(cpu="100m"), priority=urgent))
    cluster.eventually(admitted(work))

    spec = work.workload().read(api_version=OLD_API)["spec"]
    assert spec["priorityClassName"] == urgent.name
    assert spec["priorityClassSource"] == "kueue.x-k8s.io/workloadpriorityclass"
