"""A Workflow that someone saved with kubectl, as a history of one moment."""

import json
import re
from pathlib import Path
from typing import Any

from abeyance.environments.component import redactor
from abeyance.errors import InputError
from abeyance.files import load_json, parse_yaml, read_head, read_lines, read_pasted
from abeyance.history import Change, ClusterInfo, ComponentInfo, End, Header, History, Obj, dig
from abeyance.systems.kfp.kinds.workflow import RUN_ID, is_run

_CLUSTER = "saved"
_REMEDY = "save it with `kubectl get workflow NAME -o yaml`"
_HEAD = 4096
_KUBERNETES = re.compile(r"apiVersion|API Version|metadata")
_KIND = re.compile(r"""\bkind["']?\s*:\s*["']?Workflow\b""", re.IGNORECASE)


def holds_workflows(path: Path) -> bool:
    """Whether a file that nobody has named is worth `read_workflows`. One that is too damaged to tell is."""
    if not (_KUBERNETES.search(read_head(path, _HEAD)) and any(_KIND.search(line) for _, line in read_lines(path))):
        return False
    try:
        return any(each.get("kind") == "Workflow" for each in _objects(path))
    except InputError:
        return True


def read_workflows(path: Path) -> History:
    """The file may also hold their pods and Workloads, which tell of a wait for quota. Raises InputError."""
    objects = list(map(redactor().object, _objects(path)))
    workflows = [each for each in objects if each.get("kind") == "Workflow"]
    if not workflows:
        raise InputError(f"{path}: not an Abeyance history, nor a Workflow; {_REMEDY}")
    if not (runs := [each for each in workflows if is_run(each)]):
        raise InputError(f"{path}: no run of a KFP v2 pipeline, which has the label {RUN_ID} and a template named root")
    for each in runs:
        if dig(each, "status", "offloadNodeStatusVersion") and not dig(each, "status", "nodes"):
            raise InputError(f"{path}: Argo keeps this Workflow's nodes in its database; save `argo get NAME -o yaml`")
    runs.sort(key=lambda each: str(dig(each, "metadata", "creationTimestamp")))
    related = [each for each in objects if each.get("kind") in ("Pod", "Workload")]
    changes = []
    for number, each in enumerate([*related, *runs], 1):
        if not isinstance(dig(each, "metadata", "name"), str):
            raise InputError(f"{path}: a {each['kind']} has no name")
        each["metadata"] = {"uid": str(number), **each["metadata"], "resourceVersion": number}
        changes.append(Change(0, _CLUSTER, "found" if number <= len(related) else "changed", each))
    header = Header(path.name, {_CLUSTER: ClusterInfo(components={"kfp": ComponentInfo()})})
    return History(header, [*changes, End(0)])


def _objects(path: Path) -> list[Obj]:
    text = read_pasted(path)
    if re.search(r"^\s*API Version:\s+argoproj\.io", text, re.MULTILINE):
        raise InputError(f"{path}: `kubectl describe` cuts values short; {_REMEDY}")
    documents: list[Any]
    try:
        documents = [load_json(text)]
    except json.JSONDecodeError:
        documents = parse_yaml(text, path)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    listed = [dig(each, "items", default=each) for each in documents]
    found = [item for each in listed for item in (each if isinstance(each, list) else [each])]
    return [each for each in found if isinstance(each, dict)]
