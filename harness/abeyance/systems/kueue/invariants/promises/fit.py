"""The real pods, weighed against their reservation."""

import math
from collections import defaultdict
from fractions import Fraction

from abeyance.history import Change, Header, Obj, Violation, World, dig
from abeyance.judge.grace import GRACE
from abeyance.judge.quantity import format_quantity
from abeyance.judge.requests import Amounts, amounts, pod_requests
from abeyance.systems.kueue.invariants.charges import by_pod_limit, charged, comparable
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.promises.promise import Key, Promise, in_force, key_of, role
from abeyance.systems.kueue.kinds import workload

_CONTAINERS = ("initContainers", "containers")


class RequestsFitReservation(Promise):
    id = "requests-fit-reservation"
    claim = "what a Workload's running pods request, summed, fits the quota that it holds"
    source = f"{DOCS}/concepts/workload/#resource-requests"
    exceptions = (
        "Containers that a webhook added; a later resize; defaults of a LimitRange or RuntimeClass edited since a "
        "grace before the Workload was made."
    )
    remembers = frozenset({"LimitRange", "RuntimeClass"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: What each pod cost when it started. A later resize is its owner's doing.
        self._costs: dict[Key, Amounts] = {}
        self._created: dict[Key, float] = {}
        #: When the defaults of a cluster's namespace, or of all of it, last changed.
        self._defaults_edited: dict[tuple[str, str], float] = {}

    def remember(self, change: Change, before: Change | None) -> None:
        super().remember(change, before)
        if change.kind in self.remembers and change.op != "found":
            self._defaults_edited[change.cluster, change.namespace] = self.clock.now
        elif change.op == "deleted":
            self._costs.pop(key_of(change), None)
            self._created.pop(key_of(change), None)
        elif change.kind == "Workload" and change.op == "created":
            self._created[key_of(change)] = self.clock.now

    def owed(self, wl: Change) -> Violation | None:
        if wl.kind != "Workload" or not in_force(wl) or not all(map(self.queued, self.jobs_of(wl))):
            return None
        if not (pods := list(filter(self.runs, self.pods_of(wl)))):
            return None
        self.count(wl)
        asked: Amounts = defaultdict(Fraction)
        for pod in pods:
            if key_of(pod) not in self._costs:
                self._costs[key_of(pod)] = self._cost(pod, wl)
            for name, amount in self._costs[key_of(pod)].items():
                asked[name] += amount
        queue = self.world.get(wl.cluster, "ClusterQueue", workload.reserving_queue(wl.object))
        # The queue may have come to cover a resource only after the admission.
        queues = [queue.object] if queue and queue.object["metadata"].get("generation") == 1 else []
        asked, held = comparable(asked, _held(wl.object), self._rules(wl), queues)
        for name, amount in sorted(asked.items()):
            if amount > (room := held.get(name, Fraction(0))):
                holding = f"holds {name}={format_quantity(room)}"
                remark = max(by_pod_limit(each["template"]["spec"]) for each in wl.object["spec"]["podSets"])
                remark += self._of_its_parallelism(wl)
                return self.violation(
                    f"{named(wl)} {holding}, yet its pods request {format_quantity(amount)}{remark}:",
                    wl.line(holding),
                    *(
                        each.line(f"requests {name}={format_quantity(self._costs[key_of(each)][name])}")
                        for each in pods[:8]
                        if name in self._costs[key_of(each)]
                    ),
                )
        return None

    def _of_its_parallelism(self, wl: Change) -> str:
        specs = [each.object["spec"] for each in self.jobs_of(wl) if each.kind == "Job"]
        over = any(each.get("parallelism", 1) > each.get("completions", math.inf) for each in specs)
        given_back = dig(wl.object, "status", "reclaimablePods")
        return ", and it gave pods back while its parallelism is above its completions" if over and given_back else ""

    def _rules(self, wl: Change) -> Obj:
        return dict(dig(self.config(wl.cluster), "resources", default={}))

    def _cost(self, pod: Change, wl: Change) -> Amounts:
        """The pod's charge, without what was added to it where Kueue could not have known."""
        pod_sets = [each for each in wl.object["spec"]["podSets"] if each["name"] == role(pod)]
        templates = [each["template"]["spec"] for each in pod_sets or wl.object["spec"]["podSets"]]
        known = {each.get("name") for spec in templates for field in _CONTAINERS for each in spec.get(field) or ()}
        real = pod.object["spec"]
        spec = real | {field: [c for c in real.get(field) or () if c.get("name") in known] for field in _CONTAINERS}
        requests = pod_requests(spec)
        if requests != pod_requests(real):
            self.leave_for_good(wl, "containers that were added to a pod after its job was queued")
        if self._unsettled(pod, wl):
            written = [pod_requests(each) for each in templates]
            least = {name: min(n, *(each.get(name, Fraction(0)) for each in written)) for name, n in requests.items()}
            if least != requests:
                self.leave_for_good(wl, "defaults from a LimitRange or RuntimeClass that Kueue may not have seen")
            requests = least
        return charged(requests, self._rules(wl))

    def _unsettled(self, pod: Change, wl: Change) -> bool:
        if pod.op == "found" or (dig(pod.object, "spec", "runtimeClassName") and not self.recorded("RuntimeClass")):
            return True
        edited = max(self._defaults_edited.get((wl.cluster, scope), -math.inf) for scope in (wl.namespace, ""))
        return key_of(wl) not in self._created or edited > self._created[key_of(wl)] - GRACE


def _held(wl: Obj) -> Amounts:
    """By resource. One that was reserved for pods that have all been given back is there, as 0."""
    held = {name: Fraction(0) for each in workload.assignments(wl) for name in amounts(each.get("resourceUsage"))}
    for (_, name), amount in workload.usage(wl).items():
        held[name] += amount
    return held
