"""What cannot be meant in a set of queues. It is pure, and takes time in line with their number."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from abeyance.history import Obj, condition, dig
from abeyance.systems.kueue.invariants.jobs import NAME_LABEL
from abeyance.systems.kueue.invariants.model.matching import labels_of, rules_of, satisfies
from abeyance.systems.kueue.invariants.quotas import parent
from abeyance.systems.kueue.kinds.queues import node_labels
from abeyance.systems.kueue.saved.notices import lone_cohorts, over_capacity, unreclaimable
from abeyance.systems.kueue.saved.objects import Field, Finding, Item, Saved
from abeyance.systems.kueue.saved.shapes import GROUP
from abeyance.systems.kueue.saved.supply import Supply
from abeyance.systems.kueue.saved.words import nearest, plural, some

_BUILT_IN = ("default", "kube-system", "kube-public", "kube-node-lease")
#: Behind such a check, the nodes come later or are in another cluster.
_BRINGS_NODES = (f"{GROUP}/provisioning-request", f"{GROUP}/multikueue")
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
#: Kubelet sets these, so a description of nodes may well leave them out.
_ON_EVERY_NODE = ("kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch")
#: What an object's Active condition says when it names one of these that does not exist.
_NOT_FOUND = {
    "ClusterQueue": "ClusterQueueDoesNotExist",
    "ResourceFlavor": "FlavorNotFound",
    "AdmissionCheck": "AdmissionCheckNotFound",
    "Topology": "TopologyNotFound",
}


@dataclass
class Review:
    mistakes: list[Finding] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)
    #: What could not be judged, because the input lacks something.
    lacks: list[str] = field(default_factory=list)
    #: The kind that each of those sentences is about.
    lacking: list[str] = field(default_factory=list)


def review(saved: Saved, *, running: bool = False) -> Review:
    """With `running` the objects are a cluster's, and their status tells what is missing from what was not saved."""
    return _Reviewer(saved, running).review()


def flavors_named(holder: Item) -> Iterator[tuple[Field, str]]:
    for index, group in enumerate(dig(holder.object, "spec", "resourceGroups", default=())):
        for number, flavor in enumerate(group["flavors"]):
            yield ("spec", "resourceGroups", index, "flavors", number, "name"), flavor["name"]


def checks_named(queue: Item) -> Iterator[tuple[Field, Obj]]:
    path = ("spec", "admissionChecksStrategy", "admissionChecks")
    for index, rule in enumerate(dig(queue.object, *path, default=())):
        old = dig(queue.written, "spec", "admissionChecks", index) == rule["name"]
        yield ("spec", "admissionChecks", index) if old else (*path, index, "name"), rule


