"""Admission fair sharing: a ClusterQueue serves first the LocalQueue that has used the least.

The usage is taken from what Kueue reports. It samples that on a timer, so only what two reports agree on binds.
"""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction

from abeyance.history import Change, Header, Violation, World, dig
from abeyance.judge.quantity import parse_quantity
from abeyance.judge.requests import amounts
from abeyance.systems.kueue.invariants.checker import DOCS, kueue_config, named
from abeyance.systems.kueue.invariants.cohort_order import CohortOrder, Release
from abeyance.systems.kueue.invariants.model import State
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.cohorts import sole_tree
from abeyance.systems.kueue.invariants.model.standing import Front, by_usage, out_of_line
from abeyance.systems.kueue.invariants.model.state import Holder
from abeyance.systems.kueue.kinds import workload

_REPORT = "status", "fairSharing", "admissionFairSharingStatus"
#: A usage is surely the smaller only below this part of the other, which may have decayed since it was reported.
_MARGIN = Fraction(1, 2)


class LighterUserGoesFirst(CohortOrder):
    id = "lighter-user-goes-first"
    claim = "under admission fair sharing, freed quota goes to the LocalQueue with less weighted usage, if it fits"
    source = f"{DOCS}/concepts/admission_fair_sharing/#how-it-works"
    exceptions = (
        "As for `cohort-order`. A queue that preempts or is in a cohort; usages within a factor of two; a LocalQueue "
        "that has not been sampled twice since it last got quota."
    )

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Each LocalQueue's last two samples since it got quota.
        self._reports: dict[tuple[str, str, str], deque[Change]] = {}

    @classmethod
    def concerns(cls, header: Header) -> bool:
        configs = (kueue_config(header, each) for each in header.clusters)
        return any(dig(each, "admissionFairSharing") for each in configs)

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "LocalQueue":
            self._sample(change, before)
        yield from super().step(change, before)
        if change.kind == "Workload" and workload.reserved(change.object) and _gained(change, before):
            self._reports.pop(_local_queue(change), None)

    def concerns_tree(self, tree: tuple[str, ...]) -> bool:
        return len(tree) == 1

    def _sample(self, queue: Change, before: Change | None) -> None:
        key = queue.cluster, queue.namespace, queue.name
        if not before or queue.op == "deleted" or before.object.get("spec") != queue.object.get("spec"):
            self._reports.pop(key, None)
        elif dig(queue.object, *_REPORT, "lastUpdate") != dig(before.object, *_REPORT, "lastUpdate"):
            self._reports.setdefault(key, deque(maxlen=2)).append(queue)

    def _usages(self, state: State, wl: Change) -> list[Fraction]:
        """Of its LocalQueue, by the weights of the resources and of that queue. Empty if it is not known."""
        reports = self._reports.get(_local_queue(wl), deque())
        weights = dig(state.config, "admissionFairSharing", "resourceWeights", default={})
        found = []
        for each in reports:
            if (own := parse_quantity(dig(each.object, "spec", "fairSharing", "weight", default=1))) > 0:
                used = amounts(dig(each.object, *_REPORT, "consumedResources"))
                found.append(sum(amount * Fraction(weights.get(name, 1)) for name, amount in used.items()) / own)
        return found if len(found) == 2 else []

    def _front(self, state: State, queue: Change) -> Front:
        """Any Workload of the lightest user."""
        policies = dig(queue.object, "spec", "preemption", "withinClusterQueue", default="Never")
        if not by_usage(queue) or policies != "Never":
            return Front({}, None)
        line = list(state.pending(queue.name))
        state.work += len(line)
        sure = (each for each in line if self._usages(state, each) and not out_of_line(state, each))
        first = min(sure, key=lambda each: max(self._usages(state, each)), default=None)
        return Front({}, first)

    def _judge(self, state: State, release: Release, winner: Holder) -> Iterator[Violation]:
        for head in release.heads:
            heavy, light = self._usages(state, winner.wl), self._usages(state, head.wl)
            if not (heavy and light):
                raise Undecided("a LocalQueue's usage has not been sampled lately")
            self.count(winner.wl)
            lost = sole_tree(state, winner.queue).lacks(head.need, {})
            if lost and max(light) < _MARGIN * min(heavy) and self.first(winner.wl):
                yield self.violation(
                    f"{named(winner.wl)} got freed quota before {head.wl.subject}, whose LocalQueue had used less:",
                    head.wl.line(f"waits in {_local_queue(head.wl)[2]}, with a usage of {float(light[-1]):g}"),
                    release.change.line("freed quota"),
                    winner.wl.line(f"reserved quota in {_local_queue(winner.wl)[2]}, at {float(heavy[-1]):g}"),
                )


def _local_queue(wl: Change) -> tuple[str, str, str]:
    return wl.cluster, wl.namespace, dig(wl.object, "spec", "queueName", default="")


def _gained(wl: Change, before: Change | None) -> bool:
    """Either step may add an entry penalty, which the next sample is the first to show."""
    steps = workload.reserved, workload.admitted
    return any(each(wl.object) and not each(before.object if before else None) for each in steps)
