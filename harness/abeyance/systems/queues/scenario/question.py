"""What is asked of every LocalQueue, flavor by flavor: one column of the table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import ClassVar

from abeyance.history import Obj, is_true
from abeyance.judge import Verdict
from abeyance.systems.kueue.saved import Finding
from abeyance.systems.queues.aims import Aim, within_reach
from abeyance.systems.queues.given import Given
from abeyance.systems.queues.quotas import Quotas, Units, quantity
from abeyance.systems.queues.rows import Row
from abeyance.systems.queues.scenario.bench import Bench, Untried, Wrong


@dataclass(frozen=True)
class Outcome:
    #: Empty where there was nothing to try.
    verdict: str
    lines: Sequence[str]
    #: As a cell's.
    has: Mapping[str, str] = field(default_factory=dict)
    #: Whether Kueue was asked and did as expected, in an outcome that has not passed and has nothing.
    confirmed: bool = False


class Question(ABC):
    column: ClassVar[str]
    place: ClassVar[int]
    #: The name of the check, and its claim, with {} for the LocalQueue.
    check: ClassVar[str]
    claim: ClassVar[str]
    #: Whether all LocalQueues of a ClusterQueue have the same answer, so that one is asked for them all.
    shared: ClassVar[bool] = False
    #: Whether it is about the user's nodes. If not, a flavor with a topology gets a node that has room for anything.
    on_nodes: ClassVar[bool] = False

    def __init__(self, bench: Bench, given: Given, aims: Mapping[str, Mapping[str, Aim]], rows: Sequence[Row]) -> None:
        """`aims` are by ClusterQueue and flavor, and `rows` are the LocalQueues that can be asked."""
        self.bench, self.given, self.aims, self.rows = bench, given, aims, rows
        #: What is worth saying although it changes no verdict.
        self.notices: list[str] = []
        queues, cohorts = bench.all("ClusterQueue"), bench.all("Cohort")
        self.quotas = Quotas([*cohorts, *(each for each in queues if is_true(each.object, "Active"))])
        #: The same if inactive queues lend too.
        self.ceiling = Quotas([*cohorts, *queues])
        self._count_inactive()

    @classmethod
    def mistakes(cls, given: Given) -> list[Finding]:
        """Those of the files that this question reports."""
        return []

    @abstractmethod
    def ask(self, row: Row, aim: Aim) -> Outcome:
        """Raises Wrong, Untried and Inconclusive."""

    def borrows(self, aim: Aim) -> bool:
        """Whether asking takes more than the queue's own quota, so that the rest of its cohort tree must wait."""
        return True

    def reach(self, aim: Aim, quotas: Quotas | None = None) -> Units:
        """All that the queue can get now."""
        left = {name: (quotas or self.quotas).left(aim.queue, (aim.name, name)) for name in aim.quotas}
        return aim.askable({name: count for name, count in left.items() if within_reach(name, count)})

    @contextmanager
    def rivals_full(self, row: Row, aim: Aim, steering: Obj, *, priority: int = 0) -> Iterator[None]:
        """Within the block, the queue has all that it can get of the flavors that Kueue would choose first."""
        with ExitStack() as held:
            for rival in (self.aims[aim.queue][name] for name in aim.rivals(steering)):
                if amounts := self.reach(rival):
                    filler = held.enter_context(
                        self.bench.asking(row, rival, amounts, steering=steering, priority=priority)
                    )
                    try:
                        self.bench.granted(filler, rival.name, amounts)
                    except Wrong:
                        raise Untried(f"flavor {rival.name} comes before {aim.name}, and could not be filled") from None
            yield

    def _count_inactive(self) -> None:
        """Kueue does not document whether an inactive ClusterQueue lends, so it is asked once."""
        pairs = ((row, aim) for row in self.rows for aim in self.aims[row.queue].values())
        for row, aim in pairs:
            least, most = self.reach(aim), self.reach(aim, self.ceiling)
            if least != most and not (self.on_nodes and aim.has_topology):
                with suppress(Wrong, Untried), self.rivals_full(row, aim, aim.steering()):
                    if least:  # After this, a refusal cannot come of a cache that is still filling.
                        with self.bench.asking(row, aim, least) as sure:
                            self.bench.granted(sure, aim.name, least)
                    with self.bench.asking(row, aim, most) as probe:
                        if aim.name in self.bench.decided(probe):
                            self.quotas = self.ceiling
                return


def got(aim: Aim, amounts: Units, manner: str) -> Outcome:
    """The outcome of a queue that was given these amounts. `manner` tells them from another column's."""
    texts = {name: quantity(name, count) for name, count in amounts.items()}
    lines = [f"{aim.name} {name}={text}" for name, text in texts.items()]
    has = {f"{name} of {aim.name} {manner}": text for name, text in texts.items()}
    if aim.left_out:
        why = f"not tried: {', '.join(aim.left_out)} of {aim.name}, which a Workload cannot ask for directly"
        return Outcome(Verdict.NOT_RUN, [*lines, why], has)
    return Outcome(Verdict.PASSED, lines, has) if lines else Outcome("", [f"{aim.name}: none"])
