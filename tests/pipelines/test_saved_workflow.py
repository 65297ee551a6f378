"""`abeyance check` on a saved Workflow. Those in saved/ are real runs', cut down to the fields that are read."""

import base64
import gzip
import io
import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from abeyance.errors import InputError
from abeyance.judge import Verdict
from abeyance.reporting.runs import judge_file

from .recorded import Recorded

SAVED = Path(__file__).with_name("saved")


@pytest.fixture
def workflow():
    return Recorded("gpu-gone-cache-on").last_workflow()


def as_yaml(obj):
    YAML(typ="safe").dump(obj, text := io.StringIO())
    return text.getvalue()


def account(path):
    _, judgement = judge_file(path)
    assert judgement.verdict is Verdict.PASSED
    return [re.sub(r"\s+", " ", line.strip()) for line in judgement.account[1:]]


def compressed(workflow):
    nodes = json.dumps(workflow["status"].pop("nodes")).encode()
    workflow["status"]["compressedNodes"] = base64.b64encode(gzip.compress(nodes)).decode()
    return json.dumps(workflow).encode()


def without_retries(workflow):
    """As releases before 2.17 have it."""
    nodes = workflow["status"]["nodes"]
    plain = {key: node | {"name": node["name"].replace("(0)", "")} for key, node in nodes.items()}
    workflow["status"]["nodes"] = {key: node for key, node in plain.items() if node["type"] != "Retry"}
    return json.dumps(workflow).encode()


FORMS = {
    "json": lambda each: json.dumps(each, indent=4).encode(),
    "yaml": lambda each: as_yaml(each).encode(),
    "list": lambda each: as_yaml({"apiVersion": "v1", "kind": "List", "items": [each]}).encode(),
    "powershell": lambda each: as_yaml(each).replace("\n", "\r\n").encode("utf-16"),
    "pasted": lambda each: f"```yaml\n{as_yaml(each)}```\n".encode(),
    "compressed": compressed,
    "without retries": without_retries,
}


@pytest.mark.parametrize("form", FORMS)
def test_cache_hits_are_told_however_it_was_saved(tmp_path, workflow, form):
    (tmp_path / "run.txt").write_bytes(FORMS[form](workflow))

    assert account(tmp_path / "run.txt") == [
        "prepare served from cache, filled by an earlier run: no executor ran",
        "train served from cache, filled by an earlier run: no executor ran, so it never needed its 1 nvidia.com/gpu",
    ]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("loop", ["for-loop-2/0/echo executed", "for-loop-2/1/echo executed", "after executed"]),
        ("branches", ["condition-1/heads executed", "condition-2/tails skipped by a condition"]),
        ("exit-handler", ["exit-handler-1/breaks failed: main", "exit-handler-1/follows not started", "tidy executed"]),
        ("waiting", ["work waiting for quota: couldn't assign flavors"]),
    ],
)
def test_each_task_is_accounted_for(name, lines):
    assert [told[: len(line)] for told, line in zip(account(SAVED / f"{name}.json"), lines, strict=True)] == lines


def test_command_gives_the_schedulers_reason_as_text(user):
    text = json.dumps(Recorded("gpu-gone-cache-off").last_workflow()).replace("nodes are available", r"\u001b[2J")
    (user.folder / "run.json").write_text(text)

    ran = user.abeyance("check", "run.json")

    assert ran.status == 0
    assert r"train    unschedulable: 0/4 \x1b[2J: 1 Insufficient nvidia.com/gpu" in ran.output


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Name: a\nAPI Version:  argoproj.io/v1alpha1\nKind: Workflow\n", "`kubectl describe` cuts values short"),
        ("kind: Pod\nmetadata: {name: a}\n", "nor a Workflow"),
        ("", "the file is empty"),
        ("kind: Workflow\nmetadata: {name: a}\n", "no run of a KFP v2 pipeline"),
        ("kind: Workflow\nmetadata: {name: a, labels: {pipeline/runid: r}}\n", "no run of a KFP v2 pipeline"),
        ('{"kind": "Workflow", "metadata": {', "not valid YAML"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "run.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"run\.yaml.*{cause}"):
        judge_file(tmp_path / "run.yaml")
