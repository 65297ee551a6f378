"""What must be so before a Workload reserves quota, and before it is admitted."""

from collections.abc import Iterator

from abeyance.history import Change, Violation, describe, dig
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import stop_policy


class AdmittedMeansReservedAndChecked(Checker):
    id = "admitted-means-reserved-and-checked"
    claim = "a Workload is admitted only with quota reserved and every admission check Ready"
    source = f"{DOCS}/concepts/admission_check/"
    exceptions = "Checks that are added or change afterwards."
    watches = frozenset({"Workload", "ClusterQueue"})
    remembers = frozenset({"ClusterQueue"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        wl = change.object
        if change.kind != "Workload" or change.op != "changed" or not before or not workload.admitted(wl):
            return
        lacks = []
        if not (workload.reserved(wl) and workload.reserving_queue(wl)) and not workload.finished(wl):
            lacks.append("it has no quota reserved")
        # A check may be added or turn to Retry later, so checks are judged only at the moment of admission.
        if not workload.admitted(before.object):
            states = dict.fromkeys(self._required(change), "missing")
            states |= {each["name"]: each["state"] for each in dig(wl, "status", "admissionChecks", default=())}
            lacks += [f"check {name} is {state}" for name, state in states.items() if state != "Ready"]
        self.count(change)
        if lacks and self.first(change):
            yield self.violation(
                f"{named(change)} is admitted, yet {' and '.join(lacks)}:", change.line(describe(change))
            )

    def _required(self, wl: Change) -> list[str]:
        flavors = workload.flavors(wl.object)
        demands = [
            {
                rule["name"]
                for rule in dig(queue.object, "spec", "admissionChecksStrategy", "admissionChecks", default=())
                if flavors.intersection(rule.get("onFlavors") or flavors)
            }
            for queue in self.cluster_queues(wl)
        ]
        return sorted(set.intersection(*demands)) if demands else []


class StoppedQueueAdmitsNothing(Checker):
    id = "stopped-queue-admits-nothing"
    claim = "a stopped ClusterQueue or LocalQueue makes no new reservation"
    source = f"{DOCS}/concepts/cluster_queue/#stoppolicy"
    exceptions = "Reservations made before the stop."
    watches = remembers = frozenset({"Workload", "ClusterQueue", "LocalQueue"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind != "Workload" and stop_policy(change):
            self.count(change)
        if not newly_reserved(change, before):
            return
        names = (dig(each.object, "spec", "queueName", default="") for each in self.seen["Workload"].like(change))
        local = [
            queue
            for name in names
            for queue in self.seen["LocalQueue"].of(change.cluster, name, change.namespace, born=self.born(change))
        ]
        for versions in (self.cluster_queues(change), local):
            if versions and all(map(stop_policy, versions)) and self.first(queue := versions[0]):
                yield self.violation(
                    f"{named(queue)} was stopped, yet:",
                    queue.line(f"stopPolicy={stop_policy(queue)}"),
                    change.line(f"reserved quota in {workload.reserving_queue(change.object)}"),
                )
