"""A session stores no credential, and its conditions still see them."""

import base64
import gzip
import re

from invariants.story import Story

from abeyance import Invariant, dig, registry, satisfies
from abeyance.history import End, History, write
from abeyance.kube import ApiError
from abeyance.recorder.redactor import Redactor
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import find_runs

SECRET = "s3cr3t-w0rd"
POD = {"apiVersion": "v1", "kind": "Pod", "spec": {"mode": SECRET, "containers": [{"args": [SECRET]}]}}


def test_history_and_verdict_hold_no_credential(session, cluster):
    pod = cluster.create(POD)
    cluster.eventually(satisfies(pod, "has it", lambda obj: obj["spec"]["mode"] == SECRET))
    pod.patch({"metadata": {"annotations": {"example.com/note": f"{SECRET}-2"}}})
    session.report(ApiError(422, f'Invalid value: "{SECRET}"', "PATCH"))
    assert SECRET not in session.recording.path.read_text()
    (violation,) = session.conclude().violations
    assert "Invalid value" in violation.summary
    assert SECRET not in violation.summary + session.recording.path.read_text()


def test_name_that_is_shown_stays_in_messages_although_a_secret_holds_it():
    hiding = Redactor()
    hiding.show(["worker-1"])
    hiding.object({"kind": "Secret", "stringData": {"kubeconfig": f'{{"name": "worker-1", "token": "{SECRET}"}}'}})
    shown = hiding.text(f"ab-1-worker-1 refused {SECRET}")
    assert shown.startswith("ab-1-worker-1 refused [hidden:")


def test_page_of_an_older_history_holds_none(tmp_path):
    good = Story()
    good.create("Pod", "leaky", POD["spec"])
    write(History(good.header, [*good.records, End(good.t)]), tmp_path / "old.jsonl")
    page = write_page(find_runs([tmp_path]), tmp_path).read_text()
    packed = gzip.decompress(base64.b64decode(re.search(r'"packed":"([^"]+)', page)[1])).decode()
    assert "leaky" in packed
    assert SECRET not in packed + page


def test_extension_that_reads_a_hidden_value_is_not_passed(begin, monkeypatch):
    class Mine(Invariant):
        id, claim, component, watches = "mine", "no pod has that mode", "", frozenset({"Pod"})

        def step(self, change, before):
            if dig(change.object, "spec", "mode") == SECRET:
                yield self.violation("it has:", change.line("the mode"))

    monkeypatch.setitem(registry.of(Invariant), "mine", Mine)
    session = begin()
    cluster = session.clusters["main"]
    cluster.eventually(satisfies(cluster.create(POD), "is there", bool))
    assert "`readable`" in session.conclude().doubts[0]
