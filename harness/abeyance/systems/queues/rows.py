"""The LocalQueues, and what keeps each from being tried. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from abeyance.history import dig
from abeyance.systems.kueue.invariants.jobs import NAME_LABEL
from abeyance.systems.kueue.invariants.model.matching import rules_of
from abeyance.systems.kueue.invariants.quotas import parent
from abeyance.systems.kueue.kinds.queues import cluster_queue_of, stop_policy
from abeyance.systems.kueue.saved import Finding, Item, Saved
from abeyance.systems.kueue.saved.mistakes import checks_named, flavors_named


@dataclass(frozen=True)
class Row:
    local: Item
    #: The name of its ClusterQueue.
    queue: str
    #: The first mistake in it, or in an object that it depends on.
    mistake: Finding | None
    #: An object that it depends on, of a kind that the files leave out.
    unsaved: str
    #: The queue that has a stop policy, and that policy.
    stop: str
    #: Whether its ClusterQueue selects by labels that the files do not tell.
    assumes_labels: bool

    @property
    def name(self) -> str:
        return f"{self.local.namespace}/{self.local.name}"

    @property
    def should_be_active(self) -> bool:
        return not (self.mistake or self.unsaved or self.stop)


def rows_of(saved: Saved, mistakes: Iterable[Finding]) -> list[Row]:
    by_subject = defaultdict(list)
    for each in mistakes:
        by_subject[each.item.subject].append(each)
    rows = []
    for local in sorted(saved.all("LocalQueue"), key=lambda each: each.subject):
        name = cluster_queue_of(local.change)
        queue, namespace = saved.get("ClusterQueue", name), saved.get("Namespace", local.namespace)
        needs = [("ClusterQueue", name), *(_needs(saved, queue) if queue else ())]
        items = list(filter(None, [local, namespace, *(saved.get(*each) for each in needs)]))
        mistake = next((each for item in items for each in by_subject[item.subject]), None)
        unsaved = next((" ".join(each) for each in needs if each[0] != "Cohort" and not saved.get(*each)), "")
        stops = ((each, stop_policy(each.change)) for each in (local, queue) if each)
        stop = next((f"{each.kind} has stopPolicy {policy}" for each, policy in stops if policy), "")
        rules = rules_of(dig(queue and queue.object, "spec", "namespaceSelector", default={}))
        assumes = not namespace and any(each["key"] != NAME_LABEL for each in rules)
        rows.append(Row(local, name, mistake, unsaved, stop, assumes))
    return rows


def _needs(saved: Saved, queue: Item) -> Iterator[tuple[str, str]]:
    for _, name in flavors_named(queue):
        yield "ResourceFlavor", name
        flavor = saved.get("ResourceFlavor", name)
        if topology := dig(flavor and flavor.object, "spec", "topologyName"):
            yield "Topology", topology
    yield from (("AdmissionCheck", rule["name"]) for _, rule in checks_named(queue))
    seen, holder = set(), saved.get("ClusterQueue", queue.name)
    while holder and (name := parent(holder.change)) and name not in seen:
        seen.add(name)
        yield "Cohort", name
        holder = saved.get("Cohort", name)
