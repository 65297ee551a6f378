"""From a history to a verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator

from abeyance import registry
from abeyance.history import Change, End, Gap, Header, History, Note, Record, Violation, World
from abeyance.history.remarks import Remark
from abeyance.judge.defects import Defect, defect_anywhere, defects_near
from abeyance.judge.invariant import Invariant
from abeyance.judge.obligations import AT_REST, Obligation
from abeyance.judge.panel import Open, Panel, extensions
from abeyance.judge.verdict import Judgement, Verdict


def judge(
    history: History,
    *,
    invariants: Iterable[type[Invariant]] | None = None,
    defects: Iterable[Defect] | None = None,
) -> Judgement:
    """Apply every invariant that holds for the history's versions, and weigh the result with the scenario's claims."""
    reader = Judge(history.header, invariants=invariants, defects=defects)
    reader.read(history.records)
    return reader.judgement()


class Judge:
    """Reads a history as it grows, each record once. Only records move it, so `check` gives the same verdict."""

    def __init__(
        self,
        header: Header,
        *,
        invariants: Iterable[type[Invariant]] | None = None,
        defects: Iterable[Defect] | None = None,
    ) -> None:
        self.header, self.world = header, World()
        self._panel = Panel(registry.of(Invariant).values() if invariants is None else invariants, header, self.world)
        self._defects = None if defects is None else list(defects)
        self._recorded: list[Violation] = []
        self._doubts: list[str] = []
        self._remarks: list[Remark] = []
        self._claims, self._not_run, self._disorder = 0, "", ""
        self._whole, self._ended, self._moved = True, False, False
        self._latest: dict[str, int] = {}

    @property
    def stopped_short(self) -> bool:
        """Whether a claim of the scenario's has broken, or it was not run. What it left open then says nothing."""
        return bool(self._recorded or self._not_run)

    def open(self) -> list[Open]:
        """What was open at the last note `look`."""
        return self._panel.open() if self._whole else []

    def read(self, records: Iterable[Record]) -> None:
        for record in records:
            self._ended = isinstance(record, End)
            if isinstance(record, Change):
                self._change(record)
            elif isinstance(record, Note) and record.what == "remarks":
                self._remarks += [Remark(**each) for each in record.data["remarks"]]
            elif isinstance(record, Note):
                self._note(record)
            elif isinstance(record, Violation):
                self._recorded.append(record)
            elif isinstance(record, Gap):
                self._whole = False
                self._doubts.append(f"the record of cluster {record.cluster} has a gap: {record.reason}")
            elif self._whole:
                self._panel.end(record.t)

    def judgement(self, *, so_far: bool = False) -> Judgement:
        """What it has read shows. `so_far` says that the records are in order, although their end is yet to come."""
        header, checkers, derived = self.header, self._panel.checkers, self._panel.violations
        result = Judgement(doubts=self._doubts[:], claims=self._claims, not_run=self._not_run)
        result.remarks = self._remarks[:]
        result.judged = {checker.id: checker.judged for checker in checkers}
        result.undecided = dict(sum((checker.undecided for checker in checkers), Counter()))
        result.notices = list(dict.fromkeys(notice for checker in checkers for notice in checker.notices))
        result.doubts += dict.fromkeys(f"{checker.id}: {doubt}" for checker in checkers for doubt in checker.doubts)
        result.account = [line for checker in checkers for line in checker.account]
        if self._disorder or not (self._ended or so_far):
            derived = []  # The records of an unfinished history are in arrival order, which proves nothing.
            result.doubts.append(self._disorder if self._ended or so_far else "the history was cut off before its end")
        else:
            self._weigh_obligations(result)
        result.doubts += dict.fromkeys(self._panel.mistakes.values())
        defects = defects_near(header) if self._defects is None else self._defects
        expected = [each for each in defects if each.expected_in(header)]
        _excuse(derived + self._recorded, expected, result)
        _excuse_anywhere(header, self._defects, result)
        # Objects that were there already are subjects too, but are no exercise unless something changes.
        if result.verdict is Verdict.PASSED and not (result.claims or (self._moved and any(result.judged.values()))):
            result.doubts.append("nothing was exercised: no claim was made, and no invariant had a change to judge")
        if lacking := [name for name in header.options.get("registered", ()) if name not in extensions()]:
            result.doubts.append(f"it was recorded with {', '.join(lacking)}: name their file with --extension")
        # Shaking wakes controllers, which can hide a defect that is still there.
        if result.verdict is Verdict.PASSED and "seed" not in header.options:
            result.absent = expected
        return result

    def _change(self, change: Change) -> None:
        self._moved = self._moved or change.op != "found"
        if change.rv < self._latest.get(change.cluster, 0):
            self._whole = False
            self._disorder = self._disorder or (
                f"the changes of cluster {change.cluster} are out of order: "
                f"resource version {change.rv} follows {self._latest[change.cluster]}"
            )
        elif change.op != "found":
            self._latest[change.cluster] = change.rv
        # Past a gap the state is unknown, and judging it would raise false alarms.
        if self._whole:
            self._panel.step(change, self.world.apply(change))

    def _note(self, note: Note) -> None:
        self.world.notice(note)
        if note.what == "claim":
            self._claims += 1
        elif note.what == "doubt":
            self._doubts.append(note.text)
        elif note.what == "not-run":
            self._not_run = note.text
        elif self._whole and note.what == "look":
            self._panel.look(note.t, over=note.data["over"])
        elif self._whole and note.what == "witness":
            self._panel.witness(note)
        elif self._whole and note.what == "teardown":
            self._panel.end(note.t, teardown_follows=True)
        if note.what not in ("look", "witness"):
            self._panel.notice(note)

    def _weigh_obligations(self, result: Judgement) -> None:
        checkers = self._panel.checkers
        result.obligations = [each for it in checkers for each in (*it.suspicions.unmet, *it.obligations.unmet)]
        unjudged = [each for each in result.obligations if not each.broken]
        if not self.header.options.get(AT_REST):
            if ids := sorted({each.id for each in unjudged} | {it.id for it in checkers if it.obligations.late}):
                result.notices.append(f"not judged, since the history has no witnesses: what {', '.join(ids)} awaited")
            if kinds := sorted({kind for it in checkers for kind in it.unrecorded}):
                result.notices.append(f"not judged, since the history does not record them: {', '.join(kinds)}")
        elif not self.stopped_short:
            result.doubts += _still_open(unjudged)


def _still_open(obligations: list[Obligation]) -> Iterator[str]:
    for id_, count in Counter(each.id for each in obligations).items():
        summary = next(each for each in obligations if each.id == id_).violation.summary.removesuffix(":")
        more = f" (and {count - 1} more)" if count > 1 else ""
        yield f"{id_}: no witness showed that the operator had its chance, and this was still open: {summary}{more}"


def _excuse(violations: list[Violation], defects: list[Defect], result: Judgement) -> None:
    unused = [(defect, signature) for defect in defects for signature in defect.signatures]
    for violation in violations:
        match = next((pair for pair in unused if pair[1].fits(violation)), None)
        if match:
            unused.remove(match)
            result.excused.append((match[0], violation))
        else:
            result.violations.append(violation)


def _excuse_anywhere(header: Header, defects: Iterable[Defect] | None, result: Judgement) -> None:
    """Apply the defects that name no scenario to the violations that are left."""
    found = [(defect_anywhere(each, header, defects), each) for each in result.violations]
    result.excused += [(defect, each) for defect, each in found if defect]
    result.violations = [each for defect, each in found if not defect]
