"""The bookkeeping that Kueue's invariants share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from abeyance.history import Change, Header, Note, Obj, Violation, World
from abeyance.judge.grace import Clock, Suspicions, Versions
from abeyance.judge.invariant import Invariant
from abeyance.systems.kueue.kinds import workload

DOCS = "https://kueue.sigs.k8s.io/docs"


class Checker(Invariant, ABC):
    #: The watched kinds whose believable versions `self.seen` keeps.
    remembers: frozenset[str] = frozenset()

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.clock = Clock(world)
        self.suspicions = Suspicions(self.clock)
        self.seen = {kind: Versions(self.clock, _essence) for kind in self.remembers}
        self._marks: dict[tuple[str, str], set[str]] = {}
        self._born: dict[tuple[str, str], int] = {}

    @abstractmethod
    def check(self, change: Change, before: Change | None) -> Iterable[Violation]:
        """As `step`, with the clock and the versions brought up to date."""

    def step(self, change: Change, before: Change | None) -> list[Violation]:
        self.clock.advance(change.t)
        if change.kind in self.seen:
            self.seen[change.kind].record(change)
        if change.op == "created" and change.kind == "Workload":
            self._born[change.cluster, change.uid] = change.rv
        violations = [*self.suspicions.due(), *self.check(change, before)]
        if change.op == "deleted":
            self._marks.pop((change.cluster, change.uid), None)
            self._born.pop((change.cluster, change.uid), None)
        return violations

    def notice(self, note: Note) -> None:
        self.clock.notice(note)

    def end(self, t: float) -> list[Violation]:
        self.clock.advance(t)
        return self.suspicions.due()

    def first(self, subject: Change, cause: str = "violation") -> bool:
        """True once for each subject and cause."""
        marks = self._marks.setdefault((subject.cluster, subject.uid), set())
        new = cause not in marks
        marks.add(cause)
        return new

    def unmark(self, subject: Change, cause: str = "violation") -> None:
        """Take back `first`, for a suspicion that came to nothing."""
        self._marks.get((subject.cluster, subject.uid), set()).discard(cause)

    def count(self, subject: Change) -> None:
        self.judged += self.first(subject, "counted")

    def born(self, wl: Change) -> int:
        """The resource version at which the Workload was created; 0 if that was before the recording."""
        return self._born.get((wl.cluster, wl.uid), 0)

    def cluster_queues(self, wl: Change) -> list[Change]:
        """The believable versions of the ClusterQueue in which the Workload has its reservation."""
        return self.seen["ClusterQueue"].of(wl.cluster, workload.reserving_queue(wl.object), born=self.born(wl))

    def config(self, cluster: str) -> Obj:
        return kueue_config(self.header, cluster) or {}


def kueue_config(header: Header, cluster: str) -> Obj | None:
    """Kueue's Configuration, or None where the cluster has no Kueue."""
    kueue = header.clusters[cluster].components.get("kueue") if cluster in header.clusters else None
    return kueue.config if kueue else None


def newly_reserved(change: Change, before: Change | None) -> bool:
    if change.kind != "Workload" or change.op != "changed" or not before:
        return False
    return workload.reserved(change.object) and not workload.reserved(before.object)


def named(subject: Change) -> str:
    return f"{subject.subject} (cluster {subject.cluster})"


def _essence(obj: Obj) -> object:
    return obj["metadata"]["uid"], obj.get("spec"), (obj.get("status") or {}).get("reclaimablePods")
