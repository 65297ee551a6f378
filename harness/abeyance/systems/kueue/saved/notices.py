"""What is lawful in a set of queues, and may yet surprise their owners."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import dig
from abeyance.systems.kueue.invariants.quotas import Limits, Pool, parent
from abeyance.systems.kueue.kinds.queues import node_labels
from abeyance.systems.kueue.saved.objects import Field, Finding, Item, Saved
from abeyance.systems.kueue.saved.supply import Supply
from abeyance.systems.kueue.saved.words import amount, nearest, some


class Declared(NamedTuple):
    holder: Item
    path: Field
    pool: Pool
    limits: Limits


def declared(holder: Item) -> Iterator[Declared]:
    """Each quota of a ClusterQueue or a Cohort."""
    for index, group in enumerate(dig(holder.object, "spec", "resourceGroups", default=())):
        for number, flavor in enumerate(group["flavors"]):
            for at, each in enumerate(flavor["resources"]):
                path = ("spec", "resourceGroups", index, "flavors", number, "resources", at)
                yield Declared(holder, path, (flavor["name"], each["name"]), Limits.of(each))


def over_capacity(saved: Saved, supply: Supply, elastic: Collection[str]) -> Iterator[Finding]:
    """A resource that no node offers may be a transformation's output, or a device class."""
    pools: dict[Pool, list[Declared]] = defaultdict(list)
    for holder in (*saved.all("ClusterQueue"), *saved.all("Cohort")):
        for each in declared(holder):
            pools[each.pool].append(each)
    for (name, resource), quotas in pools.items():
        flavor = saved.get("ResourceFlavor", name)
        if not flavor or name in elastic or resource not in supply.capacity({}):
            continue
        labels, total = node_labels(flavor.change), sum((each.limits.nominal for each in quotas), Fraction(0))
        if supply.matching(labels) and total > (capacity := supply.capacity(labels).get(resource, Fraction(0))):
            largest = max(quotas, key=lambda each: each.limits.nominal)
            holders = some(each.holder.name for each in quotas if each.limits.nominal)
            cause = f"the quota for {resource} in flavor {name} comes to {amount(total)} ({holders})"
            cause += f", and its nodes have {amount(capacity)}"
            fix = "unless nodes are added on demand, admitted pods will stay Pending"
            yield Finding("capacity", largest.holder, (*largest.path, "nominalQuota"), cause, fix)


def unreclaimable(saved: Saved) -> Iterator[Finding]:
    roots: dict[str, str] = {}
    members = [each for each in saved.all("ClusterQueue") if parent(each.change)]
    borrowers: dict[tuple[str, Pool], list[Item]] = defaultdict(list)
    for queue in members:
        for each in declared(queue):
            if each.limits.borrowing != 0:
                borrowers[_root(saved, parent(queue.change), roots), each.pool].append(queue)
    for queue in members:
        if dig(queue.object, "spec", "preemption", "reclaimWithinCohort", default="Never") != "Never":
            continue
        root = _root(saved, parent(queue.change), roots)
        lent = [
            f"{each.pool[1]} of {each.pool[0]}"
            for each in declared(queue)
            if each.limits.nominal and each.limits.lending != 0
            if any(other is not queue for other in borrowers[root, each.pool])
        ]
        if lent:
            cause = f"{queue.subject} lends {some(lent)} in cohort {root}, and cannot take it back"
            fix = "set preemption.reclaimWithinCohort, or a lendingLimit"
            yield Finding("reclaim", queue, ("spec", "preemption", "reclaimWithinCohort"), cause, fix)


def lone_cohorts(saved: Saved) -> Iterator[Finding]:
    """A cohort exists by being named, so a slip of the pen makes a new one, with nobody to borrow from."""
    members: dict[str, list[Item]] = defaultdict(list)
    for each in (*saved.all("ClusterQueue"), *saved.all("Cohort")):
        if name := parent(each.change):
            members[name].append(each)
    meant = {each.name for each in saved.all("Cohort")} | {name for name in members if len(members[name]) > 1}
    for name, (member, *_) in members.items():
        if name not in meant and (near := nearest(name, meant - {member.name}, cutoff=0.75)):
            key = next(each for each in ("cohortName", "parentName", "cohort") if each in member.written["spec"])
            cause = f"{member.subject} is alone in the cohort {name}, which no Cohort defines"
            yield Finding("cohort", member, ("spec", key), cause, f"did you mean {near}?", near)


def _root(saved: Saved, name: str, known: dict[str, str]) -> str:
    path: dict[str, None] = {}
    while name not in known and name not in path:
        path[name] = None
        cohort = saved.get("Cohort", name)
        name = parent(cohort.change if cohort else None) or name
    known.update(dict.fromkeys(path, root := known.get(name, name)))
    return root
