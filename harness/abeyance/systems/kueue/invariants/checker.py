"""The bookkeeping that Kueue's invariants share."""

from abeyance.history import Change, Header, Obj, World
from abeyance.judge.grace import Versions
from abeyance.judge.invariant import Invariant
from abeyance.systems.kueue.kinds import workload

DOCS = "https://kueue.sigs.k8s.io/docs"


class Checker(Invariant):
    component = "kueue"
    watches_teardown = True
    #: The watched kinds whose believable versions `self.seen` keeps.
    remembers: frozenset[str] = frozenset()

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.seen = {kind: Versions(self.clock, _essence) for kind in self.remembers}
        self._born: dict[tuple[str, str], int] = {}

    def remember(self, change: Change, before: Change | None) -> None:
        if change.kind in self.seen:
            self.seen[change.kind].record(change)
        if change.kind == "Workload" and change.op == "created":
            self._born[change.cluster, change.uid] = change.rv
        elif change.op == "deleted":
            self._born.pop((change.cluster, change.uid), None)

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
