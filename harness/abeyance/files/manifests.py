"""Kubernetes manifests as people save them, each with the file and line that it came from."""

import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from abeyance.errors import InputError
from abeyance.files.documents import parse_with_nodes
from abeyance.files.reading import read_pasted

SUFFIXES = (".yaml", ".yml", ".json")

#: What the API server writes into an object's metadata.
_SERVERS = (
    *("uid", "resourceVersion", "generation", "selfLink", "managedFields"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")


@dataclass(frozen=True, eq=False)
class Manifest:
    """One object as it was written. It has an apiVersion, a kind and metadata."""

    object: dict[str, Any]
    origin: str
    #: None for one that was never text.
    node: Node | None = field(default=None, repr=False)

    def place(self, *path: str | int) -> str:
        """FILE:LINE of the object, or of as much of a field's path as it has."""
        return _place(self.origin, self.node, *path)

    def creatable(self) -> dict[str, Any]:
        """A copy without its status, and without what the cluster that it was saved from had added."""
        obj = copy.deepcopy(self.object)
        obj.pop("status", None)
        metadata = obj["metadata"]
        saved = "uid" in metadata or "resourceVersion" in metadata
        for key in (*_SERVERS, *(("finalizers", "ownerReferences") if saved else ())):
            metadata.pop(key, None)
        for key in ("labels", "annotations"):
            if metadata.get(key, {}) is None:
                del metadata[key]
        metadata.get("annotations", {}).pop(_LAST_APPLIED, None)
        if saved and (obj["apiVersion"], obj["kind"]) == ("batch/v1", "Job"):
            _forget_job_uid(obj)
        return obj


def read_manifests(path: Path) -> list[Manifest]:
    """Those in a file, or in the YAML and JSON files under a folder, in the order of their paths."""
    files = manifest_files(path) if path.is_dir() else [path]
    return [each for file in files for each in parse_manifests(read_pasted(file), str(file))]


def manifest_files(folder: Path) -> list[Path]:
    """Hidden files and folders are left out."""
    found = (each for each in folder.rglob("*") if each.suffix.lower() in SUFFIXES and not each.is_dir())
    return sorted(each for each in found if not any(part[0] == "." for part in each.relative_to(folder).parts))


def parse_manifests(text: str, origin: str) -> list[Manifest]:
    """YAML documents or JSON values, with Lists opened. Raises InputError for one that is no Kubernetes object."""
    documents = parse_with_nodes(_as_documents(text), origin, as_kubectl=True)
    return [each for document, node in documents for each in manifests_in(document, origin, node)]


def manifests_in(document: object, origin: str, node: Node | None = None) -> Iterator[Manifest]:
    """The object, or the items of a list or a List. Raises InputError."""
    if isinstance(document, list):
        for index, item in enumerate(document):
            yield from manifests_in(item, origin, _child(node, index)[1])
        return
    if not isinstance(document, dict):
        raise InputError(f"{_place(origin, node)}: not a Kubernetes object, which has an apiVersion and a kind")
    kind = document.get("kind")
    if isinstance(kind, str) and kind.endswith("List") and "items" in document:
        # The API server leaves both out of the items of, say, a JobList.
        implied = {"apiVersion": document.get("apiVersion"), "kind": kind[:-4]} if kind != "List" else {}
        if not isinstance(items := document["items"] or [], list):
            raise InputError(f"{_place(origin, node, 'items')}: items must be a list")
        items = [implied | each if isinstance(each, dict) else each for each in items]
        yield from manifests_in(items, origin, _child(node, "items")[1])
    else:
        manifest = Manifest(document | {"metadata": document.get("metadata") or {}}, origin, node)
        _check(manifest)
        yield manifest


def _check(manifest: Manifest) -> None:
    obj = manifest.object
    for key in ("apiVersion", "kind"):
        if not (obj.get(key) and isinstance(obj[key], str)):
            raise InputError(f"{manifest.place(key)}: not a Kubernetes object: it has no {key}")
    if not isinstance(metadata := obj["metadata"], dict):
        raise InputError(f"{manifest.place('metadata')}: metadata must be a mapping")
    for key in ("name", "generateName", "namespace"):
        if not isinstance(metadata.get(key), str | None):
            raise InputError(f"{manifest.place('metadata', key)}: metadata.{key} must be text; put it in quotes")
    for key in ("labels", "annotations"):
        if not isinstance(metadata.get(key), dict | None):
            raise InputError(f"{manifest.place('metadata', key)}: metadata.{key} must be a mapping")


def _as_documents(text: str) -> str:
    """JSON values that follow one another, as jq prints them, become YAML documents on the same lines."""
    decoder, pieces, rest = json.JSONDecoder(), list[str](), text
    while (value := rest.lstrip()).startswith(("{", "[")):
        try:
            _, end = decoder.raw_decode(value)
        except (ValueError, RecursionError):
            return text
        gap = "\n" * rest[: len(rest) - len(value)].count("\n")
        pieces.append(f"{gap or (chr(10) if pieces else '')}--- {value[:end]}")
        rest = value[end:]
    return text if rest.strip() else "".join(pieces)


def _child(node: Node | None, step: str | int) -> tuple[Node | None, Node | None]:
    """Where a field begins, and its value."""
    if isinstance(node, MappingNode):
        return next(((key, value) for key, value in reversed(node.value) if key.value == step), (None, None))
    if isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
        return node.value[step], node.value[step]
    return None, None


def _place(origin: str, node: Node | None, *path: str | int) -> str:
    start = node
    for step in path:
        begins, node = _child(node, step)
        start = begins or start
    return f"{origin}:{start.start_mark.line + 1}" if start else origin


def _forget_job_uid(job: dict[str, Any]) -> None:
    """The API server selects a Job's pods by its UID, and refuses another's."""
    spec = job.get("spec")
    if isinstance(spec, dict) and not spec.get("manualSelector"):
        spec.pop("selector", None)
        for metadata in (job["metadata"], (spec.get("template") or {}).get("metadata") or {}):
            for label in _JOB_UID_LABELS:
                (metadata.get("labels") or {}).pop(label, None)
