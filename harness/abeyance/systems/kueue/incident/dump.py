"""One moment of a cluster, as the model reads it, and what that moment can show.

A dump is not atomic: each kind is listed by itself, and a controller may have been about to act. So a state is held
against Kueue only if it is settled: nothing that bears on it was written in the last GRACE seconds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property

from abeyance.history import Change, Obj, condition, dig, owner_uids
from abeyance.judge.quantity import format_quantity, parse_quantity
from abeyance.systems.kueue.invariants.jobs import NAME_LABEL, POD_GROUP, PREBUILT, mark
from abeyance.systems.kueue.invariants.model import State
from abeyance.systems.kueue.invariants.model.matching import rules_of
from abeyance.systems.kueue.invariants.model.state import epoch
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.saved import Finding, Item, Saved, review
from abeyance.systems.kueue.saved.objects import CLUSTER
from abeyance.systems.kueue.saved.shapes import GROUP
from abeyance.systems.kueue.saved.supply import Supply

#: Seconds. It covers the time that kubectl takes, and a restart of Kueue with its leader election.
GRACE = 120
#: The name of a Workload that stands for those which a ClusterQueue counts and the dump lacks.
UNSEEN = "(unseen)"

_DEFAULTS = {"kind": "Configuration"}


class Dump:
    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        self.review = review(saved, running=True)
        self.supply = Supply(saved.all("Node"))
        self.by_uid = {each.change.uid: each for each in saved.items}
        self._owned: dict[str, list[Item]] = defaultdict(list)
        for item in saved.items:
            for uid in owner_uids(item.object):
                self._owned[uid].append(item)
        self._mistakes: dict[str, list[Finding]] = defaultdict(list)
        for finding in self.review.mistakes:
            self._mistakes[finding.item.subject].append(finding)
        self._clocks = _clocks(saved.items)
        changes = (each.change for each in saved.items if not workload.mirrors_variant(each.object))
        self.state = State(saved.config or _DEFAULTS, changes, recorded=self._recorded)
        self.state.now = max(self._clocks.values(), default=None)
        #: The ClusterQueues whose namespaceSelector is taken to match, for want of Namespaces.
        self.opened = {each.name for each in saved.all("ClusterQueue") if self._open(each)}
        #: The ClusterQueues that count more Workloads than are here.
        self.partial = {each.name for each in saved.all("ClusterQueue") if self._fill(each)}

    @cached_property
    def whole(self) -> bool:
        """Whether it bears the marks of the full command, so that a kind with no object here has none."""
        saved = self.saved
        if saved.listed >= {"Workload", "LimitRange", "Namespace"}:
            return bool(saved.config)
        dated = all(map(is_dated, saved.all("ClusterQueue")))
        return bool(saved.config) and dated and all(map(saved.has, ("Namespace", "Lease", "Node", "ClusterQueue")))

    def has(self, kind: str) -> bool:
        if kind == "Workload" and not self.saved.has(kind):
            counts = ("pendingWorkloads", "reservingWorkloads")
            queues = self.saved.all("ClusterQueue")
            return self.whole and not any(dig(each.object, "status", key) for each in queues for key in counts)
        return self.saved.has(kind) or (self.whole and not self.saved.listed)

    def mistakes_in(self, *items: Item | None) -> list[Finding]:
        return [finding for each in items if each for finding in self._mistakes.get(each.subject, ())]

    def owners(self, item: Item) -> list[Item]:
        return [self.by_uid[uid] for uid in owner_uids(item.object) if uid in self.by_uid]

    def has_workload(self, uid: str) -> bool:
        return any(each.kind == "Workload" for each in self._owned.get(uid, ()))

    def workloads_of(self, job: Item) -> list[Item]:
        owned = [each for each in self._owned.get(job.change.uid, ()) if each.kind == "Workload"]
        named = self.saved.get("Workload", mark(job.change, PREBUILT) or mark(job.change, POD_GROUP), job.namespace)
        return owned or ([named] if named else [])

    def pods_under(self, uids: Iterable[str], wl: Item | None = None) -> list[Item]:
        """Those that descend from these objects, or that name the Workload."""
        found = dict.fromkeys(uids)
        queue = list(found)
        for uid in queue:
            for each in (each.change.uid for each in self._owned.get(uid, ())):
                if each not in found:
                    found[each] = None
                    queue.append(each)
        pods = [self.by_uid[uid] for uid in found if uid in self.by_uid and self.by_uid[uid].kind == "Pod"]
        return pods or (self._naming.get((wl.namespace, wl.name), []) if wl else [])

    def settled_for(self, *items: Item) -> int:
        """The seconds for which none of them shows a write, or 0 if that is less than GRACE."""
        now = min(self._clocks.get(each.source, 0) for each in items)
        stamps = [list(_stamps(each.object, conditions=True)) for each in items]
        quiet = int(now - max(max(each, default=now) for each in stamps))
        return quiet if quiet >= GRACE else 0

    def counts_agree(self, queue: Item) -> bool:
        """Whether the queue's status is of the same moment as the Workloads."""
        generation = dig(queue.object, "metadata", "generation")
        seen = dig(condition(queue.object, "Active"), "observedGeneration", default=generation) == generation
        counted = dig(queue.object, "status", "reservingWorkloads", default=0)
        return seen and queue.name not in self.partial and counted == len(self.state.holders[queue.name])

    @cached_property
    def _naming(self) -> dict[tuple[str, str], list[Item]]:
        pods = defaultdict(list)
        for pod in self.saved.all("Pod"):
            pods[pod.namespace, mark(pod.change, f"{GROUP}/workload")].append(pod)
        return pods

    def _recorded(self, kind: str) -> bool:
        """Most namespaces have no LimitRange. What is assumed here can explain a wait, and never raises an alarm."""
        return kind == "LimitRange" or self.saved.has(kind)

    def _open(self, queue: Item) -> bool:
        selector = dig(queue.object, "spec", "namespaceSelector", default={})
        by_name = [each for each in rules_of(selector) if each["key"] == NAME_LABEL]
        if self.saved.has("Namespace") or len(by_name) == len(rules_of(selector)):
            return False
        self.state.apply(edited(queue.change, namespaceSelector={"matchExpressions": by_name}))
        return True

    def _fill(self, queue: Item) -> bool:
        """Someone who may list one namespace sees the other teams' use in the queue's status."""
        counted = dig(queue.object, "status", "reservingWorkloads", default=0)
        if self.whole or "Workload" in self.saved.listed or counted <= len(self.state.holders[queue.name]):
            return False
        assignments = [
            {"name": f"{flavor['name']}/{name}", "count": 1, "flavors": {name: flavor["name"]}, "resourceUsage": usage}
            for flavor in dig(queue.object, "status", "flavorsReservation", default=())
            for name, total in ((each["name"], each.get("total") or 0) for each in flavor.get("resources") or ())
            for rest in [parse_quantity(total) - self.state.used[queue.name].get((flavor["name"], name), Fraction(0))]
            for usage in [{name: format_quantity(rest)}]
        ]
        conditions = [{"type": each, "status": "True"} for each in ("QuotaReserved", "Admitted", "PodsReady")]
        metadata = queue.object["metadata"]
        stand_in = {
            "kind": "Workload",
            "metadata": {key: metadata[key] for key in ("resourceVersion", "creationTimestamp")}
            | {"name": UNSEEN, "uid": f"{UNSEEN} {queue.name}"},
            "spec": {"podSets": [], "priority": 2**31},
            "status": {
                "conditions": conditions,
                "admission": {"clusterQueue": queue.name, "podSetAssignments": assignments},
            },
        }
        self.state.apply(Change(0, CLUSTER, "found", stand_in))
        return True


