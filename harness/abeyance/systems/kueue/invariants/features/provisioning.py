"""Kueue's provisioning check: it asks an autoscaler for a Workload's nodes, and passes the answer on."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, dig, is_true, owner_uids
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named
from abeyance.systems.kueue.invariants.jobs import terminating
from abeyance.systems.kueue.invariants.promises.promise import Debtor, Key, key_of
from abeyance.systems.kueue.kinds import workload

CONTROLLER = "kueue.x-k8s.io/provisioning-request"
REQUEST, CONFIG = "ProvisioningRequest", "ProvisioningRequestConfig"

_SOURCE = f"{DOCS}/concepts/admission_check/provisioning_request/"


class _ProvisioningChecker(Checker):
    """It judges a Workload with one provisioning check, whose Config is recorded and has not just changed."""

    watches = frozenset({"Workload", "AdmissionCheck", REQUEST, CONFIG})
    remembers = frozenset({"AdmissionCheck", CONFIG})

    @classmethod
    def concerns(cls, header: Header) -> bool:
        return REQUEST in header.options.get("kinds", ())

    def check_of(self, wl: Change) -> tuple[str, list[Obj]] | None:
        """The check's state, and the assignments of the pod sets that it is to provide for."""
        found = [
            (state["state"], versions)
            for state in dig(wl.object, "status", "admissionChecks", default=())
            if (versions := self.seen["AdmissionCheck"].of(wl.cluster, state["name"]))
            and versions[0].object["spec"]["controllerName"] == CONTROLLER
        ]
        if len(found) != 1 or len(checks := found[0][1]) != 1:
            return None
        name = dig(checks[0].object, "spec", "parameters", "name", default="")
        configs = self.seen[CONFIG].of(wl.cluster, name)
        if len(configs) != 1 or not self.world.get(wl.cluster, CONFIG, name):
            return None
        managed = set(dig(configs[0].object, "spec", "managedResources", default=()))
        served = [
            each
            for each in workload.assignments(wl.object)
            if workload.pods_assigned(wl.object, each)
            and (not managed or managed & _resources(workload.pod_set(wl.object, each["name"])))
        ]
        return found[0][0], served

    def asker(self, request: Change) -> Change | None:
        return next(filter(None, (self.world.by_uid(request.cluster, uid) for uid in owner_uids(request.object))), None)


class ReadyMeansProvisioned(_ProvisioningChecker):
    id = "ready-means-provisioned"
    claim = "a provisioning check turns Ready only when a request for all the pods that it manages is Provisioned"
    source = _SOURCE
    exceptions = "A Workload with several provisioning checks; a check or Config that was edited within the grace."

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: By Workload, the requests that have been Provisioned, and for each that has gone, when it went.
        self._granted: dict[Key, dict[str, tuple[Change, float | None]]] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == REQUEST and (wl := self.asker(change)):
            granted = self._granted.setdefault(key_of(wl), {})
            if is_true(change.object, "Provisioned") or change.uid in granted:
                granted[change.uid] = change, self.clock.now if change.op == "deleted" else None
        elif change.op == "deleted":
            self._granted.pop(key_of(change), None)
        elif change.kind == "Workload" and before:
            yield from self._judge(change, before)

    def _judge(self, wl: Change, before: Change) -> Iterator[Violation]:
        state, served = self.check_of(wl) or ("", [])
        if state != "Ready" or not served or dig(self.check_of(before), 0) == "Ready":
            return
        self.count(wl)
        needed = sum(workload.pods_assigned(wl.object, each) for each in served)
        granted = self._granted.get(key_of(wl), {}).values()
        requests = [each for each, went in granted if went is None or not self.clock.past(went)]
        if all(_size(each) < needed for each in requests) and self.first(wl):
            yield self.violation(
                f"{named(wl)} passed its provisioning check, although its {needed} pods were not provisioned:",
                *(each.line(f"is Provisioned for {_size(each)}") for each in requests),
                wl.line("has the check Ready"),
            )


class ProvisioningMovesOn(_ProvisioningChecker, Debtor):
    """A Workload that has quota and awaits a provisioning check gets a request, if it needs one. The check leaves
    Pending when it needs none, or when the request is Provisioned, has Failed or has expired.
    """

    id = "provisioning-moves-on"
    claim = "a Workload that awaits a provisioning check gets a request, and the autoscaler's answer reaches the check"
    source = f"{_SOURCE}#provisioning-admissioncheck-controller"
    exceptions = "As for `ready-means-provisioned`."

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind in self.remembers:
            for wl in list(self.world.all(change.cluster, "Workload")):
                self.weigh(wl)
        elif subject := self.asker(change) if change.kind == REQUEST else change:
            self.weigh(subject)
        yield from ()

    def owed(self, subject: Change) -> Violation | None:
        obj = subject.object
        over = terminating(subject) or workload.finished(obj) or workload.evicted(obj) or not workload.active(obj)
        if over or not workload.reserved(obj) or not (check := self.check_of(subject)) or check[0] != "Pending":
            return None
        self.count(subject)
        waits = subject.line("has quota, and the check is Pending")
        requests = self.world.owned_by(subject.cluster, subject.uid, REQUEST)
        if not requests:
            empty = any(not workload.pods_assigned(obj, each) for each in workload.assignments(obj))
            fault = "got no ProvisioningRequest" if check[1] else "was kept waiting for no resource that is managed"
            return self.violation(f"{named(subject)} {fault}{', and has an empty pod set' * empty}:", waits)
        answers = [(each, _answer(each)) for each in requests]
        if not all(answer for _, answer in answers):
            return None
        lines = (each.line(f"is {answer}") for each, answer in answers)
        return self.violation(f"{named(subject)} never heard the answer to {requests[-1].subject}:", waits, *lines)


def _resources(pod_set: Obj) -> set[str]:
    spec = dig(pod_set, "template", "spec", default={})
    containers = (*dig(spec, "containers", default=()), *dig(spec, "initContainers", default=()))
    parts = (dig(each, "resources", part, default=()) for each in containers for part in ("requests", "limits"))
    return {name for part in parts for name in part}


def _size(request: Change) -> int:
    return sum(each["count"] for each in request.object["spec"]["podSets"])


def _answer(request: Change) -> str:
    return next((each for each in ("Failed", "BookingExpired", "Provisioned") if is_true(request.object, each)), "")
