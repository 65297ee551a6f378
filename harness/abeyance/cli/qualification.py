"""Running a matrix's cells in turn, and the table of what they showed."""

import signal
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from abeyance.cli.cell_inputs import inputs
from abeyance.cli.cells import CellFolder, Standing
from abeyance.cli.child import run_child
from abeyance.cli.console import complain, say, table
from abeyance.cli.matrix import UPGRADE_SUITE, Cell
from abeyance.errors import InputError, SetupError
from abeyance.locks import holders, try_lock
from abeyance.reporting import conformance, output
from abeyance.reporting.answer import worst
from abeyance.reporting.markdown import code
from abeyance.reporting.qualified import FILE, HEADING, WORDS

_COLUMNS = ("Suite", "Profile", "Components", "Kubernetes", "Backend", "Result", "Scenarios")


def run_qualification(cells: Sequence[Cell], out: Path, words: Sequence[str]) -> int:
    """Run the cells that are unfinished in `out`, each with `words` too. Returns the exit status."""
    with ExitStack() as held:
        try:
            if not try_lock(lock := out / ".lock", held):
                raise InputError(f"--out {out}: another qualification is running there: {holders(lock)}")
            output.check(out, [FILE])
        except OSError as error:
            raise InputError(f"--out {out}: {error.strerror}") from None
        held.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        standings = [Standing()] * len(cells)
        try:
            _advance(cells, standings, out, words)
        except KeyboardInterrupt:
            complain("interrupted; the same command resumes")
        finally:
            _write(cells, standings, out)
    table([_COLUMNS, *map(_row, cells, standings)])
    for cell, standing in zip(cells, standings, strict=True):
        if standing.reasons:
            say("\n  ".join([cell.name, *standing.reasons]))
    say(f"{WORDS[_status(standings)]}: {_count(standings)}; results: {out}")
    return _status(standings)


def _advance(cells: Sequence[Cell], standings: list[Standing], out: Path, words: Sequence[str]) -> None:
    folders = {}
    for at, cell in enumerate(cells):
        try:
            given = inputs(cell)
            folders[at] = CellFolder(out, cell, given.digest)
            if given.unsettled and folders[at].path.exists():
                complain(f"{cell.name} starts afresh, since {given.unsettled[0]} may have changed")
            standings[at] = folders[at].standing()
        except SetupError as error:
            standings[at] = Standing(3, "inconclusive", reasons=[str(error)])
    for at, folder in folders.items():
        cell, place = cells[at], f"cell {at + 1} of {len(cells)}, {cells[at].name}"
        if standings[at].finished:
            complain(f"{place}: {standings[at].word} (finished earlier)")
            continue
        complain(f"{place}: running")
        _write(cells, standings, out)  # Killed from here on, it leaves no table that says more than is so.
        folder.begin()
        own = ["-n0"] if cell.suite == UPGRADE_SUITE else words  # Upgrades run one at a time.
        try:
            status = run_child(cell.settings.model_copy(update={"out": folder.path}), [cell.suite, *own])
        finally:
            standings[at] = folder.standing()
        if status == 2:
            raise InputError("\n  ".join([f"{place}: its input is wrong", *standings[at].reasons]))
        complain(f"{place}: {standings[at].word}")


def _status(standings: Sequence[Standing]) -> int:
    return worst(each.status for each in standings)


def _count(standings: Sequence[Standing]) -> str:
    return f"{sum(each.status == 0 for each in standings)} of {len(standings)} cells conform"


def _row(cell: Cell, standing: Standing) -> tuple[str, ...]:
    where = cell.sources or "default", cell.kubernetes or standing.kubernetes or "default", cell.settings.backend
    return cell.suite, cell.profile, *where, standing.word, standing.scenarios


def _write(cells: Sequence[Cell], standings: Sequence[Standing], out: Path) -> None:
    lines = [f"{HEADING}{WORDS[_status(standings)]}", "", f"{_count(standings)}.", ""]
    lines += [f"| {' | '.join(_COLUMNS)} |", "|---" * len(_COLUMNS) + "|"]
    notes = []
    for cell, standing in zip(cells, standings, strict=True):
        suite, profile, sources, kubernetes, backend, word, scenarios = _row(cell, standing)
        if scenarios and (out / cell.name / conformance.FILE).exists():
            word = f"[{word}]({cell.name}/{conformance.FILE})"
        texts = [code(each).replace("|", "\\|") for each in (sources, kubernetes)]
        lines.append(f"| {' | '.join([suite, profile, *texts, backend, word, scenarios])} |")
        if standing.reasons:
            notes += ["", f"### {code(cell.name)}", "", *(f"- {code(each)}" for each in standing.reasons)]
    with output.writing(out / FILE) as file:
        file.write("\n".join([*lines, *notes, ""]))
