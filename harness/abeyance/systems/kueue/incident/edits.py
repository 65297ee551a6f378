"""Changes that might let a waiting Workload in. They are guesses: `trials` asks the model about each."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, Obj, dig
from abeyance.judge.job_kind import QUEUE_LABEL
from abeyance.systems.kueue.incident.dump import UNSEEN, Dump, edited, replaced
from abeyance.systems.kueue.invariants.jobs import NAME_LABEL
from abeyance.systems.kueue.invariants.model import Answer, State
from abeyance.systems.kueue.invariants.model.cohorts import Need, trees
from abeyance.systems.kueue.invariants.model.demand import demands
from abeyance.systems.kueue.invariants.model.flavors import need, ways
from abeyance.systems.kueue.invariants.model.matching import labels_of, rules_of, satisfies
from abeyance.systems.kueue.invariants.model.standing import flavor_names, strict
from abeyance.systems.kueue.invariants.model.state import Holder
from abeyance.systems.kueue.invariants.quotas import Pool
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import cluster_queue_of, node_labels, stop_policy, written_quotas
from abeyance.systems.kueue.saved import Finding
from abeyance.systems.kueue.saved.mistakes import checks_named
from abeyance.systems.kueue.saved.words import amount, nearest, some

#: Of each sort of change, for one Workload.
_MOST = 4
_ACTIVE = {"conditions": [{"type": "Active", "status": "True"}]}


class Edit(NamedTuple):
    #: In the imperative.
    text: str
    #: The objects as they would be.
    changes: list[Change]


def repair(dump: Dump, wl: Change) -> Edit | None:
    """The first thing to mend, for a Workload that is not in line at all."""
    state, name = dump.state, dig(wl.object, "spec", "queueName", default="")
    if not workload.active(wl.object):
        return Edit(f"set spec.active: true on {wl.subject}", [edited(wl, active=True)])
    if not (local := state.get("LocalQueue", name, wl.namespace)):
        names = [each.name for each in state.all("LocalQueue", wl.namespace)]
        near = nearest(name, names) or (names[0] if len(names) == 1 else "")
        return Edit(f"label the job {QUEUE_LABEL}={near}", [edited(wl, queueName=near)]) if near else None
    queue = state.get("ClusterQueue", state.destination(wl))
    for each in filter(None, (local, queue)):
        if stop_policy(each):
            resumed = replaced(edited(each, stopPolicy="None"), status=_ACTIVE)
            return Edit(f"set stopPolicy: None on {dump.by_uid[each.uid].subject}", [resumed])
    flavors = [state.get("ResourceFlavor", each) for each in flavor_names(queue)] if queue else []
    for each in filter(None, (local, queue, *flavors)):
        for finding in dump.mistakes_in(dump.by_uid[each.uid]):
            if edit := _renamed(each, finding):
                return edit
    return _selected(state, queue, wl.namespace) if queue else None


def alternatives(dump: Dump, wl: Change) -> Iterator[Iterator[Edit]]:
    """For a Workload that is in line: each sort of change, from its smallest. The edits may raise Undecided."""
    state = dump.state
    if not (queue := state.get("ClusterQueue", state.destination(wl))):
        return
    yield _departures(dump, queue, wl)
    yield _pods_changed(state, queue, wl)
    yield _order(state, queue, wl)
    yield _policies(state, queue, wl)
    yield _more_quota(dump, queue, wl)


def other_queues(dump: Dump, wl: Change) -> Iterator[Edit]:
    """Not those where quota is not enough: behind an admission check, or with a flavor that has no nodes."""
    for local in dump.state.all("LocalQueue", wl.namespace):
        queue = dump.saved.get("ClusterQueue", cluster_queue_of(local))
        if queue and local.name != wl.object["spec"].get("queueName") and not any(checks_named(queue)):
            flavors = (dump.saved.get("ResourceFlavor", name) for name in flavor_names(queue.change))
            if not dump.mistakes_in(*flavors):
                yield Edit(f"submit it to LocalQueue {local.name}", [edited(wl, queueName=local.name)])


def emptied(state: State, wl: Change) -> Edit:
    """All that holds quota in its cohort has finished."""
    holders = (each for name in state.relatives(state.destination(wl)) for each in state.holders[name].values())
    return Edit("", [replace(each.wl, op="deleted") for each in holders])


def _renamed(holder: Change, finding: Finding) -> Edit | None:
    if finding.rule != "reference" or not finding.nearest:
        return None
    obj, (*path, last) = copy.deepcopy(holder.object), finding.path
    if (wrong := dig(obj, *path, last, default=finding.nearest)) == finding.nearest:
        return None
    dig(obj, *path)[last] = finding.nearest
    text = f"in {finding.item.subject}, change {wrong} to {finding.nearest}"
    return Edit(text, [replaced(holder, spec=obj["spec"], status=_ACTIVE)])


def _selected(state: State, queue: Change, name: str) -> Edit | None:
    if (selector := dig(queue.object, "spec", "namespaceSelector")) is None:
        return Edit(f"set namespaceSelector: {{}} on {queue.subject}", [edited(queue, namespaceSelector={})])
    namespace = state.get("Namespace", name)
    labels = {**(labels_of(namespace.object) if namespace else {}), NAME_LABEL: name}
    if not (unmet := [each for each in rules_of(selector) if not satisfies(labels, each)]):
        return None
    if namespace and all(
        each["operator"] == "In" and each.get("values") and each["key"] != NAME_LABEL for each in unmet
    ):
        new = {each["key"]: each["values"][0] for each in unmet}
        text = f"label the namespace {name} with {' '.join(f'{key}={value}' for key, value in new.items())}"
        return Edit(text, [replaced(namespace, metadata=namespace.object["metadata"] | {"labels": labels | new})])
    return Edit(f"let the namespaceSelector of {queue.subject} select {name}", [edited(queue, namespaceSelector={})])


def _needs(state: State, queue: Change, wl: Change) -> list[Need]:
    options = ways(state, queue, demands(state, wl))
    return [] if isinstance(options, Answer) else [need(each) for each in options[:_MOST]]


def _departures(dump: Dump, queue: Change, wl: Change) -> Iterator[Edit]:
    state = dump.state
    pools = {pool for each in _needs(state, queue, wl) for pool in each}
    holders = [each for name in state.relatives(queue.name) for each in state.holders[name].values()]
    holders = [each for each in holders if each.usage.keys() & pools and each.wl.name != UNSEEN]
    holders.sort(key=lambda each: (each.queue != queue.name, each.wl.object["metadata"]["creationTimestamp"]))

    def gone(leaving: list[Holder]) -> Edit:
        names = some(f"{each.wl.namespace}/{owner_name(each.wl.object)}" for each in leaving)
        return Edit(f"wait for {names} to finish", [replace(each.wl, op="deleted") for each in leaving])

    yield from (gone([each]) for each in holders[:_MOST])
    sizes = sorted({min(len(holders), size) for size in (2, 3, 4, *(2**power for power in range(3, 20)))} - {0, 1})
    yield from (gone(holders[:size]) for size in sizes)


def _pods_changed(state: State, queue: Change, wl: Change) -> Iterator[Edit]:
    def pods(text: str, **fields: object) -> Edit:
        pod_sets = copy.deepcopy(wl.object["spec"]["podSets"])
        for each in pod_sets:
            spec = dig(each, "template", "spec", default={})
            spec |= fields | {
                "tolerations": [*(spec.get("tolerations") or ()), *dig(fields, "tolerations", default=())]
            }
        return Edit(text, [edited(wl, podSets=pod_sets)])

    for flavor in filter(None, (state.get("ResourceFlavor", name) for name in flavor_names(queue))):
        if keys := [each["key"] for each in dig(flavor.object, "spec", "nodeTaints", default=())]:
            tolerations = [{"key": key, "operator": "Exists"} for key in keys]
            yield pods(f"let its pods tolerate {', '.join(keys)}, to use flavor {flavor.name}", tolerations=tolerations)
    for field in ("nodeSelector", "affinity"):
        if any(dig(each, "template", "spec", field) for each in wl.object["spec"]["podSets"]):
            yield pods(f"remove the {field} of its pods", **{field: {}})


def _order(state: State, queue: Change, wl: Change) -> Iterator[Edit]:
    if strict(queue):
        text = f"set queueingStrategy: BestEffortFIFO on {queue.subject}"
        yield Edit(text, [edited(queue, queueingStrategy="BestEffortFIFO")])
    rivals = [each.wl for each in state.holders[queue.name].values() if each.wl.name != UNSEEN]
    priorities = {workload.priority(each.object) for each in rivals}
    for priority in sorted(each for each in priorities if each >= workload.priority(wl.object))[:_MOST]:
        yield Edit(f"give it a priority above {priority}, so that it preempts", [edited(wl, priority=priority + 1)])


def _policies(state: State, queue: Change, wl: Change) -> Iterator[Edit]:
    rules = dig(queue.object, "spec", "preemption", default={})
    for field, value in (("reclaimWithinCohort", "Any"), ("withinClusterQueue", "LowerPriority")):
        if rules.get(field, "Never") != value:
            text = f"set preemption.{field}: {value} on {queue.subject}"
            yield Edit(text, [edited(queue, preemption=rules | {field: value})])
    for needed in _needs(state, queue, wl):
        groups = copy.deepcopy(queue.object["spec"].get("resourceGroups") or [])
        if limited := [pool for pool in needed if _quota(groups, pool).pop("borrowingLimit", None) is not None]:
            text = f"lift the borrowingLimit of {queue.subject} on {some(f'{n} in flavor {f}' for f, n in limited)}"
            yield Edit(text, [edited(queue, resourceGroups=groups)])


def _more_quota(dump: Dump, queue: Change, wl: Change) -> Iterator[Edit]:
    state = dump.state
    yield from _covering(state, queue, wl)
    for needed in _needs(state, queue, wl):
        tree = trees(state, queue.name)[0]
        short = {pool: lack for pool in needed if (lack := needed[pool] - tree.left(pool, {})) > 0}
        least = {pool: tree.nominal(queue.name, pool) + lack for pool, lack in short.items()}
        # Where the cohort is overdrawn, what is added goes to fill that hole first.
        most = {pool: max(least[pool], tree.used(queue.name, pool, {}) + needed[pool]) for pool in short}
        for quotas in (least, most) if short else ():
            groups = copy.deepcopy(queue.object["spec"]["resourceGroups"])
            for pool, value in quotas.items():
                _quota(groups, pool)["nominalQuota"] = amount(value)
            parts = ", ".join(f"{amount(value)} {name} in flavor {flavor}" for (flavor, name), value in quotas.items())
            nodes = ", and add nodes for it" if any(_full(dump, pool, needed[pool]) for pool in short) else ""
            text = f"raise the nominalQuota of {queue.subject} to {parts}{nodes}"
            yield Edit(text, [edited(queue, resourceGroups=groups)])


def _covering(state: State, queue: Change, wl: Change) -> Iterator[Edit]:
    groups = copy.deepcopy(dig(queue.object, "spec", "resourceGroups", default=[]))
    covered = {name for (_, name), _ in written_quotas(queue.object)}
    missing: dict[str, Fraction] = {}
    for demand in demands(state, wl):
        for name in (name for name, each in demand.charged.items() if each and name not in covered):
            missing[name] = missing.get(name, Fraction(0)) + demand.charged[name] * demand.pods
    if groups and missing:
        for flavor in groups[0]["flavors"]:
            flavor["resources"] += [{"name": name, "nominalQuota": amount(each)} for name, each in missing.items()]
        parts = ", ".join(f"{amount(each)} {name}" for name, each in missing.items())
        yield Edit(f"give {queue.subject} a quota of {parts}", [edited(queue, resourceGroups=groups)])


def _full(dump: Dump, pool: Pool, more: Fraction) -> bool:
    if not (flavor := dump.saved.get("ResourceFlavor", pool[0])) or pool[1] not in dump.supply.capacity({}):
        return False
    used = sum(each.get(pool, 0) for each in dump.state.used.values())
    return used + more > dump.supply.capacity(node_labels(flavor.change)).get(pool[1], 0)


def _quota(groups: list[Obj], pool: Pool) -> Obj:
    flavors = (flavor for group in groups for flavor in group["flavors"] if flavor["name"] == pool[0])
    return next((each for flavor in flavors for each in flavor["resources"] if each["name"] == pool[1]), {})


def owner_name(wl: Obj) -> str:
    """The job's name, or for a group of pods the Workload's own."""
    owners = dig(wl, "metadata", "ownerReferences", default=())
    return str(owners[0]["name"] if len(owners) == 1 else wl["metadata"]["name"])
