"""What is hidden in stored objects and text, and that verdicts do not depend on it."""

import base64
import gzip
import json

import pytest

from abeyance import paths
from abeyance.environments.component import redactor
from abeyance.history import History, read
from abeyance.judge import judge
from abeyance.recorder.echoes import clean_logs
from abeyance.settings import Settings

SECRET = "s3cr3t-w0rd"
JWT = f"eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzM2NyM3QifQ.{SECRET}"
CONTAINERS = [
    {"env": [{"name": "INNOCENT", "value": SECRET}]},
    {"env": [{"name": "CONFIG", "value": json.dumps({"name": SECRET})}]},
    {"command": ["sh", "-c", f"login {SECRET} && train"]},
    {"args": ["-p", SECRET]},
    {"livenessProbe": {"httpGet": {"path": f"/?t={SECRET}", "httpHeaders": [{"name": "X", "value": SECRET}]}}},
    {"lifecycle": {"preStop": {"exec": {"command": [SECRET]}}}},
]
PODS = [
    *({"spec": {"containers": [each]}} for each in CONTAINERS),
    {"metadata": {"annotations": {"example.com/note": SECRET}}},
    {"metadata": {"annotations": {"name": SECRET}}},
    {"metadata": {"annotations": {"provreq.kueue.x-k8s.io/login": SECRET}}},
    {"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": SECRET}}},
    {"spec": {"volumes": [{"csi": {"volumeAttributes": {"login": SECRET}}}]}},
]
NODES = {"n": {"inputs": {"parameters": [{"name": "container", "value": json.dumps({"args": [SECRET]})}]}}}
PACKED = base64.b64encode(gzip.compress(json.dumps(NODES).encode())).decode()


def stored(obj):
    return json.dumps(redactor().object(obj))


@pytest.mark.parametrize("pod", PODS)
def test_value_in_a_pod_is_hidden_in_whatever_holds_the_pod(pod):
    for obj in (
        {"kind": "Pod", **pod},
        {"kind": "Job", "spec": {"template": pod}},
        {"kind": "Workload", "spec": {"podSets": [{"template": pod}]}},
        {"kind": "Unheard", "spec": {"groups": [{"pod": pod}]}, "status": {"stored": pod}},
    ):
        assert SECRET not in stored(obj)


@pytest.mark.parametrize(
    "obj",
    [
        {"kind": "Secret", "data": {"name": SECRET}, "stringData": {"type": SECRET}},
        {"kind": "LMEvalJob", "spec": {"modelArgs": [{"name": "x", "value": SECRET}], "systemInstruction": SECRET}},
        {"kind": "LMEvalJob", "status": {"results": json.dumps({"model_args": SECRET})}},
        {"kind": "Unheard", "spec": {"entrypoint": SECRET}, "status": {"login": SECRET}},
        {"kind": "ClusterQueue", "metadata": {"annotations": {"example.com/note": SECRET}}},
        {"kind": "Workflow", "status": {"nodes": NODES}},
        {"kind": "Pod", "status": {"message": f"rejected {JWT}"}},
        {"kind": "Pod", "status": {"message": f"cannot reach redis://:{SECRET}@cache"}},
        {"kind": "Pod", "spec": {"command": [f"login --as {SECRET}"]}, "status": {"message": f"no user {SECRET}."}},
    ],
)
def test_value_elsewhere_is_hidden(obj):
    assert SECRET not in stored(obj)


def test_compressed_nodes_are_opened_and_hidden():
    nodes = redactor().object({"kind": "Workflow", "status": {"compressedNodes": PACKED}})["status"]["nodes"]
    assert json.loads(nodes["n"]["inputs"]["parameters"][0]["value"])["args"][0].startswith("[hidden:")


def test_what_is_read_stays():
    pod = {
        "kind": "Pod",
        "metadata": {"name": "job-1-abcde", "labels": {"a": "b"}, "annotations": {"kueue.x-k8s.io/workload": "w"}},
        "spec": {
            "tolerations": [{"key": "nvidia.com/gpu", "value": "present"}],
            "containers": [
                {"image": "i:1", "resources": {"limits": {"cpu": "2"}}, "env": [{"name": "A", "value": ""}]}
            ],
        },
        "status": {"phase": "Pending", "message": "job-1-abcde has insufficient quota"},
    }
    hiding = redactor()
    hiding.object({"kind": "Pod", "spec": {"args": ["job-1-abcde", "insufficient", "quota"]}})
    assert hiding.object(pod) == pod


def test_equal_values_are_equal_under_one_key_only():
    pod = {"kind": "Pod", "spec": {"args": [SECRET, SECRET, "another"]}}
    first, again, other = (redactor(key=key).object(pod)["spec"]["args"] for key in (b"1", b"1", b"2"))
    assert first == again
    assert first[0] == first[1] != first[2]
    assert first[0] != other[0]


def test_patches_and_commands_are_hidden(tmp_path):
    hiding = redactor()
    assert hiding.patch({"spec": {"suspend": True}}, "Job") == {"spec": {"suspend": True}}
    for path in ("/spec/containers/0/env/0/value", "/spec/containers/0/args/-", "/metadata/annotations/a~1name"):
        assert SECRET not in str(hiding.patch([{"op": "add", "path": path, "value": SECRET}], "Pod"))
    shown = hiding.command(["./test.sh", "-f", str(tmp_path), f"--login={SECRET}", SECRET])
    assert shown[:3] == ["./test.sh", "-f", str(tmp_path)]
    assert shown[3] == f"--login={shown[4]}"
    assert SECRET not in shown[4]
    assert SECRET not in Settings(use={"kueue.manifests": f"https://{SECRET}@example.com/m.yaml"}).command("run")


def test_logs_lose_what_any_process_has_hidden(tmp_path):
    redactor(clusters=tmp_path).object({"kind": "Pod", "spec": {"args": [f'a "quoted"\n{SECRET}']}})
    (log := tmp_path / "operator.log").write_text(f"invalid value: {json.dumps(f'x{chr(10)}{SECRET}')}: immutable\n")
    clean_logs(tmp_path, tmp_path)
    assert log.read_text() == 'invalid value: "x\\n[hidden]": immutable\n'


@pytest.mark.parametrize("path", sorted(paths.FIXTURES.glob("histories/*/*.jsonl")), ids=lambda path: path.stem)
def test_hiding_changes_no_verdict(path):
    history = read(path)
    assert judge(History(history.header, list(map(redactor().record, history.records)))) == judge(history)
