"""Whether a queue gets back the quota that it has lent.

Others borrow until its nominal quota no longer fits, and it then asks for all of that. Borrowers who were not preempted
stay for the next queue's turn, so a cohort is filled once and not once for each of its queues.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from abeyance.history import Obj, dig
from abeyance.judge import Verdict
from abeyance.systems.kueue.invariants.quotas import Node
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.queues.aims import Aim
from abeyance.systems.queues.given import Given
from abeyance.systems.queues.quotas import Units
from abeyance.systems.queues.rows import Row
from abeyance.systems.queues.scenario.bench import Bench, Untried, Wrong, require_flavor
from abeyance.systems.queues.scenario.question import Outcome, Question, got


class _Loan(NamedTuple):
    row: Row
    aim: Aim
    amounts: Units


class Reclaiming(Question):
    column, place = "gets lent quota back", 5
    check, claim = "reclaiming", "{} gets back the quota that it has lent"
    shared = True

    def __init__(self, bench: Bench, given: Given, aims: Mapping[str, Mapping[str, Aim]], rows: Sequence[Row]) -> None:
        super().__init__(bench, given, aims, rows)
        #: By cohort tree and flavor, the queues that can borrow.
        self._members: dict[tuple[Node, str], dict[str, Row]] = defaultdict(dict)
        for row in rows:
            for flavor in aims[row.queue]:
                self._members[self.quotas.root(row.queue), flavor].setdefault(row.queue, row)
        #: By cohort tree, each loan and its Workload.
        self._loans: dict[Node, list[tuple[_Loan, Obj]]] = defaultdict(list)

    def ask(self, row: Row, aim: Aim) -> Outcome:
        bench, loans = self.bench, self._loans[self.quotas.root(aim.queue)]
        sure = {
            f"its quota of {aim.name} on demand, against {whom}": "" for whom in ("lower priorities", "any priority")
        }
        for each in [each for each in loans if each[0].aim.queue == aim.queue or each[0].aim.name != aim.name]:
            self._end(each)
        if not aim.nominal:
            return got(aim, {}, "")
        short = self._squeeze(aim)
        queue = bench.get("ClusterQueue", aim.queue)
        policy = dig(queue, "spec", "preemption", "reclaimWithinCohort", default="Never")
        # Above the borrowers' priority, which any policy but Never lets it preempt.
        with (
            self.rivals_full(row, aim, aim.steering(), priority=1),
            bench.asking(row, aim, aim.nominal, priority=1) as claim,
        ):
            if short and policy == "Never" and aim.name not in bench.decided(claim):
                return Outcome("", [f"{aim.name}: no, it never reclaims"], confirmed=True)
            preempted = self._give_way(claim, loans)
            require_flavor(bench.require_reserved(claim, aim.nominal), aim.name, aim.nominal)
        if not short:
            return Outcome(Verdict.PASSED, [f"{aim.name}: not at risk"], sure)
        if not preempted:
            raise Untried(f"the cohort had more of {aim.name} than its quotas say")
        if policy == "Any":
            return Outcome(Verdict.PASSED, [f"{aim.name}: yes"], sure)
        return Outcome(Verdict.PASSED, [f"{aim.name}: from lower priorities"], {next(iter(sure)): ""})

    def _squeeze(self, aim: Aim) -> bool:
        """Have others borrow until the queue is short of its nominal quota. False if they cannot borrow that much."""
        quotas, nominal = self.quotas, aim.nominal

        def short() -> bool:
            return any(quotas.left(aim.queue, (aim.name, name)) < count for name, count in nominal.items())

        for name, row in () if short() else self._members[quotas.root(aim.queue), aim.name].items():
            if name != aim.queue and (amounts := self.reach(other := self.aims[name][aim.name])):
                self._lend(_Loan(row, other, amounts))
                if short():
                    break
        return short()

    def _lend(self, loan: _Loan) -> None:
        row, aim, amounts = loan
        with self.rivals_full(row, aim, aim.steering()):
            entry = loan, self.bench.submit(row, aim, amounts)
            self._loans[self.quotas.root(aim.queue)].append(entry)
            self.quotas.draw(aim.queue, aim.name, amounts)
            try:
                self.bench.granted(entry[1], aim.name, amounts)
            except (Wrong, Untried):
                self._end(entry)
                raise Untried(f"{row.name} could not borrow {aim.name}") from None

    def _give_way(self, claim: Obj, loans: list[tuple[_Loan, Obj]]) -> int:
        """End each borrower that Kueue evicts, as its job would, until the claim has quota. Returns how many."""
        bench, ended = self.bench, 0

        def evicted() -> list[tuple[_Loan, Obj]]:
            return [each for each in loans if workload.evicted(bench.latest(each[1]))]

        while bench.wait("borrowers give way", lambda: workload.reserved(bench.latest(claim)) or bool(evicted())):
            if not (victims := evicted()):
                break
            for each in victims:
                self._end(each)
            ended += len(victims)
        return ended

    def _end(self, entry: tuple[_Loan, Obj]) -> None:
        (_, aim, amounts), submitted = entry
        self._loans[self.quotas.root(aim.queue)].remove(entry)
        self.quotas.draw(aim.queue, aim.name, amounts, back=True)
        self.bench.remove(submitted)
