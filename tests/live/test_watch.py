"""`abeyance watch` judges what another program does."""

import json
import sys

import pytest
from browsing import settled, texts

pytestmark = pytest.mark.live

#: Someone else's test, which knows only the Kubernetes client. With "rogue" it unsuspends its Job for 20 ms.
SCRIPT = """
import sys, time
from kubernetes import client, config, watch

config.load_kube_config()
name, custom, batch = sys.argv[1], client.CustomObjectsApi(), client.BatchV1Api()
api = "kueue.x-k8s.io", "v1beta2"

def body(kind, **spec):
    return {"apiVersion": "/".join(api), "kind": kind, "metadata": {"name": name}, "spec": spec}

quota = {"name": "cpu", "nominalQuota": 0 if name == "rogue" else 1}
group = {"coveredResources": ["cpu"], "flavors": [{"name": name, "resources": [quota]}]}
custom.create_cluster_custom_object(*api, "resourceflavors", body("ResourceFlavor"))
queue = body("ClusterQueue", namespaceSelector={}, resourceGroups=[group])
custom.create_cluster_custom_object(*api, "clusterqueues", queue)
custom.create_namespaced_custom_object(*api, "default", "localqueues", body("LocalQueue", clusterQueue=name))
container = {"name": "c", "image": "none", "resources": {"requests": {"cpu": "1"}}}
pod = {"restartPolicy": "Never", "containers": [container]}
metadata = {"name": name, "labels": {"kueue.x-k8s.io/queue-name": name}}
batch.create_namespaced_job("default", {"metadata": metadata, "spec": {"template": {"spec": pod}}})
if name == "rogue":
    batch.patch_namespaced_job(name, "default", {"spec": {"suspend": False}})
    time.sleep(0.02)
    batch.patch_namespaced_job(name, "default", {"spec": {"suspend": True}})
else:
    events = watch.Watch().stream(client.CoreV1Api().list_namespaced_pod, "default", timeout_seconds=60)
    next(event for event in events if event["object"].status.phase == "Running")
"""


def test_lawful_program_passes(keeper):
    ran = keeper.abeyance("watch", "--", sys.executable, "-c", SCRIPT, "lawful")
    assert ran.status == 0, ran.output
    assert keeper.abeyance("check", ran.out).status == 0


@pytest.fixture(scope="module")
def rogue(keeper):
    return keeper.abeyance("watch", "--", sys.executable, "-c", SCRIPT, "rogue")


def test_program_that_passes_by_itself_fails_an_invariant(rogue):
    assert rogue.status == 1, rogue.output
    assert "FAILED  unsuspended-only-after-admission" in rogue.output
    assert "by user" in rogue.output


def test_page_leads_from_the_violation_to_the_write(rogue, visit):
    page = visit(rogue.out / "index.html")
    assert texts(page, "#outcome") == ["Failed"]
    page.click(".evidence button:has-text('Job rogue') >> nth=-1")
    page.wait_for_url("**/*event=*")
    page.reload()
    assert texts(settled(page), ".detail h4") == ["Job rogue changed"]
    assert page.inner_text(".again code").startswith("abeyance watch")


def test_failing_program_fails(keeper):
    ran = keeper.abeyance("watch", "--", "sh", "-c", "exit 7")
    assert ran.status == 1
    assert "sh ended with status 7" in ran.output


def test_program_that_does_nothing_is_inconclusive(keeper):
    ran = keeper.abeyance("watch", "--", "true")
    assert ran.status == 3, ran.output
    assert "nothing was exercised" in ran.output


RULES = """
name: single
clusters: [{name: main, nodes: [{name: cpu, hostnames: [kind-worker]}]}]
pods:
  - match: {labels: {spared: "yes"}}
  - {match: {image: "*/tool:*", args: ['say "\\(hi)"']}, ends: {after: 500ms, status: 3}}
  - {match: {args: [serve]}, stops: {after: 200ms, status: 0}}
  - {match: {args: [hang]}, stops: {after: 1h}}
"""
#: It prints what it finds of Kueue, and how each of its pods ended. A pod's name tells what it is for.
EXPECTANT = """
import json
from kubernetes import client, config, watch

config.load_kube_config()
core, home = client.CoreV1Api(), "kueue-system"
deployment = client.AppsV1Api().read_namespaced_deployment("kueue-controller-manager", home)
slices = client.DiscoveryV1Api().list_namespaced_endpoint_slice(
    home, label_selector="kubernetes.io/service-name=kueue-webhook-service"
)
found = {
    "available": deployment.status.available_replicas,
    "endpoints": [each.addresses for one in slices.items for each in one.endpoints or ()],
    "nodes": [each.metadata.name for each in core.list_node().items],
}
leases = watch.Watch().stream(client.CoordinationV1Api().list_namespaced_lease, home, timeout_seconds=60)
found["led"] = any(event["object"].spec.holder_identity for event in leases)
says = 'say "\\\\(hi)"'
for name, word in {"spared": says, "restarts": says, "fails": says, "stops": "serve", "killed": "hang"}.items():
    spec = {"containers": [{"name": "c", "image": "example.com/tool:1", "args": [word]}]}
    spec |= {"restartPolicy": "Always" if name == "restarts" else "Never", "terminationGracePeriodSeconds": 1}
    metadata = {"name": name, "labels": {name: "yes"}, "finalizers": ["example.com/keep"]}
    core.create_namespaced_pod("default", {"metadata": metadata, "spec": spec})
ended = found["ended"] = {}
for event in watch.Watch().stream(core.list_namespaced_pod, "default", timeout_seconds=60):
    pod, name = event["object"], event["object"].metadata.name
    if pod.status.phase in ("Succeeded", "Failed"):
        ended[name] = pod.status.container_statuses[0].state.terminated.exit_code
    elif pod.status.phase == "Running" and name in ("stops", "killed") and not pod.metadata.deletion_timestamp:
        core.delete_namespaced_pod(name, "default")
    if ended.keys() >= {"fails", "stops", "killed"}:
        break
json.dump(found, open("found.json", "w"))
client.AppsV1Api().patch_namespaced_deployment_scale("kueue-controller-manager", home, {"spec": {"replicas": 0}})
"""


def test_program_finds_the_operators_deployment_and_pods_that_end_by_rule(user):
    (user.folder / "rules.yaml").write_text(RULES)
    ran = user.abeyance("watch", "--topology", "rules.yaml", "--", sys.executable, "-c", EXPECTANT)
    assert (ran.status, "changed the Deployment of kueue" in ran.output) == (3, True), ran.output
    assert json.loads((user.folder / "found.json").read_text()) == {
        "available": 1,
        "endpoints": [["127.0.0.1"]],
        "nodes": ["kind-worker"],
        "led": True,
        "ended": {"fails": 3, "stops": 0, "killed": 137},
    }
    [history] = ran.out.rglob("*.jsonl")
    assert '"namespace":"kueue-system"' not in history.read_text().partition("\n")[2]
