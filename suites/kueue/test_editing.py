"""Jobs and their Workloads stay in step while either is edited."""

from abeyance import (
    Kueue,
    admitted,
    dig,
    extended,
    finished,
    gate,
    gone,
    has_pod,
    has_status,
    has_workload,
    job,
    pending,
    relies_on,
    reserved,
    running,
    satisfies,
    suspended,
    workload,
)

pytestmark = [extended, gate]

KUEUE = "kueue.x-k8s.io/"


def asks(work, *path, value):
    text = f"whose spec.{'.'.join(map(str, path))} is {value}"
    return has_workload(work, text, lambda obj: dig(obj, "spec", *path) == value)


def test_edits_of_a_waiting_job_reach_its_workload(cluster, kueue):
    """A waiting job's Workload follows its size, time limit, priority class, that class's value, and its queue."""
    empty, roomy, urgent = kueue.queue(cpu=0), kueue.queue(cpu="200m"), kueue.priority(1)
    work = cluster.create(job(empty, pods=3))
    cluster.eventually(pending(work))
    its_own = work.workload()

    work.patch({"spec": {"parallelism": 2}})
    cluster.eventually(asks(its_own, "podSets", 0, "count", value=2))
    work.patch({"metadata": {"labels": {KUEUE + "max-exec-time-seconds": "3600"}}})
    cluster.eventually(asks(its_own, "maximumExecutionTimeSeconds", value=3600))
    work.patch({"metadata": {"labels": {KUEUE + "priority-class": urgent.name}}})
    cluster.eventually(asks(its_own, "priority", value=1))
    urgent.patch({"value": 2})
    cluster.eventually(asks(its_own, "priority", value=2))
    work.patch({"metadata": {"labels": {KUEUE + "queue-name": roomy.name}}})
    cluster.eventually(admitted(its_own) & running(work, 2))


def test_running_job_is_queued_again_without_its_workload(cluster, kueue):
    """A running job that grows, or whose Workload is deleted, stops and gets a new Workload."""
    work = cluster.create(job(kueue.queue(cpu="200m"), spec={"completions": 5}))
    cluster.eventually(running(work))

    first = work.workload()
    work.patch({"spec": {"parallelism": 2}})
    cluster.eventually(suspended(work))
    cluster.eventually(gone(first) & admitted(work, pods=2) & running(work, 2))

    second = work.workload()
    second.delete()
    cluster.eventually(suspended(work))
    cluster.eventually(gone(second) & admitted(work, pods=2) & running(work, 2))


def test_evicted_job_gives_back_what_its_admission_added(cluster, kueue):
    """A job gets its flavor's selector, its check's label and a smaller size, and loses them all when it is evicted."""
    check, flavor = kueue.check(), kueue.flavor(nodeLabels={"kubernetes.io/os": "linux"})
    partial = {KUEUE + "job-min-parallelism": "1", KUEUE + "job-completions-equal-parallelism": "true"}
    queue = kueue.queue({flavor: {"cpu": "200m"}}, checks=[check])
    work = cluster.create(job(queue, pods=3, annotations=partial, spec={"completionMode": "Indexed"}))
    cluster.eventually(reserved(work))

    def shaped(size, selector, label):
        def shape(spec):
            template = spec["template"]
            added = dig(template, "spec", "nodeSelector"), dig(template, "metadata", "labels", "abeyance.dev/checked")
            return spec["parallelism"], spec["completions"], *added

        text = f"has {size} pods and completions, the selector {selector} and the label {label}"
        return satisfies(work, text, lambda obj: shape(obj["spec"]) == (size, size, selector, label))

    kueue.answer(check, work, "Ready", podSetUpdates=[{"name": "main", "labels": {"abeyance.dev/checked": "yes"}}])
    cluster.eventually(running(work, 2) & shaped(2, {"kubernetes.io/os": "linux"}, "yes"))

    work.workload().patch({"spec": {"active": False}})
    cluster.eventually(suspended(work) & ~reserved(work) & shaped(3, None, None))


@relies_on(Kueue, featureGates={"ReclaimablePods": True})
def test_quota_is_reclaimed_only_when_no_pod_remains_to_be_run(cluster, kueue):
    """A job of more completions than pods keeps its quota until fewer are left to run than it has pods."""
    queue = kueue.queue(cpu="200m")
    wide = cluster.create(job(queue, pods=2, spec={"completions": 3, "completionMode": "Indexed"}))
    cluster.eventually(running(wide, 2))
    following = cluster.create(job(queue))
    cluster.eventually(pending(following))
    reclaimed = has_workload(wide, "with reclaimed pods", lambda obj: dig(obj, "status", "reclaimablePods"))

    wide.succeed(1)
    cluster.never(reclaimed, until=has_status(wide, succeeded=1, ready=2))
    wide.succeed(1)
    cluster.eventually(reclaimed & running(following) & running(wide, 1))
    wide.fail()
    cluster.eventually(finished(wide, "Failed"))


def test_job_runs_on_a_prebuilt_workload_only_if_they_agree(cluster, kueue):
    """A job takes over the Workload that it names. One that asks for other pods finishes it as out of sync."""
    queue = kueue.queue(cpu=1)

    def prebuilt(name, pods):
        work = cluster.create(job(queue, pods=pods, labels={KUEUE + "prebuilt-workload-name": name}))
        pod_set = {"name": "main", "count": 1, "template": {"spec": work.first.object["spec"]["template"]["spec"]}}
        return work, cluster.create(workload(queue, name=name, podSets=[pod_set]))

    (fitting, own), (larger, other) = prebuilt("fitting", 1), prebuilt("larger", 2)
    cluster.eventually(admitted(own) & running(fitting) & finished(other, "OutOfSync") & ~has_pod(larger))
    fitting.succeed()
    cluster.eventually(finished(own, "Succeeded"))
