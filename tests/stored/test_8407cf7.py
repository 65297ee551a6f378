"""What users stored with 8407cf7 opens as it did then.

The files in 8407cf7/ are frozen, and each expectation is what that release gave for them. Never renew either.
"""

import lzma
import shutil
from collections import Counter
from pathlib import Path

import pytest

from abeyance.backends.topology import Topology
from abeyance.cli.matrix import read_cells
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import find_runs, judge_file
from abeyance.settings import Settings

STORED = Path(__file__).with_name("8407cf7")


@pytest.mark.parametrize(
    ("file", "records", "verdict", "excused", "subjects"),
    [
        ("kueue.jsonl", 28, "passed", set(), {"suspended-starts-no-pod": 1, "pods-carry-flavor": 1}),
        ("multikueue.jsonl", 43, "passed", set(), {"reservation-within-quota": 2, "no-pod-on-manager": 1}),
        ("views.jsonl", 20, "passed", set(), {}),
        ("kfp.jsonl.xz", 127, "passed", set(), {"caching-off-is-never-cached": 4, "task-follows-its-dependencies": 2}),
        (
            "trustyai.jsonl",
            9,
            "known defect",
            {("T1", "never"), ("T1", "suspended-starts-no-pod")},
            {"evaluation-state-agrees-with-pod": 1},
        ),
    ],
)
def test_history_is_read_whole_and_keeps_its_verdict(tmp_path, file, records, verdict, excused, subjects):
    path = STORED / "histories" / file
    if path.suffix == ".xz":  # Only to keep the repository small.
        path, content = tmp_path / path.stem, lzma.decompress(path.read_bytes())
        path.write_bytes(content)

    history, judgement = judge_file(path)

    assert sum(1 for _ in history.records) == records
    assert judgement.verdict == verdict
    assert {(defect.id, violation.check) for defect, violation in judgement.excused} == excused
    assert subjects.items() <= judgement.judged.items()


def test_run_keeps_its_results_and_gets_a_page(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")

    (run,) = find_runs([folder])

    assert (run.backend, run.date, run.complete) == ("local", "2026-12-26T12:08:44+00:00", True)
    assert run.command.startswith("abeyance run views --use kueue=v0.17.8 ")
    assert Counter(each.verdict for each in run.results) == {"passed": 33, "known defect": 7}
    assert {defect for each in run.results for defect in each.defects} == {
        *("kueue-12106", "kueue-14434", "kueuectl-no-queue", "kueueviz-default-origin"),
        *("kueueviz-last-workload", "kueueviz-stale-cohorts", "kueueviz-workload-status"),
    }
    assert run.answer.status == 0
    assert "test_local_queue_socket_lists_only_its_own_workloads" in write_page([run], folder).read_text()


def test_settings(monkeypatch):
    monkeypatch.chdir(STORED)

    assert Settings.load({}).model_dump(exclude_defaults=True) == {
        "backend": "kind",
        "use": {"kueue": "v0.17.0", "kubernetes": "1.30", "trustyai.image": "quay.io/example/operator:pr-1"},
        "topology": Path("topology.yaml"),
        "strict": True,
        "pack_releases": True,
        "context": {"main": "staging"},
    }


def test_matrix():
    assert [each.name for each in read_cells(STORED / "matrix.yaml", Settings())] == [
        "kueue_core_kueue-v0.17.0_1.33.4_local",
        "kueue_core_kueue-v0.17.8_1.33.4_local",
        "upgrade_core_kueue-v0.17.0-to-kueue-v0.17.8_1.33.4_local",
        "kueue_core_kueue-v0.17.0_1.34.3_local",
        "kueue_core_kueue-v0.17.8_1.34.3_local",
        "upgrade_core_kueue-v0.17.0-to-kueue-v0.17.8_1.34.3_local",
    ]


def test_topology():
    gpu = {
        "name": "gpu",
        "resources": {"nvidia.com/gpu": "4"},
        "labels": {"abeyance.dev/accelerator": "gpu"},
        "taints": ["nvidia.com/gpu=present:NoSchedule"],
    }

    assert Topology.read(STORED / "topology.yaml").model_dump(exclude_defaults=True) == {
        "name": "multikueue",
        "clusters": [
            {"name": "manager", "role": "manager", "nodes": [{"name": "cpu"}]},
            {"name": "worker-1", "role": "worker", "nodes": [{"name": "cpu"}]},
            {"name": "worker-2", "role": "worker", "nodes": [{"name": "cpu"}, gpu]},
        ],
    }
