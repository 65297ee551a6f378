"""The bookkeeping of the invariants that ask the model of admission."""

from abc import abstractmethod
from collections.abc import Iterable

from abeyance.history import Change, Header, Violation, World
from abeyance.systems.kueue.invariants.checker import Checker, kueue_config
from abeyance.systems.kueue.invariants.model import KINDS, State
from abeyance.systems.kueue.invariants.model.state import Effect

#: How many objects the model may look at, to begin with and for each change. This keeps judging linear.
_WORK_AT_FIRST, _WORK_PER_CHANGE = 5000, 8


class ModelChecker(Checker):
    watches = KINDS

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        whole = bool(header.options.get("whole_cluster"))
        self.states = {
            cluster: State(config, recorded=self.recorded, whole=whole)
            for cluster in header.clusters
            if (config := kueue_config(header, cluster)) is not None
        }
        self._allowance = _WORK_AT_FIRST

    @abstractmethod
    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> Iterable[Violation]:
        """As `check`, for a change that bears on admission. `state` already includes it."""

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        self._allowance += _WORK_PER_CHANGE
        state = self.states.get(change.cluster)
        effect = state.apply(change) if state else None
        return () if state is None or effect is None else self.react(state, change, before, effect)

    @property
    def can_afford(self) -> bool:
        return sum(each.work for each in self.states.values()) < self._allowance

    def leave_undecided(self, subject: Change, reason: object) -> None:
        """Count it once for each reason."""
        if self.first(subject, f"undecided: {reason}"):
            self.undecided[str(reason)] += 1
