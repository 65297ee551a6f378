"""One cluster's part of a recording, and the scenario's place in it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from abeyance.history import Change, Obj, World
from abeyance.kube import Ref
from abeyance.scenario.supervisor import Supervisor
from abeyance.scenario.window import Window


class Timeline:
    """The part of a Cluster that handles, claims and faults use."""

    def __init__(self, session: Supervisor, name: str) -> None:
        self.session, self.name, self.namespace = session, name, session.tag
        self.kube = session.lease.backend.kube(name)
        self.info = session.lease.clusters[name]
        self.window = Window()

    def now(self, kinds: Collection[str] | None = None) -> World:
        """The present state of the scenario's objects of these kinds."""
        return self.state_at(self.session.fence(self.name, kinds), kinds)

    def state_at(self, version: int, kinds: Collection[str] | None = None) -> World:
        """Their state at a resource version that the record is complete to."""
        world = World()
        for change in self.changes():
            if change.rv <= version and (not kinds or change.kind in kinds):
                world.apply(change)
        return world

    def changes(self) -> list[Change]:
        """All that has arrived, in order."""
        records = self.session.recording.records[:]
        own = [each for each in records if isinstance(each, Change) and each.cluster == self.name]
        return sorted(own, key=lambda change: change.rv)

    def patch(self, text: str, ref: Ref, body: Obj | list[Obj], *, status: bool = False) -> None:
        with self.acting(text):
            self.wrote(self.kube.patch(ref, body, status=status))

    def wrote(self, answer: Obj) -> None:
        self.window.wrote(int(answer["metadata"]["resourceVersion"]))

    def disturbed(self) -> None:
        """Something has been done that has no resource version. Nothing decided before it can be a witness after it."""
        self.window.wrote(self.kube.revision(Ref("v1", "Pod")))

    @contextmanager
    def acting(self, text: str, **data: Any) -> Iterator[None]:
        """A write, as a step in the history and the report. A slow one lengthens later waits."""
        self.session.recording.note("step", text, self.name, **data)
        begun = self.session.recording.now()
        with self.session.step(text):
            yield
        self.session.slowest_write = max(self.session.slowest_write, self.session.recording.now() - begun)
