"""The oracle: what is so, from the specs of the queues and from what has happened to each Workload.

It never reads a queue's status, because that is what most views repeat.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction

from abeyance.history import Change, Obj, World, dig, is_true, owner_uids
from abeyance.judge.quantity import parse_quantity
from abeyance.systems.kueue.invariants.load import Load, waits
from abeyance.systems.kueue.invariants.quotas import parent
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import cluster_queue_of
from abeyance.systems.views.invariants.facts import PRESENT, Between, Fact, Subject, Truth, names, pool
from abeyance.systems.views.invariants.tally import Tally

_KINDS = ("ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue", "Workload")
#: All that it reads.
KINDS = (*_KINDS, "Pod")

#: By flavor and resource.
_Amounts = dict[tuple[str, str], Fraction]


def truth(changes: Iterable[Change]) -> Truth:
    """What is so after these changes, which are of one cluster and in order."""
    world, cluster = World(), ""
    tally = Tally(world)
    for change in changes:
        tally.step(change, world.apply(change))
        cluster = change.cluster
    return _Present(world, cluster).facts() | tally.facts()


def state(obj: Obj) -> str:
    """The furthest that a Workload has got."""
    stages = {"finished": workload.finished, "admitted": workload.admitted, "quota reserved": workload.reserved}
    return next((name for name, reached in stages.items() if reached(obj)), "pending")


def node_labels(flavor_spec: Obj) -> tuple[str, ...]:
    return names(f"{key}={value}" for key, value in dig(flavor_spec, "nodeLabels", default={}).items())


def quotas(groups: Iterable[Obj] | None) -> Iterator[tuple[str, Obj]]:
    """Each quota in these resource groups, with its flavor."""
    for flavor in (each for group in groups or () for each in group["flavors"]):
        yield from ((flavor["name"], each) for each in flavor["resources"])


def limit(quota: Obj, key: str) -> Fraction | float:
    return parse_quantity(quota[key]) if key in quota else math.inf


class _Present:
    def __init__(self, world: World, cluster: str) -> None:
        self._world, self._cluster = world, cluster
        self._all = {kind: list(world.all(cluster, kind)) for kind in _KINDS}
        self._facts: Truth = {}

    def facts(self) -> Truth:
        tellers = (self._flavor, self._cohort, self._cluster_queue, self._local_queue, self._workload)
        for kind, tell in zip(_KINDS, tellers, strict=True):
            for each in self._all[kind]:
                self._tell(each, {"exists": PRESENT})
                tell(each)
        for namespace in {each.namespace for each in self._all["LocalQueue"]}:
            self._facts[Fact(Subject("Namespace", namespace), "exists")] = PRESENT
        for namespace in {each.namespace for each in self._all["LocalQueue"] + self._all["Workload"]}:
            inside = names(each.name for each in self._all["Workload"] if each.namespace == namespace)
            self._facts[Fact(Subject("Namespace", namespace), "workloads")] = inside
        return self._facts

    def _flavor(self, flavor: Change) -> None:
        users = [each.name for each in self._all["ClusterQueue"] if flavor.name in _flavors(each)]
        self._tell(flavor, {"node labels": node_labels(dig(flavor.object, "spec")), "cluster queues": names(users)})

    def _cohort(self, cohort: Change) -> None:
        members = [each for each in self._all["ClusterQueue"] if parent(each) == cohort.name]
        self._tell(cohort, {"parent": parent(cohort), "cluster queues": names(each.name for each in members)})
        subtree = list(self._subtree(cohort, set()))
        inside = [each for queue in subtree if queue.kind == "ClusterQueue" for each in self._workloads_of(queue)]
        load = Load(each.object for each in inside)
        self._tell(cohort, {"admitted": load.admitted})
        for key, amount in _nominal(subtree).items():
            self._tell(cohort, {"quota": amount, "reservation": load.reservation[key]}, pool(*key))

    def _cluster_queue(self, queue: Change) -> None:
        inside, spec = self._workloads_of(queue), queue.object["spec"]
        usable = all(self._world.get(self._cluster, "ResourceFlavor", name) for name in _flavors(queue))
        feeders = [each for each in self._all["LocalQueue"] if cluster_queue_of(each) == queue.name]
        waiting = _waiting(inside)
        self._tell(
            queue,
            {
                "cohort": parent(queue),
                "active": usable and spec.get("stopPolicy", "None") == "None",
                "flavors": _flavors(queue),
                "local queues": names(f"{each.namespace}/{each.name}" for each in feeders),
                "waiting": names(f"{each.namespace}/{each.name}" for each in waiting),
            },
        )
        used = self._load(queue, inside, _nominal([queue]))
        for flavor, each in quotas(spec.get("resourceGroups")):
            nominal = parse_quantity(each["nominalQuota"])
            amounts = {
                "quota": nominal,
                "borrowed": max(Fraction(0), used[flavor, each["name"]] - nominal),
                "borrowing limit": limit(each, "borrowingLimit"),
                "lending limit": limit(each, "lendingLimit"),
            }
            self._tell(queue, amounts, pool(flavor, each["name"]))
        for resource, nominal in _by_resource(_nominal([queue])).items():
            if nominal:
                percent = 100 * _by_resource(used)[resource] / nominal
                self._tell(queue, {"percent used": Between(math.floor(percent), math.ceil(percent))}, resource)
        self._rank(waiting, "position in cluster queue")

    def _local_queue(self, queue: Change) -> None:
        inside = [each for each in self._all["Workload"] if self._local_queue_of(each) is queue]
        behind = self._world.get(self._cluster, "ClusterQueue", cluster_queue_of(queue))
        waiting = _waiting(inside)
        lists = {"workloads": names(each.name for each in inside), "waiting": names(each.name for each in waiting)}
        self._tell(queue, {"cluster queue": cluster_queue_of(queue), **lists})
        used = self._load(queue, inside, _nominal([behind] if behind else []))
        for resource, amount in _by_resource(used).items():
            self._tell(queue, {"total usage": amount}, resource)
        self._rank(waiting, "position in local queue")

    def _workload(self, each: Change) -> None:
        obj = each.object
        pods = [pod for owner in owner_uids(obj) for pod in self._world.owned_by(self._cluster, owner, "Pod")]
        self._tell(
            each,
            {
                "job": dig(obj, "metadata", "ownerReferences", 0, "name", default=""),
                "local queue": dig(obj, "spec", "queueName", default=""),
                "cluster queue": self._cluster_queue_of(each),
                "admitted by": workload.reserving_queue(obj),
                "state": state(obj),
                "priority": workload.priority(obj),
                "preempted": is_true(obj, "Preempted"),
                "pods": names(pod.name for pod in pods),
            },
        )

    def _load(self, queue: Change, inside: list[Change], pools: _Amounts) -> _Amounts:
        """What both kinds of queue have in common. Returns the usage."""
        load = Load(each.object for each in inside)
        counts = {"pending": load.pending, "admitted": load.admitted, "reserving": load.reserving}
        self._tell(queue, {**counts, "finished": load.finished})
        for key in pools:
            self._tell(queue, {"usage": load.usage[key], "reservation": load.reservation[key]}, pool(*key))
        return load.usage

    def _rank(self, waiting: list[Change], field: str) -> None:
        """By priority, then by age. Ages count whole seconds, so those of one second may stand in any order."""
        keys = [(-workload.priority(each.object), each.object["metadata"]["creationTimestamp"]) for each in waiting]
        for each, key in zip(waiting, keys, strict=True):
            ahead, level = sum(other < key for other in keys), keys.count(key)
            self._tell(each, {field: ahead if level == 1 else Between(ahead, ahead + level - 1)})

    def _subtree(self, holder: Change, seen: set[str]) -> Iterator[Change]:
        if holder.uid not in seen:  # Cohorts can form a cycle.
            seen.add(holder.uid)
            yield holder
            for each in self._all["Cohort"] + self._all["ClusterQueue"]:
                if holder.kind == "Cohort" and parent(each) == holder.name:
                    yield from self._subtree(each, seen)

    def _workloads_of(self, queue: Change) -> list[Change]:
        return [each for each in self._all["Workload"] if self._cluster_queue_of(each) == queue.name]

    def _cluster_queue_of(self, each: Change) -> str:
        return workload.reserving_queue(each.object) or cluster_queue_of(self._local_queue_of(each))

    def _local_queue_of(self, each: Change) -> Change | None:
        name = dig(each.object, "spec", "queueName", default="")
        return self._world.get(self._cluster, "LocalQueue", name, each.namespace)

    def _tell(self, about: Change, values: Obj, of: str = "") -> None:
        subject = Subject(about.kind, about.name, about.namespace)
        self._facts |= {Fact(subject, field, of): value for field, value in values.items()}


def _flavors(queue: Change) -> tuple[str, ...]:
    return names({flavor for flavor, _ in _nominal([queue])})


def _waiting(workloads: list[Change]) -> list[Change]:
    return [each for each in workloads if waits(each.object)]


def _nominal(holders: list[Change]) -> _Amounts:
    total: _Amounts = defaultdict(Fraction)
    for holder in holders:
        for flavor, each in quotas(dig(holder.object, "spec", "resourceGroups")):
            total[flavor, each["name"]] += parse_quantity(each["nominalQuota"])
    return total


def _by_resource(amounts: _Amounts) -> dict[str, Fraction]:
    total: dict[str, Fraction] = defaultdict(Fraction)
    for (_, resource), amount in amounts.items():
        total[resource] += amount
    return total
