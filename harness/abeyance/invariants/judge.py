"""From a history to a verdict."""

import traceback
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from abeyance.history import Change, End, Gap, Header, History, Note, Violation, World
from abeyance.invariants.base import Invariant
from abeyance.invariants.catalogue import INVARIANTS, REGISTERED
from abeyance.invariants.defects import Defect, defects_near
from abeyance.invariants.verdict import Judgement, Verdict
from abeyance.invariants.versions import within


def judge(
    history: History,
    *,
    invariants: Iterable[type[Invariant]] = INVARIANTS,
    defects: Iterable[Defect] | None = None,
) -> Judgement:
    """Apply every invariant that holds for the history's versions, and weigh the result with the scenario's claims."""
    try:
        result = _judge(history, invariants, defects)
    except Exception as error:
        if not (mistake := _in_extension(error)):
            raise
        # What the scenario's claims and our own invariants show still stands.
        ours = [each for each in invariants if each not in REGISTERED.values()]
        try:
            result = _judge(history, ours, defects)
        except Exception as again:
            if not _in_extension(again):
                raise
            result = _judge(history, (), defects)
        result.doubts.append(mistake)
    if lacking := [name for name in history.header.options.get("registered", ()) if name not in REGISTERED]:
        result.doubts.append(f"it was recorded with {', '.join(lacking)}: name their file with --extension")
    if result.verdict is not Verdict.PASSED:
        result.absent = []
    return result


def _in_extension(error: Exception) -> str:
    """Where a team's own code raised it, or the empty string. That says nothing of the operator."""
    modules = {each.__module__ for each in REGISTERED.values()}
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") in modules:
            return f"{PurePath(frame.f_code.co_filename).name}, line {line}, raised {type(error).__name__}: {error}"
    return ""


def _judge(history: History, invariants: Iterable[type[Invariant]], defects: Iterable[Defect] | None) -> Judgement:
    header, world, result = history.header, World(), Judgement()
    checkers = [each(header, world) for each in invariants if _applies(each, header) and each.concerns(header)]
    watching: dict[str, list[Invariant]] = defaultdict(list)
    for checker in checkers:
        for kind in checker.watches:
            watching[kind].append(checker)

    derived: list[Violation] = []
    recorded: list[Violation] = []
    whole, ended, moved = True, False, False
    for record in history.records:
        ended = isinstance(record, End)
        if isinstance(record, Change):
            moved = moved or record.op != "found"
            # Past a gap the state is unknown, and judging it would raise false alarms.
            if whole:
                before = world.apply(record)
                for checker in watching[record.kind]:
                    derived += checker.step(record, before)
        elif isinstance(record, Note):
            world.notice(record)
            _weigh(record, result)
            for checker in checkers:
                checker.notice(record)
        elif isinstance(record, Violation):
            recorded.append(record)
        elif isinstance(record, Gap):
            whole = False
            result.doubts.append(f"the record of cluster {record.cluster} has a gap: {record.reason}")
        elif whole:
            derived += [violation for checker in checkers for violation in checker.end(record.t)]

    result.judged = {checker.id: checker.judged for checker in checkers}
    result.notices = list(dict.fromkeys(notice for checker in checkers for notice in checker.notices))
    result.doubts += dict.fromkeys(f"{checker.id}: {doubt}" for checker in checkers for doubt in checker.doubts)
    result.account = [line for checker in checkers for line in checker.account]
    if not ended:
        derived = []  # The records of an unfinished history are in arrival order, which proves nothing.
        result.doubts.append("the history was cut off before its end")
    expected = [each for each in (defects_near(header) if defects is None else defects) if each.expected_in(header)]
    _excuse(derived + recorded, expected, result)
    # Objects that were there already are subjects too, but are no exercise unless something changes.
    if result.verdict is Verdict.PASSED and not (result.claims or (moved and any(result.judged.values()))):
        result.doubts.append("nothing was exercised: no claim was made, and no invariant had a change to judge")
    # Shaking wakes controllers, which can hide a defect that is still there.
    if result.verdict is Verdict.PASSED and "seed" not in header.options:
        result.absent = expected
    return result


def _applies(invariant: type[Invariant], header: Header) -> bool:
    components = (cluster.components.get(invariant.component) for cluster in header.clusters.values())
    present = [each for each in components if each]
    return not invariant.component or any(within(each.version, invariant.versions) for each in present)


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
