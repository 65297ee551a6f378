"""The queues suite on the real Kueue: examples/platform through its gate, and queues that are hard to ask."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from running import User

from abeyance import paths

pytestmark = pytest.mark.live

HERE = Path(__file__).parent
REFUSED = """---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: spare
spec:
  namespaceSelector: {}
  queueingStrategy: Fifo
"""


def table(results):
    """By row and column."""
    return {(each["row"], each["column"]): each for result in results for each in result["cells"]}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    """A pull request that moves two GPUs, misspells a label, and adds a queue that Kueue refuses."""
    someone = User(tmp_path_factory.mktemp("platform"))
    base, change = (shutil.copytree(paths.DATA / "examples/platform", someone.folder / each) for each in "ab")
    edit(change / "queues/teams/speech.yaml", "nominalQuota: 6}", "nominalQuota: 4}")
    edit(change / "queues/teams/ranking.yaml", "nominalQuota: 2,", "nominalQuota: 4,")
    edit(change / "queues/flavors.yaml", "pool: general", "pool: generel")
    with (change / "queues/teams/speech.yaml").open("a") as file:
        file.write(REFUSED)
    someone.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{someone.env['PATH']}"
    return someone.execute([change / "ci/gate.sh", base], change / "results/change", change)


def test_example_passes(gated):
    report = json.loads((gated.out.parent / "base/conformance.json").read_text())
    assert report["answer"]["totals"] == "5 passed; LocalQueues: 2 passed", gated.output
    cells = table(report["scenarios"])
    assert "l4 nvidia.com/gpu=4" in cells["ranking/jobs", "at most, with borrowing"]["lines"]
    assert cells["speech/jobs", "gets lent quota back"]["lines"] == ["general: yes", "l4: yes"]


def test_gate_fails_on_each_new_mistake_at_its_line(gated):
    assert gated.status == 1, gated.output
    found = {each["check"]: each["summary"] for result in gated.results.values() for each in result["violations"]}
    assert found.keys() == {"refused", "flavor-nodes"}, gated.output
    assert found["flavor-nodes"].startswith("queues/flavors.yaml:7: ResourceFlavor general matches no node")
    assert found["refused"].startswith("queues/teams/speech.yaml:45: ClusterQueue spare is refused")
    assert "did you mean example.com/pool=general?" in gated.output


def test_gate_says_who_gains_and_loses(gated):
    for text in (gated.output, (gated.out / "summary.md").read_text()):
        assert "ranking/jobs gains nvidia.com/gpu of l4 as nominal quota: 2 -> 4" in text
        assert "speech/jobs loses nvidia.com/gpu of l4 as nominal quota: 6 -> 4; nodes for its pods of general" in text


@pytest.fixture(scope="module")
def thorny(keeper):
    """On the machine of someone who keeps a cluster."""
    probe = shutil.copy(HERE / "probes/misled_queues.py", keeper.folder)
    return keeper.abeyance("run", "queues", probe, "-n1", "--queues", HERE.parent / "queues/thorny")


def test_thorny_queues_give_no_false_finding(thorny):
    results = [each for name, each in thorny.results.items() if name != "test_misled_about_limits"]
    assert [each["verdict"] for each in results] == ["passed"] * 5, thorny.output
    lines = {key: each["lines"] for key, each in table(results).items()}
    assert lines["default/training", "nominal quota"][0] == "racked example.com/gpu=16"
    assert table(results)["default/training", "nominal quota"]["verdict"] == "not run"  # Its count of pods.
    assert lines["default/counted", "at most, with borrowing"] == ["spot cpu=1", "spot pods=3"]
    assert lines["physics/b", "at most, with borrowing"] == ["reserved cpu=7", "spot cpu=2"]
    assert lines["default/serving", "pods land"] == ["reserved: yes", "spot: yes"]
    assert lines["default/serving", "gets lent quota back"] == ["reserved: not at risk", "spot: from lower priorities"]
    assert lines["default/retired", "nominal quota"] == ["stopped"]


def test_queue_that_gets_too_much_or_too_little_fails(thorny):
    text = thorny.results["test_misled_about_limits"]["text"]
    assert "ClusterQueue training gets more than its limit of example.com/gpu=15" in text
    assert "ClusterQueue physics does not get cpu=2001m; Kueue says" in text


def test_kept_cluster_is_left_alone(thorny):
    assert "starting main on local" in thorny.output
