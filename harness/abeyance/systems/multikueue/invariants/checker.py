"""The bookkeeping that MultiKueue's invariants share.

Changes on different clusters reach a checker in no certain order, so most of these collect, and judge at the end.
"""

from abeyance.history import Change, Header, Note, World
from abeyance.judge.invariant import Invariant
from abeyance.judge.job_kind import job_kinds
from abeyance.systems.multikueue.invariants.surveys import Surveys
from abeyance.systems.multikueue.kinds import delegated, is_copy

CONCEPT = "https://kueue.sigs.k8s.io/docs/concepts/multikueue/"
#: What a manager's object and its copies have in common: kind, namespace and name.
Name = tuple[str, str, str]


def name_of(change: Change) -> Name:
    return change.kind, change.namespace, change.name


def is_job(change: Change) -> bool:
    """A plain pod is left out: it stays on the manager, gated, and its status is mirrored by rules of its own."""
    return change.kind != "Pod" and change.kind in job_kinds()


def has_manager(header: Header) -> bool:
    return any(each.role == "manager" and "kueue" in each.components for each in header.clusters.values())


class FleetChecker(Invariant):
    component = "kueue"
    source = CONCEPT

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.surveys = Surveys()
        #: The workers that the manager has been cut off from, at any time so far.
        self.cut_off: set[str] = set()

    @classmethod
    def concerns(cls, header: Header) -> bool:
        return has_manager(header)

    def notice(self, note: Note) -> None:
        self.surveys.notice(note)
        if note.what == "fault" and note.data.get("kind") == "cut":
            self.cut_off.add(note.cluster)

    def on_manager(self, change: Change) -> bool:
        return self._role(change) == "manager"

    def on_worker(self, change: Change) -> bool:
        return self._role(change) == "worker"

    def is_original(self, change: Change) -> bool:
        """Whether it is a manager's job that is left to MultiKueue."""
        return self.on_manager(change) and is_job(change) and delegated(change.object)

    def is_copy(self, change: Change) -> bool:
        return self.on_worker(change) and is_copy(change.object)

    def _role(self, change: Change) -> str:
        cluster = self.header.clusters.get(change.cluster)
        return cluster.role if cluster else ""
