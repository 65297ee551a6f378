"""A manager removes what it made on its workers, and nothing else."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Note, Violation, World, dig, is_true, owner_uids
from abeyance.judge.grace import GRACE
from abeyance.systems.kueue.invariants.checker import named
from abeyance.systems.kueue.invariants.jobs import PREBUILT, mark, terminating
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.multikueue.invariants.checker import CONCEPT, FleetChecker, Name, is_job, name_of

#: On what a scenario creates. Its every write is in the history, so a deletion that is not must be another's.
_SCENARIO_LABEL = "abeyance.dev/scenario"


class RemoteCopiesRemoved(FleetChecker):
    id = "remote-copies-removed"
    claim = "the copies of a Workload and of its job go once it has finished, lost its quota or been deleted"
    source = f"{CONCEPT}#job-flow"
    exceptions = "After a worker was cut off or turned inactive; a history that ends sooner."
    watches, watches_jobs = frozenset({"Workload", "MultiKueueCluster"}), True

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The time at work of the last step, which the closing fence came after.
        self._closed = 0.0
        self._over: dict[Name, tuple[float, Change]] = {}
        self._live: dict[tuple[str, str], Change] = {}
        self._lost_a_worker = False

    def notice(self, note: Note) -> None:
        super().notice(note)
        if note.what != "doubt":
            self._closed = self.clock.now

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Pod":
            return
        if change.kind == "MultiKueueCluster":
            was_active = before and is_true(before.object, "Active")
            self._lost_a_worker |= bool(was_active and (terminating(change) or not is_true(change.object, "Active")))
        elif self.is_copy(change) and terminating(change):
            self.judged += self._live.pop((change.cluster, change.uid), None) is not None
        elif self.is_copy(change):
            self._live[change.cluster, change.uid] = change
        elif self.on_manager(change) and change.kind == "Workload":
            if terminating(change) or workload.finished(change.object) or not workload.reserved(change.object):
                self._over.setdefault(name_of(change), (self.clock.now, change))
            else:
                self._over.pop(name_of(change), None)
        yield from ()

    def end(self, t: float) -> Iterator[Violation]:
        for copy in () if self._lost_a_worker else self._live.values():
            name = copy.name if copy.kind == "Workload" else mark(copy, PREBUILT)
            since, original = self._over.get(("Workload", copy.namespace, name), (0.0, None))
            # A manager waits for up to five minutes before it tries a lost worker again.
            if original and copy.cluster not in self.cut_off and self._closed - since >= GRACE:
                self.judged += 1
                summary = f"{named(copy)} was still there over {GRACE:g} s after the manager was done with it:"
                yield self.violation(summary, original.line("needs no copy"), copy.line("stayed"))


class ForeignObjectsLeftAlone(FleetChecker):
    """A worker's own job is not deleted for sharing its name with one on the manager."""

    id = "foreign-objects-left-alone"
    claim = "MultiKueue does not delete a worker's job that it did not create"
    source = "https://github.com/kubernetes-sigs/kueue/issues/11849"
    exceptions = "Jobs that the scenario did not create, or that have an owner or a time to live."
    watches, watches_jobs = frozenset(), True

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._originals: dict[Name, Change] = {}
        self._natives: dict[tuple[str, str], tuple[Change, Change | None]] = {}
        self._asked: set[tuple[str, str]] = set()

    def notice(self, note: Note) -> None:
        if "deletes" in note.data:
            self._asked.add((note.cluster, note.data["deletes"]))

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if self.is_original(change):
            self._originals.setdefault(name_of(change), change)
        elif (
            is_job(change)
            and self.on_worker(change)
            and not self.is_copy(change)
            and _only_the_scenario_deletes(change)
        ):
            first, deleted = self._natives.get((change.cluster, change.uid), (change, None))
            self._natives[change.cluster, change.uid] = first, deleted or (change if terminating(change) else None)
        yield from ()

    def end(self, t: float) -> Iterator[Violation]:
        for native, deleted in self._natives.values():
            if not (original := self._originals.get(name_of(native))):
                continue
            self.judged += 1
            if deleted and (native.cluster, native.subject) not in self._asked:
                yield self.violation(
                    f"{named(native)} only shared its name with a job on the manager, yet:",
                    native.line("created on the worker itself"),
                    original.line("created"),
                    deleted.line("deleted"),
                )


def _only_the_scenario_deletes(job: Change) -> bool:
    spec = dig(job.object, "spec", default={})
    expires = any("ttlSecondsAfterFinished" in each for each in (spec, dig(spec, "runPolicy", default={})))
    return bool(mark(job, _SCENARIO_LABEL)) and not owner_uids(job.object) and not expires
