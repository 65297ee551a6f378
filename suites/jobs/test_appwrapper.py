"""What is special to AppWrappers: objects of several kinds are queued as one job."""

from abeyance import (
    admitted,
    app_wrapper,
    extended,
    finished,
    has_pod,
    job,
    job_set,
    kueue_object,
    pending,
    pod,
    pod_template,
    reserved,
    running,
    sentinel,
    timeouts,
)
from abeyance.systems.jobs.marks import for_kinds
from abeyance.systems.jobs.work import Work

pytestmark = extended

KUEUE, HOST = "kueue.x-k8s.io/", "kubernetes.io/hostname"


def server(replicas):
    template, labels = pod_template(restartPolicy="Always"), {"app": "server"}
    template["metadata"]["labels"] = labels
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "server"}, "spec": spec}


@for_kinds("AppWrapper")
def test_components_start_and_stop_together(cluster, kueue):
    """A Job, a pod and a Deployment in one AppWrapper wait for quota for all, are charged once, and stop together."""
    queue = kueue.queue(cpu="499m")
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "door"}, "spec": {"clusterIP": "None"}}
    wrapped = job(name="batch", pods=2), pod(name="lone"), server(2), service
    work = Work(cluster.create(app_wrapper(queue, *wrapped)), queue)
    cluster.never(has_pod(work), until=pending(work, "quota"))
    cluster.never(has_pod(work), until=sentinel())

    kueue.set_quota(queue, cpu="500m")
    cluster.eventually(admitted(work, pods=5) & running(work, 5))
    cluster.eventually(work.is_charged_for_its_pods(queue.cluster_queue), within=timeouts.PROMPT)

    work.workload().patch({"spec": {"active": False}})
    cluster.eventually(~reserved(work) & ~has_pod(work))


@for_kinds("AppWrapper")
def test_wrapped_job_with_a_queue_of_its_own_is_not_queued_twice(cluster, kueue):
    """A wrapped Job that names a queue too runs on its AppWrapper's quota, which ends when the Job succeeds."""
    queue = kueue.queue(cpu="100m")
    work = Work(cluster.create(app_wrapper(queue, job(queue.name, name="batch"))), queue)
    cluster.eventually(work.runs_whole())

    work.succeed()
    cluster.eventually(finished(work) & ~work.holds_quota())


@for_kinds("AppWrapper", "JobSet")
def test_wrapped_job_set_is_placed_in_its_topology(cluster, kueue):
    """The pods of a JobSet in an AppWrapper, two owners down, are gated and then placed as they require."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": HOST}]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector or {"kubernetes.io/os": "linux"}, topologyName=topology)
    inner = job_set(name="inner", template=pod_template(annotations={f"{KUEUE}podset-required-topology": HOST}))
    inner["spec"]["replicatedJobs"][0]["replicas"] = 2
    work = cluster.create(app_wrapper(kueue.queue({flavor: {"cpu": 1}}), inner))
    cluster.eventually(running(work, 2))

    host = work.pods()[0].first.object["spec"]["nodeSelector"].get(HOST, "no host")
    cluster.eventually(running(work, 2, on=[host]), within=timeouts.PROMPT)
