"""Applying a user's own manifests to one scenario."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Protocol, TypeAlias

from abeyance.backends import Need
from abeyance.errors import InputError, NotRun
from abeyance.files.manifests import Manifest, manifests_in, parse_manifests, read_manifests
from abeyance.history import Obj, dig, is_true, owner_uids
from abeyance.judge.job_kind import job_kinds
from abeyance.kube import ApiError, Ref
from abeyance.kube.transport import tolerating
from abeyance.scenario.applied import Applied, AppliedHandle, Original
from abeyance.scenario.handle import Handle
from abeyance.scenario.names import Mention, Names, mentions, unique
from abeyance.scenario.timeline import Timeline
from abeyance.waiting import poll

Source: TypeAlias = "str | os.PathLike[str] | Obj | Manifest | Iterable[Source]"

#: How the API server names the field that it objects to.
_FIELD = re.compile(r"(?:unknown field \"|is invalid: \[?|struct field \w*\.)([\w.\[\]]+)")


class Mistake(ApiError, InputError):
    """The API server itself turned down what a file says, so no operator is to blame."""


class Creator(Protocol):
    def create(self, obj: Obj) -> Handle: ...

    def add_namespace(self, name: str = "", *, labels: dict[str, str] | None = None) -> str: ...


class Applier:
    def __init__(self, cluster: Timeline, creator: Creator) -> None:
        self._cluster, self._creator = cluster, creator
        self._names = Names(cluster.kube, cluster.session.tag)
        self.applied = Applied()
        #: What was last sent for each.
        self._sent: dict[Original, Obj] = {}
        self._mentions: dict[Original, list[tuple[Manifest, Mention]]] = {}

    def apply(self, *sources: Source) -> Applied:
        manifests = list(_read(sources))
        # What a saved object owned is made again by its controller.
        saved = {each.object["metadata"].get("uid") for each in manifests}
        wanted: dict[Original, Manifest] = {}
        for manifest in (each for each in manifests if not saved.intersection(owner_uids(each.object))):
            original = self._original(manifest, len(self._sent) + len(wanted) + 1)
            if (first := wanted.setdefault(original, manifest)) is not manifest:
                raise InputError(f"{manifest.place()}: {original.kind} {original.path} is also at {first.place()}")
        self._names.own |= {(each.kind, each.name) for each in wanted if not each.namespace}
        applied = Applied()
        for original in _in_order(wanted):
            with _blaming(wanted[original]):
                applied.handles[original] = self.applied.handles[original] = self._one(original, wanted[original])
        return applied

    def dangling(self) -> list[str]:
        """A sentence for each reference in a file to something that was never applied."""
        said = []
        for original, found in self._mentions.items():
            for manifest, mention in found:
                reference, name, path = mention
                if manifest.node is None or reference.implicit or reference.shared or reference.to == "Namespace":
                    continue
                if name not in (known := [each for kind, each in self._names.own if kind == reference.to]):
                    advice = "".join(f"; did you mean {each!r}?" for each in get_close_matches(name, known, n=1))
                    what = f"{original.kind} {original.path} names {reference.to} {name!r}"
                    said.append(f"{manifest.place(*path)}: {what}, which was not applied{advice}")
        return said

    def _original(self, manifest: Manifest, number: int) -> Original:
        """Also turns down, before anything is made, what cannot be one scenario's own."""
        obj, lease = manifest.object, self._cluster.session.lease
        kind, metadata = obj["kind"], obj["metadata"]
        try:
            namespaced = self._cluster.kube.namespaced(Ref.of(obj))
        except ApiError as error:
            if error.code != 404:
                raise
            raise InputError(f"{manifest.place('kind')}: the cluster has no {kind} in {obj['apiVersion']}") from None
        if kind == "Node" and (Need.CONTAINERS in lease.backend.offers or lease.backend.borrowed):
            raise NotRun(f"{manifest.place()}: a Node cannot be applied where nodes are real")
        if kind == "CustomResourceDefinition":
            raise InputError(f"{manifest.place()}: a {kind} cannot be one scenario's own; an Operator installs it")
        if kind == "PriorityClass" and obj.get("globalDefault") and (lease.backend.borrowed or not lease.alone):
            cause = "a global default would reach other people's pods; it needs @alone, on a cluster of Abeyance's own"
            raise InputError(f"{manifest.place('globalDefault')}: {cause}")
        name = metadata.get("name") or f"{metadata.get('generateName') or f'{kind.lower()}-applied-'}{number}"
        return Original(kind, (metadata.get("namespace") or "default") if namespaced else "", name)

    def _one(self, original: Original, manifest: Manifest) -> Handle:
        obj, tag = manifest.creatable(), self._cluster.session.tag
        metadata = obj["metadata"]
        self._mentions[original] = [(manifest, each) for each in mentions(obj)]
        if original.kind == "Node":
            self._names.own |= {("Node", each.name) for each in mentions(obj)}
            status = manifest.object.get("status") or {}
            obj["status"] = {key: status[key] for key in ("capacity", "allocatable") if key in status}
            metadata.setdefault("labels", {}).setdefault("kubernetes.io/hostname", original.name)
        self._names.follow(original.kind, obj)
        metadata.pop("namespace", None)
        if original.kind == "Namespace":
            # Its annotations, such as a node selector or a range of user IDs, belong to the cluster that it came from.
            labels = metadata.get("labels", {})
            obj = {"metadata": {"labels": labels}}
            ref = Ref("v1", "Namespace", self._namespace(original.name, labels))
        else:
            metadata["name"] = original.name if original.namespace else unique(tag, original.name)
            metadata |= {"namespace": self._namespace(original.namespace)} if original.namespace else {}
            ref = Ref.of(obj)
        before, self._sent[original] = self._sent.get(original), obj
        if (before or original.kind == "Namespace") and (live := self._live(ref)):
            Handle(self._cluster, live).patch(_with_removals(before or {}, obj))
        else:
            live = self._creator.create(obj).first.object
            if original.kind == "Node":
                poll(f"{ref} to be ready", lambda: _usable(self._cluster.kube.get(ref)))
        return AppliedHandle(self._cluster, live, self._names)

    def _namespace(self, name: str, labels: dict[str, str] | None = None) -> str:
        full = self._names.namespace(name)
        if full != self._cluster.namespace and not self._live(Ref("v1", "Namespace", full)):
            self._creator.add_namespace(full, labels=labels)
        return full

    def _live(self, ref: Ref) -> Obj | None:
        with tolerating(404):
            return self._cluster.kube.get(ref)
        return None