def is_dated(item: Item) -> bool:
    """Whether it tells when it was last written. kubectl leaves that out unless asked."""
    return bool(dig(item.object, "metadata", "managedFields"))


def edited(change: Change, **spec: object) -> Change:
    return replaced(change, spec=dig(change.object, "spec", default={}) | spec)


def replaced(change: Change, **parts: object) -> Change:
    return Change(0, CLUSTER, "changed", change.object | parts)


def _clocks(items: Iterable[Item]) -> dict[str, float]:
    """For each file, a time by which it had not yet been taken, or only just.

    Leases are renewed every few seconds, and the full command lists them first.
    """
    latest: dict[str, float] = defaultdict(float)
    leases: dict[str, float] = defaultdict(float)
    for item in items:
        clock = leases if item.kind == "Lease" and is_dated(item) else latest
        # A kubelet's clock may be ahead, so of conditions only Kueue's count.
        clock[item.source] = max([clock[item.source], *_stamps(item.object, conditions=item.kind == "Workload")])
    return {**latest, **leases}


def _stamps(obj: Obj, *, conditions: bool) -> Iterator[float]:
    times = [obj["metadata"]["creationTimestamp"]]
    if obj["kind"] == "Workload":  # A pod's lies in the future.
        times.append(obj["metadata"].get("deletionTimestamp"))
    times += [each.get("time") for each in dig(obj, "metadata", "managedFields", default=())]
    if conditions:
        times += [each.get("lastTransitionTime") for each in dig(obj, "status", "conditions", default=())]
    return filter(None, map(epoch, filter(None, times)))
