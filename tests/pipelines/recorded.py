"""Histories of real runs, and ways to falsify them."""

import copy
import json
from functools import cache

from abeyance import paths
from abeyance.history import Change, History, read
from abeyance.judge import judge

HISTORIES = paths.FIXTURES / "histories" / "kfp"


@cache
def _original(case):
    history = read(HISTORIES / f"2.17.0-{case}.jsonl")
    return history.header, list(history.records)


class Recorded:
    """A copy of one, to edit."""

    def __init__(self, case):
        self.header, records = _original(case)
        self.records = [_copy(each) for each in records]

    def changes(self, kind, named=""):
        """`named` is part of the name of a pod's node, such as `train(0).executor`."""
        found = [each for each in self.records if isinstance(each, Change) and each.kind == kind]
        return [each for each in found if not named or named in _node_name(each)]

    def last_workflow(self):
        return self.changes("Workflow")[-1].object

    def replace_in(self, kind, old, new):
        """Within the JSON of each version, where a parameter's own JSON is escaped."""
        texts = [(each, json.dumps(each.object)) for each in self.changes(kind)]
        assert any(old in text for _, text in texts)
        for each, text in texts:
            each.object = json.loads(text.replace(old, new))

    def drop(self, records):
        assert records
        self.records = [each for each in self.records if not any(each is gone for gone in records)]

    def judge(self):
        return judge(History(self.header, self.records), defects=())


def _node_name(pod):
    return pod.object["metadata"].get("annotations", {}).get("workflows.argoproj.io/node-name", "")


def _copy(record):
    if isinstance(record, Change):
        return Change(record.t, record.cluster, record.op, json.loads(json.dumps(record.object)), record.by)
    return copy.deepcopy(record)
