"""From a history to a verdict."""

from collections.abc import Iterable

from abeyance import registry
from abeyance.history import Change, End, Gap, Header, History, Note, Violation, World
from abeyance.judge.defects import Defect, defect_anywhere, defects_near
from abeyance.judge.invariant import Invariant
from abeyance.judge.panel import Panel, extensions
from abeyance.judge.verdict import Judgement, Verdict


def judge(
    history: History,
    *,
    invariants: Iterable[type[Invariant]] | None = None,
    defects: Iterable[Defect] | None = None,
) -> Judgement:
    """Apply every invariant that holds for the history's versions, and weigh the result with the scenario's claims."""
    result = _judge(history, registry.of(Invariant).values() if invariants is None else invariants, defects)
    if lacking := [name for name in history.header.options.get("registered", ()) if name not in extensions()]:
        result.doubts.append(f"it was recorded with {', '.join(lacking)}: name their file with --extension")
    if result.verdict is not Verdict.PASSED:
        result.absent = []
    return result


def _judge(history: History, invariants: Iterable[type[Invariant]], defects: Iterable[Defect] | None) -> Judgement:
    header, world, result = history.header, World(), Judgement()
    defects = None if defects is None else list(defects)
    panel = Panel(invariants, header, world)
    recorded: list[Violation] = []
    whole, ended, moved = True, False, False
    latest: dict[str, int] = {}
    disorder = ""
    for record in history.records:
        ended = isinstance(record, End)
        if isinstance(record, Change):
            moved = moved or record.op != "found"
            if record.rv < latest.get(record.cluster, 0):
                whole = False
                disorder = disorder or (
                    f"the changes of cluster {record.cluster} are out of order: "
                    f"resource version {record.rv} follows {latest[record.cluster]}"
                )
            elif record.op != "found":
                latest[record.cluster] = record.rv
            # Past a gap the state is unknown, and judging it would raise false alarms.
            if whole:
                panel.step(record, world.apply(record))
        elif isinstance(record, Note):
            world.notice(record)
            _weigh(record, result)
            panel.notice(record)
        elif isinstance(record, Violation):
            recorded.append(record)
        elif isinstance(record, Gap):
            whole = False
            result.doubts.append(f"the record of cluster {record.cluster} has a gap: {record.reason}")
        elif whole:
            panel.end(record.t)

    checkers, derived = panel.checkers, panel.violations
    result.judged = {checker.id: checker.judged for checker in checkers}
    result.notices = list(dict.fromkeys(notice for checker in checkers for notice in checker.notices))
    result.doubts += dict.fromkeys(f"{checker.id}: {doubt}" for checker in checkers for doubt in checker.doubts)
    result.account = [line for checker in checkers for line in checker.account]
    if disorder or not ended:
        derived = []  # The records of an unfinished history are in arrival order, which proves nothing.
        result.doubts.append(disorder if ended else "the history was cut off before its end")
    result.doubts += dict.fromkeys(panel.mistakes.values())
    expected = [each for each in (defects_near(header) if defects is None else defects) if each.expected_in(header)]
    _excuse(derived + recorded, expected, result)
    _excuse_anywhere(header, defects, result)
    # Objects that were there already are subjects too, but are no exercise unless something changes.
    if result.verdict is Verdict.PASSED and not (result.claims or (moved and any(result.judged.values()))):
        result.doubts.append("nothing was exercised: no claim was made, and no invariant had a change to judge")
    # Shaking wakes controllers, which can hide a defect that is still there.
    if result.verdict is Verdict.PASSED and "seed" not in header.options:
        result.absent = expected
    return result


def _weigh(note: Note, result: Judgement) -> None:
    if note.what == "claim":
        result.claims += 1
    elif note.what == "doubt":
        result.doubts.append(note.text)
    elif note.what == "not-run":
        result.not_run = note.text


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
