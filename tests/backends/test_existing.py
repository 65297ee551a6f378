"""A kind cluster made by hand, which enforces restricted Pod Security and holds someone else's queues and jobs."""

import copy
import json
import sys

import pytest

from abeyance import Kueue, cluster_queue, job, kueue_object
from abeyance.backends.sweep import kinds
from abeyance.files import parse_yaml, write_private
from abeyance.history import dig
from abeyance.kube import Kube, Ref, apply_all
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.kube.kubeconfig import read_context
from abeyance.paths import CLUSTERS
from abeyance.waiting import poll

from .offline import ARTIFACTS, KUEUE_IMAGE, KUEUE_VERSION, kueue_archive, sh

pytestmark = pytest.mark.live

NAME = "by-hand"
PLAIN, GPU = "test_job_that_fits_runs_to_completion", "test_gpu_quota_binds_although_the_node_has_more"
RESTART = "test_quota_freed_while_kueue_is_down_is_reused"
RESTRICTED = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [
        {
            "name": "PodSecurity",
            "configuration": {
                "apiVersion": "pod-security.admission.config.k8s.io/v1",
                "kind": "PodSecurityConfiguration",
                "defaults": {"enforce": "restricted"},
                "exemptions": {"namespaces": ["kube-system"]},
            },
        }
    ],
}


@pytest.fixture(scope="module")
def bare(offline, tmp_path_factory):
    """The kubeconfig of a cluster with no Kueue."""
    folder, kind = tmp_path_factory.mktemp(NAME), ARTIFACTS.conda("kubernetes-kind") / "kind"
    admission = write_private(folder / "admission.json", RESTRICTED)
    inside = "/etc/ca-certificates/admission.json"  # kubeadm mounts this folder into the API server.
    patch = {"kind": "ClusterConfiguration", "apiServer": {"extraArgs": {"admission-control-config-file": inside}}}
    patch |= {name: {"extraArgs": {"leader-elect": "false"}} for name in ("controllerManager", "scheduler")}
    node = {"role": "control-plane", "extraMounts": [{"hostPath": str(admission), "containerPath": inside}]}
    config = {"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster", "nodes": [node]}
    config_file = write_private(folder / "kind.json", config | {"kubeadmConfigPatches": [json.dumps(patch)]})
    own = f"--name={NAME}", f"--kubeconfig={folder / 'kubeconfig'}"
    try:
        sh(kind, "create", "cluster", *own, f"--config={config_file}", f"--image={offline.node_image()}", "--wait=2m")
        for archive in (offline.busybox, kueue_archive(folder)):
            sh(kind, "load", "image-archive", own[0], archive)
        kube = Kube(folder / "kubeconfig")
        dns = Ref("apps/v1", "Deployment", "coredns", "kube-system")
        kube.patch(dns, {"spec": {"replicas": 1}})
        poll("one DNS pod", lambda: len(kube.list(Ref("v1", "Pod"), selector="k8s-app=kube-dns")[0]) == 1)
        poll("DNS", lambda: dig(kube.get(dns), "status", "readyReplicas"))
        yield folder / "kubeconfig"
    finally:
        sh("podman", "rm", "--force", "--volumes", "--time=0", "--ignore", f"{NAME}-control-plane")


@pytest.fixture(scope="module")
def tenanted(bare):
    """The same, once someone has installed Kueue, and has one job running and one waiting."""
    kube, package = Kube(bare), Kueue().package(ARTIFACTS)
    objects = copy.deepcopy(package.objects)
    container = container_of(deployments_of(objects)[0], "manager")
    container |= {"image": KUEUE_IMAGE, "imagePullPolicy": "IfNotPresent"}
    container["resources"]["requests"]["cpu"] = "100m"
    apply_all(kube, objects)
    poll("Kueue", lambda: package.ready(kube))
    kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tenant"}})
    kube.create(kueue_object("ResourceFlavor", "tenant"))
    kube.create(cluster_queue({"tenant": {"cpu": "10m"}}, name="tenant"))
    kube.create(kueue_object("LocalQueue", "tenant", namespace="tenant", clusterQueue="tenant"))
    for name in ("tenant-first", "tenant-second"):
        work = job("tenant", name=name, cpu="10m")
        work["metadata"]["namespace"] = "tenant"
        work["spec"]["template"]["spec"]["securityContext"]["runAsUser"] = 1000
        kube.create(work)
    jobs = Ref("batch/v1", "Job", namespace="tenant")
    poll("the tenant's job", lambda: any(dig(each, "status", "ready") for each in kube.list(jobs)[0]))
    return bare


