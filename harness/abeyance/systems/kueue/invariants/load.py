"""What a queue's Workloads add up to. A queue's status, and every view of it, is held to this one sum."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from abeyance.history import Obj
from abeyance.systems.kueue.kinds import workload


def waits(wl: Obj) -> bool:
    idle = workload.finished(wl) or not workload.active(wl) or workload.mirrors_variant(wl)
    return not (idle or workload.reserved(wl))


def holds(wl: Obj) -> bool:
    return workload.reserved(wl) and not workload.finished(wl) and not workload.mirrors_variant(wl)


class Load:
    def __init__(self, workloads: Iterable[Obj] = ()) -> None:
        self.pending = self.reserving = self.admitted = self.finished = 0
        #: By flavor and resource: of all that hold quota, and of those that are admitted.
        self.reservation: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
        self.usage: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
        for each in workloads:
            self.add(each)

    @property
    def empty(self) -> bool:
        return not (self.pending or self.reserving or self.finished)

    def add(self, wl: Obj, times: int = 1) -> None:
        """With `times` of -1, take the Workload away again."""
        self.pending += times * waits(wl)
        self.finished += times * workload.finished(wl)
        if not holds(wl):
            return
        admitted = workload.admitted(wl)
        self.reserving += times
        self.admitted += times * admitted
        for pool, amount in workload.usage(wl).items():
            self.reservation[pool] += times * amount
            if admitted:
                self.usage[pool] += times * amount
