"""What a job is charged, and for how long."""

from contextlib import suppress

from abeyance import (
    ApiError,
    admitted,
    declined,
    dig,
    extended,
    gate,
    gone,
    job,
    pod_template,
    reserved,
    running,
    sentinel,
    timeouts,
    workload,
)

pytestmark = extended


def test_limit_outranks_a_default_request(cluster, kueue):
    """A container with only a limit is charged that limit, as its pod is, and not its LimitRange's default request."""
    defaults = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]}
    cluster.create({"apiVersion": "v1", "kind": "LimitRange", "spec": defaults})
    work = cluster.create(job(kueue.queue(cpu="200m"), resources={"limits": {"cpu": "500m"}}))
    cluster.never(running(work), until=declined(work))


def test_negative_request_buys_no_quota(cluster, kueue):
    """A Workload that asks for less than nothing, if it is accepted at all, makes no room for a job."""
    queue = kueue.queue(cpu="100m")
    with suppress(ApiError):
        cluster.create(workload(queue, "-400m"))
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.never(reserved(second), until=sentinel())


def test_job_deleted_without_its_dependents_frees_its_quota(cluster, kueue):
    """A job that is deleted with --cascade=orphan holds no quota once its pods have gone too."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(job(queue))
    cluster.eventually(running(work))
    (orphan,) = work.pods()

    with cluster.acting(f"delete {work}, orphaning what it owns"):
        cluster.kube.request("DELETE", cluster.kube.path(work.ref), query={"propagationPolicy": "Orphan"})
    cluster.eventually(gone(work))
    orphan.delete()
    cluster.eventually(gone(orphan))
    cluster.eventually(admitted(cluster.create(job(queue))), within=timeouts.PROMPT)


@gate
def test_every_way_to_state_a_need_is_charged(cluster, kueue):
    """A limit alone, a limit above a request, an init container and a sidecar count as Kubernetes counts them."""
    queue = kueue.queue(cpu=1)

    def helper(name, cpu, **more):
        return pod_template(cpu=cpu)["spec"]["containers"][0] | {"name": name, **more}

    def charged(cpu, **spec):
        wanted = workload(queue)
        wanted["spec"]["podSets"][0]["template"] = pod_template(**spec)
        work = cluster.create(wanted)
        cluster.eventually(admitted(work))
        assert dig(work.read(), "status", "admission", "podSetAssignments", 0, "resourceUsage") == {"cpu": cpu}

    charged("200m", resources={"limits": {"cpu": "200m"}})
    charged("100m", resources={"requests": {"cpu": "100m"}, "limits": {"cpu": "200m"}})
    charged("150m", initContainers=[helper("init", "150m")])
    charged("120m", initContainers=[helper("sidecar", "20m", restartPolicy="Always")])
