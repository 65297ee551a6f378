"""Kinds of job whose pods belong to other jobs: TrainJob, RayJob and AppWrapper."""

import pytest
from invariants.story import Story, pod_spec

from abeyance import app_wrapper, job, pod, pod_template, ray_cluster, ray_job, worker_group
from abeyance.history import ComponentInfo, World
from abeyance.judge.job_kind import QUEUE_LABEL, job_kind
from abeyance.judge.requests import pod_requests

WRAPPED_BY = {"workload.codeflare.dev/appwrapper": "top"}
#: The kinds between each kind and its pods. ReplicaSets are not recorded.
CHAINS = [
    ("TrainJob", "JobSet", "Job"),
    ("RayJob", "RayCluster"),
    ("RayJob", "Job"),
    ("RayCluster",),
    ("AppWrapper",),
    ("AppWrapper", "JobSet", "Job"),
    ("AppWrapper", "RayJob", "RayCluster"),
    ("AppWrapper", "ReplicaSet"),
]
each_chain = pytest.mark.parametrize("chain", CHAINS, ids=">".join)


def queued(kind, *, suspend=True):
    """The job `top` and its Workload `wl`, which is for one pod."""
    story = Story()
    story.config["integrations"]["frameworks"] += [job_kind(each).framework for each in (kind, "RayCluster")]
    story.components["trainer"] = ComponentInfo("v2.2.0")
    story.queue()
    story.create(kind, "top", {"suspend": suspend}, labels={QUEUE_LABEL: "to-q"})
    story.workload("wl", owner="top")
    return story


def admitted(kind):
    story = queued(kind)
    story.reserve("wl")
    story.edit("top", suspend=False)
    return story


def descend(story, chain, pods=1):
    owner = {"uid": "top", "kind": chain[0]}
    for kind in chain[1:]:
        if kind != "ReplicaSet":
            story.create(kind, kind, {}, ownerReferences=[owner], labels={QUEUE_LABEL: "to-q"})
        owner = {"uid": kind, "kind": kind}
    for index in range(pods):
        story.create("Pod", f"pod-{index}", pod_spec(), ownerReferences=[owner], labels=WRAPPED_BY)


def found(story, check):
    return [each.summary for each in story.judge().violations if each.check == check]


@each_chain
@pytest.mark.parametrize(("suspend", "text"), [(True, "was suspended throughout"), (False, "was not admitted")])
def test_a_pod_under_a_job_that_is_not_admitted_fails(chain, suspend, text):
    story = queued(chain[0], suspend=suspend)
    descend(story, chain)
    assert found(story, "suspended-starts-no-pod") == [f"{chain[0]} top (cluster main) {text}, yet:"]


@each_chain
def test_the_jobs_in_between_need_no_admission_of_their_own(chain):
    story = admitted(chain[0])
    descend(story, chain)
    assert not found(story, "suspended-starts-no-pod") + found(story, "unsuspended-only-after-admission")
    assert not found(story, "pods-fit-reservation")


@each_chain
def test_its_pods_count_against_the_topmost_job(chain):
    story = admitted(chain[0])
    descend(story, chain, pods=2)
    assert found(story, "pods-fit-reservation") == [f"{chain[0]} top (cluster main) ran 2 pods on quota for 1:"]


@each_chain
def test_its_quota_is_kept_while_those_pods_run(chain):
    story = admitted(chain[0])
    descend(story, chain)
    story.status("pod-0", phase="Running")
    story.wait()
    story.release("wl")
    assert found(story, "quota-kept-while-needed")


def test_a_pod_of_an_earlier_namesake_is_not_the_wrappers():
    story = queued("AppWrapper")
    story.create("Pod", "old", pod_spec(), ownerReferences=[{"uid": "gone", "kind": "Job"}], labels=WRAPPED_BY)
    assert not found(story, "suspended-starts-no-pod")


def test_a_ray_job_with_a_prebuilt_workload_is_judged_though_its_cluster_names_that_too():
    story = admitted("RayJob")
    prebuilt = {"kueue.x-k8s.io/prebuilt-workload-name": "wl"}
    story.objects["top"]["metadata"]["labels"] |= prebuilt
    story.emit("changed", "top")
    story.create("RayCluster", "cluster", {}, owner="top", labels=prebuilt)
    story.status("top", jobDeploymentStatus="Failed")
    story.wait()
    assert found(story, "quota-comes-back") == [
        "Workload wl (cluster main) kept its quota, though its job had finished:"
    ]


