"""Jobs that change their size while they run, each size being a Workload of its own: a slice."""

from abeyance import (
    Kueue,
    admitted,
    dig,
    environment,
    extended,
    finished,
    gone,
    has_workload,
    job,
    kueue_object,
    pod_template,
    relies_on,
    running,
    timeouts,
)

GATES = {"ElasticJobsViaWorkloadSlices": True, "ElasticJobsViaWorkloadSlicesWithTAS": True}
pytestmark = [
    extended,
    environment(Kueue(featureGates=GATES, objectRetentionPolicies={"workloads": {"afterFinished": "1s"}})),
]

ELASTIC = {"kueue.x-k8s.io/elastic-job": "true"}
HOST = "kubernetes.io/hostname"


def test_replaced_slice_is_deleted_after_its_retention(cluster, kueue):
    """The slice that a scale-up has replaced goes once afterFinished has passed."""
    work = cluster.create(job(kueue.queue(cpu=1), annotations=ELASTIC, spec={"completions": 10}))
    cluster.eventually(running(work))
    first = work.workload()

    work.patch({"spec": {"parallelism": 2}})
    cluster.eventually(finished(first))
    cluster.eventually(gone(first), within=timeouts.PROMPT)


@relies_on(Kueue, featureGates={"ReclaimablePods": True})
def test_job_grows_again_after_its_first_slice_has_gone(cluster, kueue):
    """The pods of a second scale-up start, although the job's first slice has been deleted by then."""
    work = cluster.create(job(kueue.queue(cpu=1), annotations=ELASTIC, spec={"completions": 10}))
    cluster.eventually(running(work))
    first = work.workload()
    work.patch({"spec": {"parallelism": 2}})
    cluster.eventually(finished(first))
    cluster.eventually(gone(first), within=timeouts.PROMPT)

    work.patch({"spec": {"parallelism": 3}})
    cluster.eventually(running(work, 3), within=timeouts.RELAYED)


def test_job_scaled_below_its_finished_pods_frees_its_quota(cluster, kueue):
    """A job that is scaled down to fewer pods than have succeeded still finishes its Workload when it ends."""
    work = cluster.create(job(kueue.queue(cpu=1), pods=4, annotations=ELASTIC))
    cluster.eventually(running(work, 4))
    work.succeed(3)
    cluster.eventually(
        has_workload(work, "with 3 pods reclaimed", lambda obj: dig(obj, "status", "reclaimablePods", 0, "count") == 3)
    )

    work.patch({"spec": {"parallelism": 2}})
    work.succeed()
    cluster.eventually(finished(work), within=timeouts.RELAYED)


def test_ordinary_job_may_require_a_topology(cluster, kueue):
    """Elastic jobs cannot require a topology, but allowing them takes nothing from a job that is not elastic."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": HOST}]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector or {"kubernetes.io/os": "linux"}, topologyName=topology)
    template = pod_template(annotations={"kueue.x-k8s.io/podset-required-topology": HOST})
    work = cluster.create(job(kueue.queue({flavor: {"cpu": 1}}), template=template))
    cluster.eventually(admitted(work))
    cluster.eventually(running(work), within=timeouts.RELAYED)