class _Reviewer:
    def __init__(self, saved: Saved, running: bool) -> None:
        self._saved, self._running, self._found = saved, running, Review()
        self._supply = Supply(saved.all("Node"))
        #: By kind, the names that are needed and were not saved.
        self._unsaved: dict[str, list[str]] = defaultdict(list)
        self._nearest: dict[tuple[str, str], str] = {}

    def review(self) -> Review:
        saved, found = self._saved, self._found
        for item, path, kind, name in self._references():
            self._refers(item, path, kind, name)
        for queue in saved.all("ClusterQueue"):
            found.mistakes += _checks_on_other_flavors(queue)
        for local in saved.all("LocalQueue"):
            found.mistakes += self._excluded(local)
        found.mistakes += self._cycles()
        elastic = self._elastic_flavors()
        for flavor in saved.all("ResourceFlavor") if saved.has("Node") else ():
            (found.notices if flavor.name in elastic else found.mistakes).extend(self._without_nodes(flavor, elastic))
        found.notices += [*over_capacity(saved, self._supply, elastic), *unreclaimable(saved), *lone_cohorts(saved)]
        for kind, names in self._unsaved.items():
            what = f"the {kind if len(set(names)) == 1 else plural(kind)} {some(names)}"
            found.lacks.append(f"{what}, so what depends on that is not judged")
            found.lacking.append(kind)
        if saved.all("ResourceFlavor") and not saved.has("Node"):
            found.lacks.append("Nodes, so flavors and quotas are not compared with any")
            found.lacking.append("Node")
        return found

    def _references(self) -> Iterator[tuple[Item, Field, str, str]]:
        for item in self._saved.items:
            spec = dig(item.object, "spec", default={})
            match item.kind:
                case "LocalQueue":
                    yield item, ("spec", "clusterQueue"), "ClusterQueue", spec.get("clusterQueue") or ""
                case "ClusterQueue" | "Cohort":
                    yield from ((item, path, "ResourceFlavor", name) for path, name in flavors_named(item))
                    checks = checks_named(item) if item.kind == "ClusterQueue" else ()
                    yield from ((item, path, "AdmissionCheck", rule["name"]) for path, rule in checks)
                case "ResourceFlavor" if spec.get("topologyName"):
                    yield item, ("spec", "topologyName"), "Topology", spec["topologyName"]
                case "AdmissionCheck" if dig(spec, "parameters", "apiGroup") == GROUP:
                    yield item, ("spec", "parameters", "name"), spec["parameters"]["kind"], spec["parameters"]["name"]
                case "MultiKueueConfig":
                    for index, name in enumerate(spec.get("clusters") or ()):
                        yield item, ("spec", "clusters", index), "MultiKueueCluster", name

    def _refers(self, item: Item, path: Field, kind: str, name: str) -> None:
        if self._saved.get(kind, name):
            return
        active = condition(item.object, "Active") if self._running else None
        confirmed = not name or (active and active.get("reason") == _NOT_FOUND.get(kind, ""))
        # Kueue calls nothing active that names what does not exist, so that was left out of the dump.
        left_out = active and active["status"] == "True" and kind not in self._saved.listed
        if not confirmed and (left_out or not self._saved.has(kind)):
            self._unsaved[kind].append(name)
        else:
            self._found.mistakes.append(self._dangling(item, path, kind, name))

    def _dangling(self, item: Item, path: Field, kind: str, name: str) -> Finding:
        if (kind, name) not in self._nearest:
            self._nearest[kind, name] = nearest(name, (each.name for each in self._saved.all(kind)))
        near = self._nearest[kind, name]
        cause = f"names {kind} {name}, which does not exist" if name else f"names no {kind}"
        fix = f"did you mean {near}?" if near else f"create it, or name another {kind}" if name else "name one"
        return Finding("reference", item, path, f"{item.subject} {cause}", fix, near)

    def _excluded(self, local: Item) -> Iterator[Finding]:
        saved, name = self._saved, local.namespace
        namespace = saved.get("Namespace", name)
        if not namespace and saved.has("Namespace") and not (self._running or local.stored or name in _BUILT_IN):
            yield self._dangling(local, ("metadata", "namespace"), "Namespace", name)
            return
        if not (queue := saved.get("ClusterQueue", dig(local.object, "spec", "clusterQueue", default=""))):
            return
        start = f"{local.subject} feeds {queue.subject}, which"
        if (selector := dig(queue.object, "spec", "namespaceSelector")) is None:
            cause = f"{start} has no namespaceSelector and so takes jobs from no namespace"
            yield Finding("namespace", queue, ("spec",), cause, "set namespaceSelector: {} to take them from all")
            return
        labels = {**(labels_of(namespace.object) if namespace else {}), NAME_LABEL: name}
        for rule in (each for each in rules_of(selector) if each["operator"] in _OPERATORS):
            key, values = rule["key"], rule.get("values") or []
            if not namespace and key != NAME_LABEL:
                self._unsaved["Namespace"].append(name)
            elif not satisfies(labels, rule):
                has = f"has {key}={labels[key]}" if key in labels else f"has no label {key}"
                cause = f"{start} selects namespaces with {_shown(rule)}, and the namespace {name} {has}"
                near = (nearest(labels.get(key, ""), values) or values[0]) if _wants(rule) else ""
                relabel = f"label the namespace {key}={near}, or " if near and key != NAME_LABEL else ""
                fix = f"{relabel}change the namespaceSelector of {queue.subject}"
                fix += f" ({place})" if (place := queue.place("spec", "namespaceSelector")) else ""
                yield Finding("namespace", local, ("spec", "clusterQueue"), cause, fix, near)
                return

    def _cycles(self) -> Iterator[Finding]:
        seen: dict[str, str] = {}
        for start in self._saved.all("Cohort"):
            cohort = None if start.name in seen else start
            while cohort and cohort.name not in seen:
                seen[cohort.name] = start.name
                cohort = self._saved.get("Cohort", parent(cohort.change))
            if cohort and seen[cohort.name] == start.name:
                cause = f"{cohort.subject} is its own ancestor, so no queue under it admits anything"
                yield Finding("cycle", cohort, ("spec", "parentName"), cause, "give it another parent, or none")

    def _elastic_flavors(self) -> set[str]:
        names = set()
        for queue in self._saved.all("ClusterQueue"):
            for _, rule in checks_named(queue):
                check = self._saved.get("AdmissionCheck", rule["name"])
                if not check or dig(check.object, "spec", "controllerName") in _BRINGS_NODES:
                    names |= set(rule.get("onFlavors") or (name for _, name in flavors_named(queue)))
        return names

    def _without_nodes(self, flavor: Item, elastic: set[str]) -> Iterator[Finding]:
        known = self._supply.labelled
        labels = {
            key: value for key, value in node_labels(flavor.change).items() if key in known or key not in _ON_EVERY_NODE
        }
        start = f"{flavor.subject} matches no node"
        start += " until an admission check provides one" if flavor.name in elastic else ""
        if nodes := self._supply.matching(labels):
            yield from self._outside_topology(flavor, nodes, start)
            return
        if elsewhere := [node for node, selector in self._on_unsaved_nodes if labels.items() <= selector.items()]:
            self._unsaved["Node"] += elsewhere
            return
        for key, value in labels.items():
            if value not in known.get(key, ()):
                near = nearest(value, known[key]) if key in known else nearest(key, known, cutoff=0.8)
                others = f"nodes have {some(sorted(known[key]))}" if key in known else "no node has that key"
                right = f"{key}={near}" if key in known else f"{near}={value}"
                fix = f"did you mean {right}?" if near else f"label its nodes, or correct it ({others})"
                cause = f"{start}: none has {key}={value}"
                yield Finding("flavor-nodes", flavor, ("spec", "nodeLabels", key), cause, fix, near)
                return
        if labels:
            cause = f"{start}: none has all of {', '.join(f'{key}={value}' for key, value in labels.items())}"
            yield Finding("flavor-nodes", flavor, ("spec", "nodeLabels"), cause, "label its nodes, or ask for fewer")

    @cached_property
    def _on_unsaved_nodes(self) -> list[tuple[str, Obj]]:
        """The node and the selector of each pod that runs on a node which was left out."""
        pods = (each.object for each in self._saved.all("Pod") if dig(each.object, "status", "phase") == "Running")
        placed = ((dig(each, "spec", "nodeName"), dig(each, "spec", "nodeSelector", default={})) for each in pods)
        return [each for each in placed if each[0] and not self._saved.get("Node", each[0])]

    def _outside_topology(self, flavor: Item, nodes: list[Item], start: str) -> Iterator[Finding]:
        if not (topology := self._saved.get("Topology", dig(flavor.object, "spec", "topologyName", default=""))):
            return
        levels = [each["nodeLabel"] for each in topology.object["spec"]["levels"]]
        needed = set(levels) - set(_ON_EVERY_NODE)
        if not any(needed <= labels_of(each.object).keys() for each in nodes):
            keys = labels_of(nodes[0].object).keys()
            index, level = next(each for each in enumerate(levels) if each[1] in needed - keys)
            near = nearest(level, keys - set(levels), cutoff=0.8)
            cause = f"{start}: none of its nodes has every level of {topology.subject}; {nodes[0].name} lacks {level}"
            fix = f"did you mean {near}?" if near else "label its nodes, or remove the level"
            yield Finding("flavor-nodes", topology, ("spec", "levels", index, "nodeLabel"), cause, fix, near)


def _checks_on_other_flavors(queue: Item) -> Iterator[Finding]:
    own = [name for _, name in flavors_named(queue)]
    for path, rule in checks_named(queue):
        for index, name in enumerate(rule.get("onFlavors") or ()):
            if own and name not in own:
                near = nearest(name, own)
                cause = f"{queue.subject} has no flavor {name}, on which it would run AdmissionCheck {rule['name']}"
                fix = f"did you mean {near}?" if near else "name one of its own flavors"
                yield Finding("reference", queue, (*path[:-1], "onFlavors", index), cause, fix, near)


def _wants(rule: Obj) -> bool:
    return bool(rule["operator"] == "In" and rule.get("values"))


def _shown(rule: Obj) -> str:
    """As kubectl writes a selector."""
    key, values = rule["key"], ",".join(rule.get("values") or ())
    if rule["operator"] in ("Exists", "DoesNotExist"):
        return f"the label {key}" if rule["operator"] == "Exists" else f"no label {key}"
    return f"{key}={values}" if _wants(rule) and "," not in values else f"{key} {rule['operator'].lower()} ({values})"