@pytest.mark.parametrize(("pods", "cpu", "lawful"), [(1, "1000m", True), (2, "1", False), (1, "2", False)])
def test_a_train_jobs_job_set_starts_as_it_was_admitted(pods, cpu, lawful):
    story = admitted("TrainJob")
    step = {"name": "main", "template": {"spec": {"parallelism": pods, "template": {"spec": pod_spec(cpu)}}}}
    story.create("JobSet", "set", {"suspend": True, "replicatedJobs": [step]}, owner="top")
    story.edit("set", suspend=False)
    assert bool(found(story, "trainjob-runs-what-was-admitted")) != lawful


def shape(manifest):
    """The size of each pod set, and the millicores of each of its pods."""
    pod_sets = job_kind(manifest["kind"]).pod_sets(manifest)
    return pod_sets and {name: (size, 1000 * pod_requests(spec)["cpu"]) for name, (size, spec) in pod_sets.items()}


@pytest.mark.parametrize(
    ("fields", "pods"),
    [({}, 2), ({"numOfHosts": 4}, 8), ({"minReplicas": 3}, 3), ({"maxReplicas": 1, "numOfHosts": 4}, 4)],
)
def test_a_worker_group_has_the_pods_that_kuberay_makes(fields, pods):
    group = worker_group(pod_template(cpu="2"), "GPUs", 2, **fields)
    assert shape(ray_cluster(workers=[group])) == {"head": (1, 100), "gpus": (pods, 2000)}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, {"head": (1, 100), "submitter": (1, 500)}),
        ({"submitterPodTemplate": pod_template(cpu="1")}, {"head": (1, 100), "submitter": (1, 1000)}),
        ({"submissionMode": "SidecarMode"}, {"head": (1, 600)}),
        ({"submissionMode": "HTTPMode"}, {"head": (1, 100)}),
        ({"rayClusterSpec": None}, None),
    ],
)
def test_a_ray_job_asks_for_its_submitter(spec, expected):
    assert shape(ray_job(cluster=ray_cluster(workers=[]), **spec)) == expected


def test_a_ray_job_has_the_pods_of_its_own_clusters_and_its_submitter():
    story, world = Story(), World()
    story.create("RayJob", "ray", {})
    for name in "ray-x7k2p", "ray-raycluster-x7k2p", "ray-large", "ray-2-x7k2p":
        story.create("Pod", name, {}, labels={"ray.io/cluster": name})
    story.create("Pod", "submitter", {}, labels={"batch.kubernetes.io/job-name": "ray"})
    story.create("Pod", "abroad", {}, labels={"ray.io/cluster": "ray-x7k2p"}, namespace="other")
    for each in story.records:
        world.apply(each)
    pods = job_kind("RayJob").pods(story.records[0], world)
    assert [each.name for each in pods] == ["ray-x7k2p", "ray-raycluster-x7k2p", "submitter"]


def test_a_wrapper_asks_for_what_its_components_do():
    hosts = ray_cluster(workers=[worker_group(pod_template(), numOfHosts=2)])
    unknown = {"kind": "Unknown", "spec": {"roles": [{"pod": pod_template(cpu="3")}]}}
    wrapper = app_wrapper(None, job(pods=2, cpu="1"), hosts, unknown, pod(cpu="4"), {"kind": "Service"}, name="w")
    wrapper["spec"]["components"][2]["podSets"] = [{"path": "template.spec.roles[0].pod", "replicas": 5}]
    assert shape(wrapper) is None

    wrapper["status"] = {"componentStatus": [{}, {}, {}, {"podSets": [{"path": "template"}]}, {"podSets": []}]}
    assert shape(wrapper) == {"w-0": (2, 1000), "w-1": (1, 100), "w-2": (2, 100), "w-3": (5, 3000), "w-4": (1, 4000)}


def test_a_stopped_wrapper_must_lose_what_kueue_wrote_beside_its_components():
    story = Story()
    story.config["integrations"]["frameworks"].append(job_kind("AppWrapper").framework)
    component = {"template": {"kind": "Job", "spec": {"template": {"spec": pod_spec()}}}}
    story.create("AppWrapper", "top", {"suspend": True, "components": [component]}, labels={QUEUE_LABEL: "to-q"})
    story.create("Workload", "wl", {"podSets": [{"name": "top-0", "template": {"spec": pod_spec()}}]}, owner="top")
    story.edit("top", suspend=False, components=[component | {"podSetInfos": [{"nodeSelector": {"pool": "red"}}]}])
    story.status("wl", Evicted=True)
    story.edit("top", suspend=True)
    story.wait()
    assert found(story, "stopped-job-is-restored")
