"""`abeyance watch` judges what another program does."""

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
