"""Log lines and Events beside a failure, and the words around one."""

import json

import pytest

from abeyance import has_status, job
from abeyance.errors import InputError
from abeyance.history import ClusterInfo, ComponentInfo, Header, Violation, read
from abeyance.judge import Judgement, judge
from abeyance.judge.defects import Defect, Signature
from abeyance.reporting import explain, resemblance
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import find_runs, judge_file
from abeyance.scenario.findings import Broken

SECRET = "s3cr3t-Value-91"


@pytest.fixture
def work(cluster):
    wanted = job()
    wanted["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "KEY", "value": SECRET}]
    return cluster.create(wanted)


@pytest.fixture
def failed(session, cluster, work):
    lines = [
        {"level": "error", "msg": f"cannot use {SECRET} \x1b[2J<img src=x>", "job": f"{work.namespace}/job-1"},
        {"msg": "another tenant's", "job": "elsewhere/job-1"},
        {"msg": "its queue", "queue": cluster.unique("queue")},
    ]
    session.operators["main", "stand-in"].log = lambda: "\n".join(map(json.dumps, lines))
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e", "namespace": work.namespace}}
    event |= {"type": "Warning", "reason": "Stuck", "message": f"no {SECRET}", "count": 2}
    cluster.kube.create(event | {"involvedObject": {"kind": "Job", "name": "job-1", "uid": work.uid}})
    with pytest.raises(Broken):
        cluster.eventually(has_status(work, active=1), within=0.05)
    return session.conclude()


def test_they_stand_beside_the_evidence_with_credentials_hidden(session, failed):
    text, saved = explain(failed), session.recording.path.read_text()
    assert "  event: Job job-1: Warning Stuck: no [hidden" in text
    assert "  log: stand-in: cannot use [hidden" in text
    assert not any(each in text for each in ("\x1b", "its queue"))
    assert "its queue" in saved
    assert not any(each in saved for each in (SECRET, "another tenant"))
    assert explain(judge(read(session.recording.path))) == text


def test_page_has_them_all_as_text(session, failed, visit, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    session.recording.path.rename(folder / "history.jsonl")
    page = visit(write_page(find_runs([folder]), folder))
    page.get_by_text("Log of stand-in (2)").click()
    assert "<img src=x>" in page.get_by_role("region", name="Log of stand-in").inner_text()
    page.get_by_label("Filter: Log of stand-in").fill("its queue")
    assert page.locator(".remarks[open] pre span").count() == 1
    assert page.get_by_text("Kubernetes Events (1)").is_visible()


def test_none_are_read_for_a_scenario_that_passes(session, cluster, work):
    cluster.eventually(has_status(work, active=0))
    listed, cluster.kube.list = [], lambda ref: listed.append(ref.kind)
    assert (session.conclude().verdict, listed) == ("passed", [])


def test_violation_names_the_defect_that_it_resembles(monkeypatch):
    signatures = [Signature(check="c", matches="late")]
    defect = Defect(id="K1", title="t", upstream="u", component="x", versions="==1.0.0", signatures=signatures)
    monkeypatch.setattr(resemblance, "known_defects", lambda: [defect])

    def said(version, summary):
        header = Header("watch", {"main": ClusterInfo(components={"x": ComponentInfo(version)})})
        return resemblance.resemblances(Judgement([Violation(0, "c", "claim", summary)]), header)

    assert "resembles the known defect K1" in said("v1.0.0", "it was late")[0]
    assert said("v1.1.0", "it was late") == said("v1.0.0", "it was early") == []


def test_empty_input_is_called_empty(tmp_path):
    (file := tmp_path / "saved.yaml").write_text("\n")
    with pytest.raises(InputError, match=r"saved\.yaml: the file is empty$"):
        judge_file(file)
