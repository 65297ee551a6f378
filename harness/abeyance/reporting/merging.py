"""The shards of a run as one run: a conformance.json, a junit.xml, and the histories that they name."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from xml.etree import ElementTree

from abeyance.errors import InputError
from abeyance.reporting import output
from abeyance.reporting.conformance import FILE, amend, read_conformance, write_conformance
from abeyance.reporting.ownership import PAGE
from abeyance.reporting.runs import SavedRun, history_of, overall

JUNIT = "junit.xml"
_OF_A_SHARD = re.compile(r""" --(shard|durations) ([^\s'"]|'[^']*'|"[^"]*")+""")
_COUNTS = ("tests", "failures", "errors", "skipped")


def is_merged(folder: Path) -> bool:
    with suppress(InputError):
        return read_conformance(folder).merged
    return False


def shards_of(runs: Sequence[SavedRun]) -> list[SavedRun]:
    """The shards, if all that answered are shards of one run. Of one that ran twice, the later that ran to its end."""
    if len({each.shard and each.shard.plan for each in runs if each.stored}) != 1:
        return []
    ranked = sorted(runs, key=lambda each: (bool(each.complete), each.date))
    chosen = {each.shard.index: each for each in ranked if each.shard}
    return [chosen[index] for index in sorted(chosen)]


def merge(runs: Sequence[SavedRun], out: Path, missing: Sequence[str]) -> None:
    """Write `shards_of(runs)` into `out`, with the answer of all the `runs`. Raises InputError."""
    shards = shards_of(runs)
    rendered = (out / PAGE, out / "allure-report")
    if not is_merged(out) and any(not any(map(each.is_relative_to, rendered)) for each in output.results_in(out)):
        raise InputError(f"{out}: holds a run, which the merged shards would replace; name another folder with --out")
    output.check(out, [FILE, JUNIT])
    left_out = [f"{run.folder.name} is left out; it was {run.answer.line}" for run in runs if run not in shards]
    whole = overall(runs, missing)
    problems = list(dict.fromkeys([*missing, *left_out, *(text for run in shards for text in run.answer.problems)]))
    junit = _junit(shards, [*missing, *(left_out if whole.status else ())])
    reports = [read_conformance(each.folder) for each in shards]
    totals = {
        (suite, profile): outcome["total"]
        for report in reports
        for suite, profiles in report.suites.items()
        for profile, outcome in profiles.items()
        if "total" in outcome and not problems
    }
    _gather_histories(shards, out)
    write_conformance(
        out / FILE,
        [result for run in shards for result in run.results],
        totals=totals,
        command=_OF_A_SHARD.sub("", shards[0].command),
        backend=shards[0].backend,
        seed=reports[0].seed,
        complete=not missing,
        answer=replace(overall(shards), status=whole.status, problems=problems),
    )
    gates = [run.changes for run in shards if run.changes is not None]
    changes = {"changes": [asdict(each) for gate in gates for each in gate]} if gates else {}
    amend(out, merged=True, date=max(each.date for each in shards), **changes)
    with output.writing(out / JUNIT) as file:
        file.write(junit)


def _gather_histories(shards: Sequence[SavedRun], out: Path) -> None:
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        for run in shards:
            root = (run.folder / "histories").resolve()
            for path in filter(None, (history_of(run.folder, each) for each in run.results)):
                if path.is_file() and path.resolve().is_relative_to(root):
                    copy = Path(scratch, path.resolve().relative_to(root))
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
        output.replace_tree(out / "histories", Path(scratch))


def _junit(shards: Sequence[SavedRun], lacking: list[str]) -> str:
    """Each shard's test suite, and an error for all that is lacking: a reader of JUnit alone must not see green."""
    root = ElementTree.Element("testsuites", name="abeyance")
    for run in shards:
        path = run.folder / JUNIT
        try:
            root.extend(list(ElementTree.parse(path).iter("testsuite")))
        except FileNotFoundError:
            lacking = [*lacking, f"{run.folder.name} has no {JUNIT}"]
        except (OSError, ElementTree.ParseError) as error:
            raise InputError(f"{path}: {error}") from None
    if lacking:
        count = str(len(lacking))
        suite = ElementTree.SubElement(root, "testsuite", name="shards", tests=count, errors=count, failures="0")
        for text in lacking:
            case = ElementTree.SubElement(suite, "testcase", classname="shards", name=text)
            ElementTree.SubElement(case, "error", message=text)
    root.attrib |= {name: str(sum(int(suite.get(name, 0)) for suite in root)) for name in _COUNTS}
    return f'<?xml version="1.0" encoding="utf-8"?>{ElementTree.tostring(root, encoding="unicode")}\n'
