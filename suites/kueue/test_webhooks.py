"""Writes that Kueue refuses."""

from abeyance import Quota, admitted, cluster_queue, core, extended, gate, job, pod, pod_template, running, workload

KUEUE, HOST = "kueue.x-k8s.io/", "kubernetes.io/hostname"


@core
def test_running_job_cannot_change_queue(cluster, kueue):
    """A job's queue label is fixed while it runs."""
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(running(work))
    with cluster.refuses("queue-name.*immutable"):
        work.patch({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "another"}}})


@extended
def test_lending_more_than_nominal_quota_is_refused(cluster, kueue):
    """A ClusterQueue's lendingLimit cannot exceed its nominal quota."""
    greedy = cluster_queue({kueue.default_flavor: {"cpu": Quota(1, lend=2)}}, cohort=kueue.cohort())
    with cluster.refuses("lendingLimit.*less than or equal to the nominalQuota"):
        cluster.create(greedy)


@extended
def test_reserved_workload_cannot_be_resized(cluster, kueue):
    """A Workload's pod sets are fixed while it holds quota."""
    work = cluster.create(workload(kueue.queue(cpu="100m")))
    cluster.eventually(admitted(work))
    with cluster.refuses("podSets.*immutable"):
        work.patch([{"op": "replace", "path": "/spec/podSets/0/count", "value": 2}])


@extended
@gate
def test_malformed_jobs_and_pods_are_refused(cluster, kueue):
    """Each of Kueue's labels and annotations is checked when a job or a pod is created."""
    queue = kueue.queue(cpu=0)

    def asking(**annotations):
        return pod_template(
            annotations={f"{KUEUE}podset-{key.replace('_', '-')}": each for key, each in annotations.items()}
        )

    def marked(built, **annotations):
        built["metadata"]["annotations"] = {KUEUE + key.replace("_", "-"): each for key, each in annotations.items()}
        return built

    sliced = {"slice_required_topology": HOST}
    refusals = [
        ("queue-name", job("Not_A_Name")),
        ("prebuilt-workload-name", job(queue, labels={KUEUE + "prebuilt-workload-name": "Not_A_Name"})),
        ("greater than 0", job(queue, labels={KUEUE + "max-exec-time-seconds": "0"})),
        ("max-exec-time-seconds", job(queue, labels={KUEUE + "max-exec-time-seconds": "soon"})),
        ("job-min-parallelism", marked(job(queue, pods=2), job_min_parallelism="2")),
        ("job-min-parallelism", marked(job(queue, pods=2), job_min_parallelism="0")),
        ("NonIndexed", marked(job(queue), job_completions_equal_parallelism="true")),
        (
            "equal to parallelism",
            marked(
                job(queue, spec={"completionMode": "Indexed", "completions": 2}),
                job_completions_equal_parallelism="true",
            ),
        ),
        ("more than one topology", job(queue, template=asking(required_topology=HOST, preferred_topology=HOST))),
        ("required-topology", job(queue, template=asking(required_topology="not a label"))),
        ("preferred-topology", job(queue, template=asking(preferred_topology="not a label"))),
        ("slice-required-topology", job(queue, template=asking(slice_required_topology="not a label", slice_size="1"))),
        ("unconstrained-topology", job(queue, template=asking(unconstrained_topology="maybe"))),
        ("slice-size.*must be set", job(queue, template=asking(**sliced))),
        ("slice-size.*may not be set", job(queue, template=asking(slice_size="1"))),
        ("greater than or equal to 1", job(queue, template=asking(**sliced, slice_size="0"))),
        ("greater than pod set count", job(queue, template=asking(**sliced, slice_size="2"))),
        ("must not be a number", job(queue, template=asking(required_topology=HOST, group_name="1"))),
        ("group-name.*neither", job(queue, template=asking(group_name="team"))),
        (
            "group-name.*slice-size.*group-name.*slice-required",
            job(queue, template=asking(**sliced, slice_size="1", required_topology=HOST, group_name="team")),
        ),
        ("pod-group-total-count", pod(queue, labels={KUEUE + "pod-group-name": "team"})),
        ("pod-group-name", marked(pod(queue), pod_group_total_count="2")),
        ("greater than zero", pod(queue, group=("team", 0))),
        ("pod-group-name", pod(queue, group=("Not_A_Name", 2))),
        ("should be equal", pod(queue, group=("team", 2), labels={KUEUE + "prebuilt-workload-name": "other"})),
        ("managed label", pod(labels={KUEUE + "managed": "maybe"})),
    ]
    for message, manifest in refusals:
        with cluster.refuses(message):
            cluster.create(manifest)
    # Just within the same bounds.
    cluster.create(job(queue, labels={KUEUE + "max-exec-time-seconds": "1"}, template=asking(**sliced, slice_size="1")))
    cluster.create(pod(queue, group=("team", 1)))


@extended
@gate
def test_running_work_keeps_what_it_was_admitted_by(cluster, kueue):
    """A running job's queue, time limit, size and lack of a priority class are fixed, and so is a pod's group."""
    queue, urgent = kueue.queue(cpu=1), kueue.priority(1)
    work = cluster.create(job(queue, pods=2, annotations={KUEUE + "job-min-parallelism": "1"}))
    final = {KUEUE + "retriable-in-group": "false"}
    member = cluster.create(pod(queue, group=("team", 1), priority=urgent, annotations=final))
    cluster.eventually(running(work, 2) & running(member))

    def label(key, value):
        return {"metadata": {"labels": {KUEUE + key: value}}}

    refusals = [
        ("queue-name.*immutable", work, label("queue-name", "another")),
        ("max-exec-time-seconds.*immutable", work, label("max-exec-time-seconds", "60")),
        ("prebuilt-workload-name.*immutable", work, label("prebuilt-workload-name", "another")),
        ("priority-class", work, label("priority-class", urgent.name)),
        ("partial admission", work, {"spec": {"parallelism": 1}}),
        ("job-min-parallelism", work, {"metadata": {"annotations": {KUEUE + "job-min-parallelism": "5"}}}),
        ("priority-class", member, label("priority-class", None)),
        ("pod-group-name.*immutable", member, label("pod-group-name", "another")),
        ("unretriable", member, {"metadata": {"annotations": dict.fromkeys(final)}}),
    ]
    for message, subject, change in refusals:
        with cluster.refuses(message):
            subject.patch(change)