@pytest.fixture
def limited(tenanted, tmp_path):
    """A kubeconfig whose exec plugin logs in with the documented role alone. Its current context leads nowhere."""
    kube = Kube(tenanted)
    [role] = parse_yaml((CLUSTERS / "existing" / "role.yaml").read_text(), "role")
    account = {"kind": "ServiceAccount", "name": "tester", "namespace": "default"}
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "abeyance"}
    kube.apply(role)
    kube.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "tester", "namespace": "default"}})
    binding = {"kind": "ClusterRoleBinding", "metadata": {"name": "tester"}, "roleRef": reference}
    kube.apply({"apiVersion": role["apiVersion"], "subjects": [account], **binding})
    api = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": api, "kind": "ExecCredential", "status": {"token": kube.token("default", "tester")}}
    plugin = {"apiVersion": api, "command": sys.executable, "args": ["-c", f"print({json.dumps(answer)!r})"]}
    config = read_context(tenanted)
    config["users"][0]["user"] = {"exec": plugin | {"interactiveMode": "Never"}}
    config["clusters"].append({"name": "other", "cluster": {"server": "https://127.0.0.1:1"}})
    config["contexts"].append({"name": "other", "context": {"cluster": "other"}})
    return write_private(tmp_path / "kubeconfig", config | {"current-context": "other"})


def snapshot(kubeconfig):
    """Every object but events, less the heartbeats."""
    kube, seen = Kube(kubeconfig), {}
    for ref in [*kinds(kube), Ref("v1", "Node")]:
        for obj in kube.list(ref)[0]:
            for key in ("resourceVersion", "managedFields"):
                obj["metadata"].pop(key, None)
            if ref.kind == "Lease":
                del obj["spec"]
            if ref.kind == "Node":
                obj["status"] = {key: obj["status"][key] for key in ("capacity", "allocatable")}
            seen[Ref.of(obj)] = obj
    return seen


def changed(before, after):
    return {ref for ref in {*before, *after} if before.get(ref) != after.get(ref)}


def run(user, kubeconfig, *words):
    return user.abeyance("run", "kueue", "--backend", "existing", "--kubeconfig", kubeconfig, *words)


def test_nothing_is_installed_without_leave(user, bare):
    before = snapshot(bare)
    ran = run(user, bare, "-k", PLAIN)
    assert ran.status == 3
    assert "has no kueue; check --context, or give --allow-install" in ran.output
    assert not changed(before, snapshot(bare))


def test_what_is_installed_with_leave_is_removed(user, bare):
    before = snapshot(bare)
    ran = run(user, bare, "-k", PLAIN, "--allow-install")
    assert ran.results[PLAIN]["verdict"] == "passed", ran.output
    assert ran.cluster(PLAIN)["components"]["kueue"]["fetched"][KUEUE_IMAGE].startswith("sha256:")
    assert not changed(before, snapshot(bare))


def test_suite_with_no_leave_changes_and_saves_nothing_of_others(user, tenanted, limited):
    before = snapshot(tenanted)
    ran = run(user, limited, "--context", f"kind-{NAME}", "-n", 2)
    assert ran.status == 0, ran.output
    assert ran.results[PLAIN]["verdict"] == "passed"
    for reason in ("--allow-nodes", "--allow-faults", "differs from the scenario's in fairSharing"):
        assert reason in ran.output
    assert not changed(before, snapshot(tenanted))
    header = json.loads((ran.out / ran.results[PLAIN]["history"]).read_text().partition("\n")[0])
    assert dig(header, "clusters", "main", "components", "kueue", "version") == KUEUE_VERSION
    assert "ab-" in next(ran.out.glob("logs/*/main/kueue.log")).read_text()
    assert [file for file in ran.out.rglob("*") if file.is_file() and "tenant-first" in file.read_text()] == []


def test_nodes_and_operator_are_put_back(user, tenanted):
    before = snapshot(tenanted)
    ran = run(user, tenanted, "--allow-nodes", "--allow-faults", "-k", f"{GPU} or {RESTART}")
    assert [each["verdict"] for each in ran.results.values()] == ["passed"] * 2, ran.output
    after = snapshot(tenanted)
    assert {
        ref for ref in changed(before, after) if ref.namespace != "kueue-system" and ref.kind != "APIService"
    } == set()
    operator = Ref("apps/v1", "Deployment", "kueue-controller-manager", "kueue-system")
    assert after[operator]["spec"] == before[operator]["spec"]


def test_pod_image_that_cannot_be_pulled_is_no_fault_of_kueue(user, tenanted):
    before = snapshot(tenanted)
    ran = run(user, tenanted, "--pod-image", "127.0.0.1:1/absent:1", "-k", PLAIN)
    assert ran.status == 3
    assert "cannot pull 127.0.0.1:1/absent:1; name one that it can with --pod-image" in ran.output
    assert not changed(before, snapshot(tenanted))
