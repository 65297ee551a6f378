"""The three recorded cases pass, and each invariant fails on one of them once it is falsified."""

import json
from dataclasses import replace

import pytest

from abeyance import registry
from abeyance.history import Note
from abeyance.judge import Invariant, Verdict
from abeyance.reporting import explain

from .recorded import Recorded

GPU = "nvidia.com/gpu"
TRAIN = "train(0).executor"


@pytest.mark.parametrize(
    ("case", "train"),
    [
        ("gpu-present", "executed"),
        ("gpu-gone-cache-on", "served from cache, filled by FIRST: no executor ran, so it never needed its 1 " + GPU),
        ("gpu-gone-cache-off", "unschedulable: 0/4 nodes are available: 1 Insufficient " + GPU),
    ],
)
def test_recorded_case_passes_with_its_account(case, train):
    history = Recorded(case)

    judgement = history.judge()

    assert (judgement.verdict, judgement.notices) == (Verdict.PASSED, [])
    assert judgement.account[-1].startswith("  train    " + train.replace("FIRST", history.changes("Workflow")[0].name))


def readings(history):
    return [each for each in history.records if isinstance(each, Note) and each.what == "seen"]


def executor_is_skipped_without_a_cache_hit():
    history = Recorded("gpu-gone-cache-on")
    for node in history.last_workflow()["status"]["nodes"].values():
        node.pop("outputs", None)
    final = history.last_workflow()
    history.drop([each for each in history.changes("Workflow")[:-1] if each.uid == final["metadata"]["uid"]])
    return history


def task_is_left_out():
    history = Recorded("gpu-present")
    history.drop(history.changes("Pod", ".train"))
    for change in history.changes("Workflow"):
        nodes = change.object.get("status", {}).get("nodes", {})
        for key in [key for key, node in nodes.items() if ".train" in node["name"]]:
            del nodes[key]
    return history


def executor_has_no_pod():
    history = Recorded("gpu-present")
    history.drop(history.changes("Pod", TRAIN))
    return history


def task_with_caching_off_is_cached():
    history = Recorded("gpu-gone-cache-on")
    history.replace_in("Workflow", r"\"enableCache\":true", r"\"enableCache\":false")
    return history


def run_with_caching_off_is_cached():
    history = Recorded("gpu-gone-cache-on")
    for note in (each for each in history.records if isinstance(each, Note) and "caching" in each.data):
        note.data["caching"] = False
    return history


def gpu_limit_is_lost():
    history = Recorded("gpu-present")
    history.replace_in("Pod", f'"{GPU}": "1"', '"ephemeral-storage": "1"')
    return history


def cpu_request_differs():
    history = Recorded("gpu-present")
    history.replace_in("Workflow", r"\"resourceCpuRequest\":\"100m\"", r"\"resourceCpuRequest\":\"0.2\"")
    return history


def device_is_handed_out_unasked():
    history = Recorded("gpu-present")
    for container in history.changes("Pod", "prepare(0).executor")[0].object["spec"]["containers"]:
        container["resources"]["limits"] = {GPU: "1"}
    return history


def node_has_no_gpu():
    history = Recorded("gpu-present")
    history.replace_in("Node", f'"{GPU}": "1"', f'"{GPU}": "0"')
    return history


def dependency_is_still_running():
    history = Recorded("gpu-present")
    versions = history.changes("Pod", "prepare(0).executor")
    ended = [each for each in versions if '"exitCode": 0' in json.dumps(each.object["status"].get("containerStatuses"))]
    start = history.changes("Pod", "train-driver")[0]
    history.drop(ended)
    at = next(index for index, each in enumerate(history.records) if each is start) + 1
    ended[-1].rv = start.rv + 1
    history.records.insert(at, ended[-1])
    return history


def stored_state_is_stale():
    history = Recorded("gpu-present")
    readings(history)[-1].data["state"] = "RUNNING"
    return history


def state_runs_ahead():
    history = Recorded("gpu-gone-cache-off")
    readings(history)[-1].data["state"] = "SUCCEEDED"
    return history


def state_stays_behind(seconds=60):
    history = Recorded("gpu-gone-cache-off")
    last = readings(history)[-1]
    running = next(
        each.t
        for each in history.changes("Workflow")
        if each.object["metadata"]["labels"]["pipeline/runid"] == last.data["run"]
        and each.object.get("status", {}).get("phase") == "Running"
    )
    history.drop([last])
    history.records.insert(-1, replace(last, t=running + seconds, data=last.data | {"state": "PENDING"}))
    return history


BROKEN = [
    (executor_is_skipped_without_a_cache_hit, "succeeded-run-accounts-for-each-task", "task train: not started"),
    (task_is_left_out, "succeeded-run-accounts-for-each-task", "task train: not started"),
    (executor_has_no_pod, "succeeded-run-accounts-for-each-task", "task train: no pod of it exited with 0"),
    (task_with_caching_off_is_cached, "caching-off-is-never-cached", "off for task train"),
    (run_with_caching_off_is_cached, "caching-off-is-never-cached", "off for the run"),
    (gpu_limit_is_lost, "executor-has-its-tasks-resources", f"limits: asked for 1 {GPU}, has none"),
    (cpu_request_differs, "executor-has-its-tasks-resources", "requests: asked for 200m cpu, has 100m cpu"),
    (device_is_handed_out_unasked, "executor-has-its-tasks-resources", f"asked for none, has 1 {GPU}"),
    (node_has_no_gpu, "executor-runs-with-its-accelerator", f"has 0 {GPU}"),
    (dependency_is_still_running, "task-follows-its-dependencies", "started before prepare had ended"),
    (stored_state_is_stale, "run-state-agrees-with-workflow", "final state stored"),
    (state_runs_ahead, "run-state-agrees-with-workflow", "state=SUCCEEDED"),
    (state_stays_behind, "run-state-agrees-with-workflow", "state=PENDING"),
]


@pytest.mark.parametrize(("falsified", "check", "text"), BROKEN, ids=lambda each: getattr(each, "__name__", ""))
def test_falsified_history_breaks_just_that_invariant(falsified, check, text):
    judgement = falsified().judge()

    assert {each.check for each in judgement.violations} == {check}
    assert text in explain(judgement)
    assert "  train    " in explain(judgement)


def test_each_invariant_is_broken_somewhere():
    assert {each.id for each in registry.of(Invariant).values() if each.component == "kfp"} == {
        check for _, check, _ in BROKEN
    }


def test_state_may_lag_for_a_while():
    assert state_stays_behind(10).judge().verdict is Verdict.PASSED


def test_entry_made_without_a_gpu_is_a_notice():
    history = Recorded("gpu-gone-cache-on")
    first = history.changes("Workflow")[0].uid
    history.drop(history.changes("Pod"))
    for change in (each for each in history.changes("Workflow") if each.uid == first):
        change.op = "changed"
        change.object = json.loads(json.dumps(change.object).replace(r"\"accelerator\"", r"\"unknown\""))

    judgement = history.judge()

    assert judgement.verdict is Verdict.PASSED
    assert "served from a cache entry made without one" in judgement.notices[0]


def test_run_with_other_code_is_not_named_as_the_source():
    history = Recorded("gpu-gone-cache-on")
    first = history.changes("Workflow")[0].uid
    for change in (each for each in history.changes("Workflow") if each.uid == first):
        change.object = json.loads(json.dumps(change.object).replace("printf prepared", "printf otherwise"))

    assert [each.count("filled by an earlier run") for each in history.judge().account[-2:]] == [1, 1]
