"""A Workload begins with the priority that its job names."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Violation, World, dig
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import PREBUILT, PRIORITY_CLASS, JobChecker, mark
from abeyance.systems.kueue.kinds import workload


class PriorityComesFromClass(JobChecker):
    id = "priority-comes-from-class"
    claim = "a new Workload has the value of its job's WorkloadPriorityClass, or else of its pods' PriorityClass"
    source = f"{DOCS}/concepts/workload_priority_class/"
    exceptions = "A class or label that has been edited; pod sets that disagree; prebuilt Workloads."
    remembers = frozenset({"WorkloadPriorityClass", "PriorityClass"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The jobs whose label has been edited, of which Kueue may have read either.
        self._relabelled: set[str] = set()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.op == "deleted":
            self._relabelled.discard(change.uid)
        elif change.kind in self.kinds and before and self._class_of(before) != self._class_of(change):
            self._relabelled.add(change.uid)
        if change.kind != "Workload" or change.op != "created" or not (jobs := self.owners(change)):
            return
        job = jobs[0]
        if mark(job, PREBUILT) or any(each.uid in self._relabelled for each in jobs):
            return
        if not (named_class := self._class_of(job)) or any(self._class_of(each) != named_class for each in jobs):
            return
        source = self.world.get(change.cluster, *named_class)
        # A class's value counts only if it has never been another.
        if not source or source.object["metadata"].get("generation", 1) != 1:
            return
        if len(self.seen[source.kind].of(change.cluster, source.name)) > 1:
            return
        self.count(change)
        if (given := workload.priority(change.object)) != source.object["value"]:
            yield self.violation(
                f"{named(change)} did not get the priority of its job's class:",
                source.line(f"has the value {source.object['value']}"),
                job.line(f"names {source.name}"),
                change.line(f"created with priority {given}"),
            )

    def _class_of(self, job: Change) -> tuple[str, str] | None:
        """None also where its pod sets disagree: some kinds then have rules of their own."""
        if name := dig(job.object, "metadata", "labels", PRIORITY_CLASS):
            return "WorkloadPriorityClass", name
        pod_sets = (self.kinds[job.kind].pod_sets(job.object) or {}).values()
        specs = [job.object["spec"]] if job.kind == "Pod" else [each.spec for each in pod_sets]
        names = {each.get("priorityClassName") for each in specs}
        own = dig(job.object, "spec", "runPolicy", "schedulingPolicy", "priorityClass")
        return ("PriorityClass", name) if len(names) == 1 and (name := names.pop()) and not own else None
