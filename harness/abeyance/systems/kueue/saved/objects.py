"""Objects that someone saved, each with the place where it stands."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from abeyance.errors import InputError
from abeyance.files import parse_yaml
from abeyance.files.manifests import Manifest
from abeyance.history import Change, Obj, dig
from abeyance.recorder import MARKER_NAME
from abeyance.systems.kueue.install.configuration import FILE, flag_gates, in_v1beta2, merged
from abeyance.systems.kueue.saved.shapes import CONFIGURATION, GROUP, SHAPES, misshapen
from abeyance.systems.kueue.saved.versions import VERSIONS, current

#: The cluster of every saved object's `Change`.
CLUSTER = "saved"
MANAGER = "kueue-controller-manager"

#: The keys and indexes that lead to a field.
Field = tuple[str | int, ...]

#: The group of each kind that is known by its name alone. Volcano, for one, has a Job of its own.
_GROUPS = (
    dict.fromkeys(("Namespace", "Node", "Pod", "LimitRange", "ConfigMap"), "")
    | {"Job": "batch", "Deployment": "apps", "RuntimeClass": "node.k8s.io", "Lease": "coordination.k8s.io"}
    | {"PriorityClass": "scheduling.k8s.io"}
)
_CLUSTER_WIDE = frozenset(
    {"ClusterQueue", "Cohort", "ResourceFlavor", "AdmissionCheck", "Topology", "WorkloadPriorityClass"}
    | {"ProvisioningRequestConfig", "MultiKueueConfig", "MultiKueueCluster"}
    | {"Namespace", "Node", "RuntimeClass", "PriorityClass"}
)
_GROUPS |= {kind: GROUP for kind in (*_CLUSTER_WIDE, "Workload", "LocalQueue") if kind not in _GROUPS}
_NEVER = "1970-01-01T00:00:00Z"


class Item:
    """One object. Raises InputError if a field that is read has not the shape that it should."""

    def __init__(self, written: Obj, place: Callable[..., str], source: str = "") -> None:
        #: As it was saved.
        self.written = written
        #: Gives its file and line, or those of the field with these keys. It is empty for one from a live cluster.
        self.place = place
        #: The file that it was in.
        self.source = source
        group, _, version = str(written["apiVersion"]).rpartition("/")
        kind = written["kind"]
        self.kind: str = kind if _GROUPS.get(kind, group) == group else f"{kind}.{group}"
        if group == GROUP and version not in VERSIONS:
            raise InputError(f"{self.place('apiVersion')}: {kind} is {version}; save it as {' or '.join(VERSIONS)}")
        for field, cause in misshapen(written, SHAPES.get(self.kind, SHAPES[""])):
            raise InputError(f"{self.place(*field)}: {kind}: {'.'.join(map(str, field))} {cause}")
        metadata = {key: value for key, value in dig(written, "metadata", default={}).items() if value is not None}
        self.name: str = metadata.get("name") or f"{metadata.get('generateName', '')}({self.place()})"
        self.namespace: str = "" if self.kind in _CLUSTER_WIDE else metadata.get("namespace") or "default"
        #: Whether an API server has stored it, so that its status means something.
        self.stored = "uid" in metadata or bool(dig(written, "status", "conditions"))
        revision = str(metadata.get("resourceVersion", ""))
        metadata = {"uid": self.subject, "creationTimestamp": _NEVER, **metadata, "name": self.name}
        metadata |= {"namespace": self.namespace, "resourceVersion": revision if revision.isdecimal() else "0"}
        #: As the model reads it.
        self.object: Obj = current(written | {"kind": self.kind, "metadata": metadata})
        self.change = Change(0, CLUSTER, "found", self.object)

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"

    def manifest(self) -> Obj:
        """Without what an API server has added, so that another will take it."""
        obj = Manifest(self.written, self.source).creatable()
        obj["metadata"].pop("namespace", None)  # kustomize gives one even to cluster-wide kinds.
        obj["metadata"] |= {"namespace": self.namespace} if self.namespace else {}
        return obj


@dataclass(frozen=True)
class Finding:
    """Something about one field of one object."""

    rule: str
    item: Item
    path: Field
    cause: str
    fix: str
    #: The right name that is nearest to the wrong one, if any is near.
    nearest: str = ""

    @property
    def place(self) -> str:
        return self.item.place(*self.path)

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}; {self.fix}".removeprefix(": ")


class Saved:
    """Objects by kind and name. Raises InputError if one is defined twice, in different ways."""

    def __init__(self, items: Iterable[Item], *, ignored: Iterable[object] = (), listed: Iterable[str] = ()) -> None:
        """`listed` are the kinds of which every object is known to be here, even if that is none."""
        #: The files that held no Kubernetes objects.
        self.ignored, self.listed = list(ignored), frozenset(listed)
        self._kinds: dict[str, dict[tuple[str, str], Item]] = defaultdict(dict)
        for item in items:
            named, key = self._kinds[item.kind], (item.namespace, item.name)
            # A run's markers are unusable on purpose, and nobody's mistake. They still show that their kind was saved.
            if MARKER_NAME not in key:
                named[key] = _either(named[key], item) if key in named else item

    @cached_property
    def items(self) -> list[Item]:
        return [item for named in self._kinds.values() for item in named.values()]

    def all(self, kind: str) -> list[Item]:
        return list(self._kinds.get(kind, {}).values())

    def get(self, kind: str, name: str, namespace: str = "") -> Item | None:
        return self._kinds.get(kind, {}).get((namespace, name))

    def has(self, kind: str) -> bool:
        """Whether the kind was saved, so that an object which is not here does not exist."""
        return kind in self._kinds or kind in self.listed

    def with_nodes(self, nodes: Iterable[Obj], origin: str) -> "Saved":
        """With these in place of its own Nodes."""
        others = (each for each in self.items if each.kind != "Node")
        new = (Item(each, lambda *_: origin) for each in nodes)
        return Saved([*others, *new], ignored=self.ignored, listed={*self.listed, "Node"})

    @cached_property
    def config(self) -> Obj | None:
        """Kueue's Configuration, if it or its ConfigMap is here. Other operators name their file the same."""
        for item in self.items:
            text = dig(item.object, "data", FILE) if item.kind == "ConfigMap" else None
            inside = isinstance(text, str) and f"config.{GROUP}/" in text
            origin = f"{item.place('data', FILE)}: {FILE} of {item.subject}" if inside else ""
            config: Obj = dig(parse_yaml(str(text), origin, as_kubectl=True), 0) if inside else item.written
            if dig(config, "kind") == "Configuration" and str(config.get("apiVersion")).startswith(f"config.{GROUP}/"):
                for field, cause in misshapen(config, CONFIGURATION):
                    raise InputError(f"{origin or item.place(*field)}: {'.'.join(map(str, field))} {cause}")
                gates = self._gates()
                return merged(in_v1beta2(config), {"featureGates": gates} if gates else {})
        return None

    def _gates(self) -> dict[str, bool]:
        """Helm sets them by a flag of Kueue's Deployment."""
        for each in (each for each in self.all("Deployment") if each.name.endswith(MANAGER)):
            container = dig(each.object, "spec", "template", "spec", "containers", 0, default={})
            return flag_gates(container, each.place() or each.subject)
        return {}


def _either(first: Item, second: Item) -> Item:
    """Dumps overlap, and then the later version counts."""
    if first.change.rv and second.change.rv and first.change.rv != second.change.rv:
        return max(first, second, key=lambda each: each.change.rv)
    ours = _GROUPS.get(first.kind) == GROUP
    if first.kind == "Namespace":  # Each team's file may declare the namespace, and only one of them its labels.
        labels = [dig(each.object, "metadata", "labels", default={}) for each in (first, second)]
        if labels[0].items() <= labels[1].items():
            return second
        differ = not labels[1].items() <= labels[0].items()
    else:
        differ = ours and (first.object.get("spec") or {}) != (second.object.get("spec") or {})
    if differ:
        raise InputError(
            f"{second.place()}: {second.subject} is defined in another way at {first.place()}; "
            "give the objects of one cluster, such as one overlay"
        )
    return first
