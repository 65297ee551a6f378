"""Quotas as ClusterQueues and Cohorts declare them, and the running total of what is reserved against them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, Obj, World, dig
from abeyance.judge.grace import Clock
from abeyance.judge.quantity import parse_quantity
from abeyance.systems.kueue.invariants.checker import newly_reserved
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import written_quotas

#: A flavor and a resource.
Pool = tuple[str, str]
#: A kind (ClusterQueue or Cohort) and a name.
Node = tuple[str, str]

_ZERO = Fraction(0)
_REPLACES = "kueue.x-k8s.io/workload-slice-replacement-for"


class Limits(NamedTuple):
    nominal: Fraction = _ZERO
    #: None is unlimited.
    borrowing: Fraction | None = None
    lending: Fraction | None = None

    @classmethod
    def of(cls, written: Obj) -> "Limits":
        limits = (written.get("borrowingLimit"), written.get("lendingLimit"))
        borrowing, lending = (None if limit is None else parse_quantity(limit) for limit in limits)
        return cls(parse_quantity(written["nominalQuota"]), borrowing, lending)


class Balance(NamedTuple):
    """What a node owns or is lent, what is drawn from that, and the part of it that it does not lend."""

    owned: Fraction
    drawn: Fraction
    kept: Fraction

    @classmethod
    def of(cls, declared: Limits, used: Fraction, members: Iterable["Balance"]) -> "Balance":
        owned, drawn = declared.nominal, used
        for member in members:
            owned += member.owned - member.kept
            drawn += max(_ZERO, member.drawn - member.kept)
        return cls(owned, drawn, _ZERO if declared.lending is None else max(_ZERO, owned - declared.lending))


def quota(holder: Change | None, pool: Pool) -> Limits | None:
    """What a ClusterQueue or a Cohort declares for `pool`."""
    written = written_quotas(holder.object if holder else None)
    return next((Limits.of(each) for own, each in written if own == pool), None)


def parent(holder: Change | None) -> str:
    """The cohort that a ClusterQueue or a Cohort belongs to, or the empty string."""
    spec = dig(holder and holder.object, "spec", default={})
    return str(spec.get("cohortName") or spec.get("parentName") or "")


class Ledger:
    """What is reserved in each ClusterQueue."""

    def __init__(self, world: World, clock: Clock) -> None:
        self._world = world
        self._clock = clock
        self._held: dict[tuple[str, str], tuple[str, dict[Pool, Fraction]]] = {}
        self._totals: dict[tuple[str, str, Pool], Fraction] = {}
        self._released: deque[tuple[float, tuple[str, str, Pool], Fraction]] = deque()
        #: The sums of `_released`.
        self._freed: dict[tuple[str, str, Pool], Fraction] = {}

    def record(self, wl: Change, before: Change | None) -> None:
        obj, key = wl.object, (wl.cluster, wl.uid)
        new = newly_reserved(wl, before)
        if workload.mirrors_variant(obj) or not (new or wl.op == "found" or key in self._held):
            return
        # Kueue frees the quota of a deactivated Workload at once, before the status says so.
        holds = wl.op != "deleted" and workload.reserved(obj) and workload.active(obj) and not workload.finished(obj)
        self._set(key, workload.reserving_queue(obj), workload.usage(obj) if holds else {})
        if new:
            # An elastic job's new slice takes over the old one's quota, and the old one finishes afterwards.
            name = dig(obj, "metadata", "annotations", _REPLACES, default="").rpartition("/")[2]
            if old := self._world.get(wl.cluster, "Workload", name, wl.namespace):
                self._set((old.cluster, old.uid), "", {})

    def held(self, wl: Change) -> Mapping[Pool, Fraction]:
        return self._held.get((wl.cluster, wl.uid), ("", {}))[1]

    def used(self, cluster: str, queue: str, pool: Pool) -> Fraction:
        return self._totals.get((cluster, queue, pool), _ZERO)

    def lately_used(self, cluster: str, queue: str, pool: Pool) -> Fraction:
        """The most that Kueue may believe to be in use."""
        self._expire()
        return self.used(cluster, queue, pool) + self._freed.get((cluster, queue, pool), _ZERO)

    def holders(self, cluster: str, queue: str, pool: Pool) -> Iterator[tuple[Change, Fraction]]:
        """A full scan, for evidence."""
        for (where, uid), (name, usage) in self._held.items():
            if (where, name) == (cluster, queue) and pool in usage and (wl := self._world.by_uid(cluster, uid)):
                yield wl, usage[pool]

    def _set(self, key: tuple[str, str], queue: str, usage: dict[Pool, Fraction]) -> None:
        old_queue, old = self._held.pop(key, ("", {}))
        if usage:
            self._held[key] = queue, usage
        if (old_queue, old) == (queue, usage):
            return
        for pool, amount in usage.items():
            self._totals[key[0], queue, pool] = self.used(key[0], queue, pool) + amount
        for pool, amount in old.items():
            account = key[0], old_queue, pool
            self._totals[account] -= amount
            if not self._totals[account]:
                del self._totals[account]
            kept = usage.get(pool, _ZERO) if queue == old_queue else _ZERO
            if amount > kept:
                self._released.append((self._clock.now, account, amount - kept))
                self._freed[account] = self._freed.get(account, _ZERO) + amount - kept
        self._expire()

    def _expire(self) -> None:
        while self._released and self._clock.past(self._released[0][0]):
            _, account, amount = self._released.popleft()
            self._freed[account] -= amount
            if not self._freed[account]:
                del self._freed[account]
