"""Kueue's provisioning check, with the scenario answering for the cluster autoscaler."""

from abeyance import (
    ProvisioningKueue,
    Ref,
    admitted,
    deactivated,
    dig,
    environment,
    evicted,
    extended,
    gone,
    has_condition,
    has_pod,
    has_workload,
    job,
    pod_template,
    reserved,
    running,
    sentinel,
    suspended,
    timeouts,
    workload,
)

pytestmark = [extended, environment(ProvisioningKueue())]

OS, POOL = "kubernetes.io/os", "example.com/pool"


def selecting(label):
    """A Config's wish that pods select the label's value which the autoscaler gives as the detail `Nodes`."""
    return {"nodeSelector": [{"key": label, "valueFromProvisioningClassDetail": "Nodes"}]}


def check_says(work, message):
    def test(obj):
        return message in dig(obj, "status", "admissionChecks", 0, "message", default="")

    return has_workload(work, f"whose check says {message!r}", test)


def sizes(request):
    return [each["count"] for each in request.first.object["spec"]["podSets"]]


def pod_sets(queue, *counts, **template):
    sets = [{"name": f"set-{n}", "count": each, "template": pod_template(**template)} for n, each in enumerate(counts)]
    return workload(queue, podSets=sets)


def test_job_starts_when_its_nodes_are_provisioned(cluster, kueue, autoscaler):
    """The request describes the job's pods. They start only once it is Provisioned, and select the nodes it names."""
    check = autoscaler.check(parameters={"Zone": "any"}, podSetUpdates=selecting(OS))
    spare = {"key": "example.com/spare", "operator": "Exists"}
    queue = kueue.queue({kueue.flavor(tolerations=[spare]): {"cpu": 1}}, checks=[check])
    work = cluster.create(job(queue, pods=2, annotations={"provreq.kueue.x-k8s.io/Patience": "60"}))
    request = autoscaler.next_request(work)
    spec = request.read()["spec"]
    (wanted,) = spec["podSets"]
    pods = cluster.kube.get(Ref("v1", "PodTemplate", wanted["podTemplateRef"]["name"], work.namespace))["template"]
    assert (spec["parameters"], wanted["count"]) == ({"Zone": "any", "Patience": "60"}, 2)
    assert spare in pods["spec"]["tolerations"], "the autoscaler is not told what the flavor adds to the pods"
    cluster.never(admitted(work), until=sentinel())

    autoscaler.answer(request, "Provisioned", message="two nodes are up", Nodes="linux")
    cluster.eventually(running(work, 2) & check_says(work, "two nodes are up"))
    for pod in (each.read() for each in work.pods()):
        assert pod["metadata"]["annotations"]["autoscaling.x-k8s.io/consume-provisioning-request"] == request.name
        assert pod["spec"]["nodeSelector"][OS] == "linux"


def test_failed_request_is_tried_again_up_to_its_limit(cluster, kueue, autoscaler):
    """After a failure a job loses its quota and asks anew. When its retries are used up it is deactivated."""
    check = autoscaler.check(retryStrategy={"backoffLimitCount": 2, "backoffBaseSeconds": 1, "backoffMaxSeconds": 1})
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[check])))
    for failure in ("Failed", "BookingExpired"):
        autoscaler.answer(autoscaler.next_request(work), failure)
        cluster.never(deactivated(work), until=evicted(work, "AdmissionCheck") & ~reserved(work))

    autoscaler.answer(autoscaler.next_request(work), "Failed")
    cluster.never(has_pod(work), until=deactivated(work) & ~reserved(work))


def test_running_job_outlives_its_booking_but_not_its_nodes(cluster, kueue, autoscaler):
    """A booking that expires under a running job changes nothing. Revoked capacity deactivates the job."""
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[autoscaler.check()])))
    autoscaler.answer(request := autoscaler.next_request(work), "Provisioned")
    cluster.eventually(running(work))

    autoscaler.answer(request, "Provisioned", "BookingExpired")
    cluster.never(evicted(work), until=sentinel())
    autoscaler.answer(request, "Provisioned", "BookingExpired", "CapacityRevoked")
    cluster.eventually(deactivated(work) & suspended(work) & ~has_pod(work))


def test_config_decides_what_is_requested(cluster, kueue, autoscaler):
    """Only pod sets with a managed resource are requested, like ones as one. With no Config the check is inactive."""
    check = autoscaler.check(managedResources=["memory"], podSetMergePolicy="IdenticalWorkloadSchedulingRequirements")
    queue = kueue.queue({kueue.flavor(): {"cpu": 1, "memory": "1Gi"}}, checks=[check])
    cluster.eventually(admitted(cluster.create(workload(queue))))

    wanted = pod_sets(queue, 1, 2, 4, 8, resources={"requests": {"memory": "1Mi"}})
    *_, larger, unmanaged = wanted["spec"]["podSets"]
    larger["template"], unmanaged["template"] = pod_template(resources={"limits": {"memory": "2Mi"}}), pod_template()
    assert sizes(autoscaler.next_request(cluster.create(wanted))) == [3, 4]

    check.patch({"spec": {"parameters": {"name": "absent"}}})
    cluster.eventually(has_condition(check, "Active", False) & has_condition(queue.cluster_queue, "Active", False))


def test_request_goes_when_its_job_has_finished(cluster, kueue, autoscaler):
    """The autoscaler is not left with the request of a job that is over."""
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[autoscaler.check()])))
    autoscaler.answer(request := autoscaler.next_request(work), "Provisioned")
    work.succeed()
    cluster.eventually(gone(request), within=timeouts.PROMPT)


def test_annotation_outranks_the_configs_parameter(cluster, kueue, autoscaler):
    """A job's own value for a parameter of the Config is in its request, which stays for the autoscaler to answer."""
    queue = kueue.queue(cpu="100m", checks=[autoscaler.check(parameters={"Patience": "1"})])
    work = cluster.create(job(queue, annotations={"provreq.kueue.x-k8s.io/Patience": "60"}))
    request = autoscaler.next_request(work)
    cluster.never(gone(request), until=sentinel())
    assert request.read()["spec"]["parameters"] == {"Patience": "60"}


def test_merged_pod_sets_are_all_sent_to_the_new_nodes(cluster, kueue, autoscaler):
    """Pod sets that were requested as one each get the selector of the nodes that were provisioned for them."""
    check = autoscaler.check(podSetMergePolicy="IdenticalPodTemplates", podSetUpdates=selecting(POOL))
    work = cluster.create(pod_sets(kueue.queue(cpu=1, checks=[check]), 1, 2))
    autoscaler.answer(autoscaler.next_request(work), "Provisioned", Nodes="new")
    cluster.eventually(admitted(work))

    updates = dig(work.read(), "status", "admissionChecks", 0, "podSetUpdates")
    sent = [each["name"] for each in updates if each["nodeSelector"] == {POOL: "new"}]
    assert sent == ["set-0", "set-1"], f"the pod sets that select the new nodes are {sent}"


def test_empty_pod_set_is_left_out_of_the_request(cluster, kueue, autoscaler):
    """A Workload is provisioned for although one of its pod sets has no pods."""
    work = cluster.create(pod_sets(kueue.queue(cpu=1, checks=[autoscaler.check()]), 2, 0))
    assert sizes(autoscaler.next_request(work, within=timeouts.PROMPT)) == [2]