def _read(source: Source) -> Iterator[Manifest]:
    if isinstance(source, Manifest):
        yield source
    elif isinstance(source, dict):
        yield from manifests_in(source, "the manifest")
    elif isinstance(source, str | os.PathLike):
        is_text = isinstance(source, str) and ("\n" in source or source.startswith("{"))
        origin = "the text" if is_text else os.fspath(source)
        if not (found := parse_manifests(str(source), origin) if is_text else read_manifests(Path(origin))):
            raise InputError(f"{origin}: no manifest in it")
        yield from found
    else:
        for each in source:
            yield from _read(each)


def _in_order(wanted: dict[Original, Manifest]) -> list[Original]:
    """Each after what it names, and what runs pods last. They otherwise keep their order."""
    ordered: list[Original] = []
    seen: set[Original] = set()

    def add(original: Original) -> None:
        if original in wanted and original not in seen:
            seen.add(original)
            for mention in mentions(wanted[original].object):
                add(Original(mention.reference.to, "", mention.name))
            ordered.append(original)

    def rank(original: Original) -> tuple[bool, ...]:
        runs = original.kind in job_kinds() or _has_pods(wanted[original].object)
        return original.kind != "Namespace", original.kind != "Node", bool(original.namespace), runs

    for each in sorted(wanted, key=rank):
        add(each)
    return ordered


def _has_pods(part: object) -> bool:
    if isinstance(part, dict):
        return "containers" in part or any(map(_has_pods, part.values()))
    return isinstance(part, list) and any(map(_has_pods, part))


def _with_removals(before: Obj, now: Obj) -> Obj:
    """The merge patch that also removes the fields that were sent before, and are now left out."""
    patch = dict.fromkeys(before) | now
    for key, value in now.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            patch[key] = _with_removals(before[key], value)
    return patch


def _usable(node: Obj) -> bool:
    taints = [each["key"] for each in dig(node, "spec", "taints", default=())]
    return is_true(node, "Ready") and "node.kubernetes.io/not-ready" not in taints


@contextmanager
def _blaming(manifest: Manifest) -> Iterator[None]:
    """A refusal names the file, and the line of the field that it is about."""
    try:
        yield
    except ApiError as error:
        if manifest.node is None or not error.refusal:
            raise
        field = _FIELD.search(error.message)
        path = [int(each) if each.isdigit() else each for each in re.findall(r"\w+", field[1] if field else "")]
        blamed = ApiError if "admission webhook" in error.message else Mistake
        raise blamed(error.code, error.message, manifest.place(*path)) from None
