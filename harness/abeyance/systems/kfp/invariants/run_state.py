"""What the API says of a run, beside what its Workflow says."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from abeyance.history import Change, Header, Line, Note, Violation, World, dig
from abeyance.systems.kfp.invariants.checker import PipelineInvariant
from abeyance.systems.kfp.kinds.workflow import persisted, phase, run_id

#: Seconds for the persistence agent to carry a phase to the API server.
_DEADLINE = 30.0
_STATES = {"Pending": "PENDING", "Running": "RUNNING", "Succeeded": "SUCCEEDED", "Failed": "FAILED", "Error": "FAILED"}
_WHEN_TERMINATED = {"Pending": "CANCELING", "Running": "CANCELING", "Failed": "CANCELED"}


@dataclass(frozen=True)
class _Phase:
    since: Line
    #: The run's states that agree with it.
    states: frozenset[str]
    persisted: bool


class RunStateAgrees(PipelineInvariant):
    """The API's state is the Workflow's phase within 30 s, and at once when the final state is marked as stored. It
    never runs ahead.
    """

    id = "run-state-agrees-with-workflow"
    claim = "a run's state comes to agree with its Workflow's phase"
    source = "https://github.com/kubeflow/pipelines/blob/2.17.0/backend/api/v2beta1/run.proto"
    exceptions = (
        "Moments at which the API was not asked; time under a fault. A terminated run may be `CANCELING`, and then "
        "`FAILED` or `CANCELED`."
    )
    watches = frozenset({"Workflow"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._phases: dict[str, list[_Phase]] = defaultdict(list)
        #: Each answer of the API, and since when no operator had been disturbed.
        self._readings: list[tuple[Note, float]] = []
        self._calm_since = 0.0

    def notice(self, note: Note) -> None:
        if note.what in ("fault", "healed"):
            self._calm_since = math.inf if self.world.disturbances else note.t
        elif note.what == "seen" and "run" in note.data:
            self._readings.append((note, self._calm_since))

    def step(self, change: Change, before: Change | None) -> list[Violation]:
        if run := run_id(change.object):
            now, stored, phases = phase(change.object), persisted(change.object), self._phases[run]
            terminated = dig(change.object, "spec", "activeDeadlineSeconds") == 0
            states = frozenset(filter(None, [_STATES.get(now), terminated and _WHEN_TERMINATED.get(now)]))
            if not phases or (phases[-1].states, phases[-1].persisted) != (states, stored):
                phases.append(_Phase(change.line(f"phase={now}" + ", final state stored" * stored), states, stored))
        return []

    def end(self, t: float) -> Iterator[Violation]:
        reported = set()
        for note, calm_since in self._readings:
            run, state = note.data["run"], note.data["state"]
            # The API was asked after this version, so its answer may reflect any later one too.
            earlier = [each for each in self._phases[run] if each.since.rv <= note.data["after"]]
            if not earlier or run in reported:
                continue
            self.judged += 1
            current = earlier[-1]
            if any(state in each.states for each in self._phases[run][len(earlier) - 1 :]):
                continue
            stale = state == "PENDING" or any(state in each.states for each in earlier)
            if not stale or current.persisted or note.t - max(current.since.t, calm_since) > _DEADLINE:
                reported.add(run)
                answer = Line(note.t, f"run {run}", f"state={state}", cluster=note.cluster)
                yield self.violation(f"the API disagrees with {current.since.subject}:", current.since, answer)
