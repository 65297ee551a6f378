"""Submitting Workloads from many threads, and waiting for Kueue's decisions.

`eventually` reads a history from its start, which hundreds of queues would pay for in every wait. Here all waits share
one running state. That is enough, since whatever they wait for lasts until the scenario itself ends it.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Change, Obj, World, condition, dig
from abeyance.kube import Ref
from abeyance.scenario.cluster import Cluster
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.scenario.conditions import TRIED_AGAIN
from abeyance.systems.queues.aims import Aim
from abeyance.systems.queues.quotas import Units, quantity
from abeyance.systems.queues.rows import Row

T = TypeVar("T")

#: Reasons with which Kueue puts a decision off.
_PUT_OFF = ("Waiting", "WaitingForPodsReady", "PendingEvaluation")


class Wrong(Exception):
    """A queue does not do what its quotas say. The argument follows the name of a flavor."""


class Untried(Exception):
    """The question cannot be put to a queue. The argument is the reason."""


class Bench:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.session, self.kube = cluster, cluster.session, cluster.kube
        self.config: Obj = cluster.info.components["kueue"].config
        #: Set when the scenario is over, to end the waits of its threads.
        self.over = threading.Event()
        #: How many waits have run out.
        self.expired = 0
        self._world, self._read, self._lock = World(), 0, threading.RLock()
        self._versions: dict[str, int] = {}
        self._numbers, self._checked = count(1), 0.0

    def get(self, kind: str, name: str, namespace: str = "") -> Obj | None:
        with self._lock:
            change = self._world.get(self.cluster.name, kind, name, namespace)
            return change.object if change else None

    def all(self, kind: str) -> list[Change]:
        with self._lock:
            return list(self._world.all(self.cluster.name, kind))

    def owned(self, owner: Obj, kind: str) -> list[Obj]:
        with self._lock:
            return [each.object for each in self._world.owned_by(self.cluster.name, owner["metadata"]["uid"], kind)]

    def latest(self, obj: Obj) -> Obj | None:
        return self.get(obj["kind"], obj["metadata"]["name"], obj["metadata"].get("namespace", ""))

    def wait(self, what: str, test: Callable[[], T | None]) -> T | None:
        """The first true answer; None if there was none in time, with Kueue at work. Raises Inconclusive."""
        session = self.session
        deadline = time.monotonic() + timeouts.paced(timeouts.CLAIM, session.slowest_write)
        while True:
            seen = self.catch_up()
            if answer := test():
                return answer
            if self.over.is_set():
                raise Inconclusive(f"the scenario ended before {what}")
            if time.monotonic() - self._checked >= timeouts.HEALTH_EVERY:
                self._checked = time.monotonic()
                session.check()
            if (remaining := deadline - time.monotonic()) <= 0:
                break
            session.recording.await_more(seen, min(remaining, timeouts.HEALTH_EVERY))
        session.fence(self.cluster.name)
        session.require_operators_at_work(self.cluster.name, f"the wait until {what}")
        self.catch_up()
        self.expired += not (answer := test())
        return answer or None

    def require(self, what: str, test: Callable[[], T | None]) -> T:
        """As `wait`, for what is only a step on the way."""
        if not (answer := self.wait(what, test)):
            raise Inconclusive(f"the wait until {what} ran out")
        return answer

    def create(self, row: Row, obj: Obj, text: str) -> Obj:
        obj["metadata"] |= {"name": f"{self.session.tag}-{next(self._numbers)}", "namespace": row.local.namespace}
        recording = self.session.recording
        recording.note("step", f"create {Ref.of(obj)} in LocalQueue {row.name}: {text}", self.cluster.name)
        begun = recording.now()
        stored = self.kube.create(obj)
        self.session.slowest_write = max(self.session.slowest_write, recording.now() - begun)
        return stored

    def remove(self, obj: Obj) -> None:
        """Delete a Workload or a Job, and wait until its quota and its nodes are free."""
        ref = Ref.of(obj)
        self.session.recording.note("step", f"delete {ref}", self.cluster.name, deletes=str(ref))
        self.kube.delete(ref)

        def gone() -> bool:
            seen = obj["metadata"]["uid"] in self._versions
            return seen and not (self.latest(obj) or self.owned(obj, "Workload") or self.owned(obj, "Pod"))

        self.require(f"{ref} is gone", gone)

    def submit(self, row: Row, aim: Aim, amounts: Units, *, steering: Obj | None = None, priority: int = 0) -> Obj:
        """A Workload with no job behind it, so that it can be as large as a quota and still cost no pod."""
        pod_sets = aim.pod_sets(amounts, aim.steering() if steering is None else steering)
        spec = {"queueName": row.local.name, "priority": priority, "podSets": pod_sets}
        body = {"apiVersion": API, "kind": "Workload", "metadata": {}, "spec": spec}
        return self.create(row, body, f"{shown(amounts)} of {aim.name}")

    @contextmanager
    def asking(
        self, row: Row, aim: Aim, amounts: Units, *, steering: Obj | None = None, priority: int = 0
    ) -> Iterator[Obj]:
        submitted = self.submit(row, aim, amounts, steering=steering, priority=priority)
        try:
            yield submitted
        finally:
            self.remove(submitted)

    def granted(self, submitted: Obj, flavor: str, amounts: Units) -> None:
        """Wait until it has quota in the flavor. Raises Wrong if it is turned down, and Untried for another flavor."""
        self.wait(f"{Ref.of(submitted)} has quota", lambda: workload.reserved(self.latest(submitted)))
        require_flavor(reserved := self.require_reserved(submitted, amounts), flavor, amounts)
        if self.config.get("waitForPodsReady") is not None:  # As its job would, or Kueue admits nothing after it.
            now = reserved["metadata"]["creationTimestamp"]
            ready = {
                "type": "PodsReady",
                "status": "True",
                "reason": "Started",
                "message": "",
                "lastTransitionTime": now,
            }
            self.kube.patch(
                Ref.of(reserved), [{"op": "add", "path": "/status/conditions/-", "value": ready}], status=True
            )

    def require_reserved(self, submitted: Obj, amounts: Units) -> Obj:
        """After a wait for it. A queue is wrong only if Kueue has said no."""
        if (now := self.latest(submitted)) and workload.reserved(now):
            return now
        if why := refusal(now):
            raise Wrong(f"does not get {shown(amounts)}; Kueue says: {why}")
        raise Inconclusive(f"Kueue did not decide on {Ref.of(submitted)} in time")

    def decided(self, submitted: Obj) -> set[str]:
        """The flavors that it gets; none if Kueue turns it down."""

        def decision() -> Obj | None:
            now = self.latest(submitted)
            return now if workload.reserved(now) or refusal(now) else None

        return workload.flavors(self.require(f"Kueue decides on {Ref.of(submitted)}", decision))

    def catch_up(self) -> int:
        """Read what has been recorded. Returns how many records that is in all."""
        with self._lock:
            records = self.session.recording.records[self._read :]
            self._read += len(records)
            for change in records:
                # What was found by a list can arrive after a later change of it.
                if isinstance(change, Change) and change.rv >= self._versions.get(change.uid, 0):
                    self._versions[change.uid] = change.rv
                    self._world.apply(change)
            return self._read


def refusal(obj: Obj | None) -> str:
    """Kueue's reason for leaving a Workload pending, once that is its decision."""
    found = condition(obj, "QuotaReserved") or {}
    why: str = found.get("message", "")
    final = found.get("reason") not in _PUT_OFF and not any(each in why for each in TRIED_AGAIN)
    return why if found.get("status") == "False" and final else ""


def require_flavor(reserved: Obj, flavor: str, amounts: Units) -> None:
    """Raises Untried."""
    assigned = (dig(each, "flavors", default={}) for each in workload.assignments(reserved))
    if others := {each[name] for each in assigned for name in amounts if name in each} - {flavor}:
        raise Untried(f"Kueue chose flavor {min(others)}, which no selector tells from {flavor}")


def shown(amounts: Units) -> str:
    return ", ".join(f"{name}={quantity(name, count)}" for name, count in amounts.items())
