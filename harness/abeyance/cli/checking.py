"""Judging saved things again. That can make a run's answer worse, and never better."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from abeyance.cli.console import complain, say
from abeyance.cli.dumps import Dump, dump_in, sort_files
from abeyance.errors import InputError
from abeyance.judge import Judgement, Verdict, exit_status
from abeyance.reporting import Result, explain, tally
from abeyance.reporting.answer import CUT_SHORT, Conclusion, worst
from abeyance.reporting.comparison import named_changes
from abeyance.reporting.finding import Find, survey
from abeyance.reporting.qualified import read_qualified
from abeyance.reporting.result import notices
from abeyance.reporting.runs import history_of, ignored_in, judge_file
from abeyance.reporting.shards import missing_shards


def check_places(places: Sequence[Path], *, strict: bool) -> int:
    """Say what each shows, and return the exit status."""
    finds = survey([each for each in places if each.is_dir()], spared=dump_in)
    check = _Check(strict)
    loose, dump = sort_files([each for each in places if not each.is_dir()], beside=dump_in(finds))
    for path in loose:
        check.loose(path)
    if dump:
        check.dump(dump)
        finds = [replace(each, ignored=[path for path in each.ignored if not dump.has(path)]) for each in finds]
    for find in finds:
        check.folder(find)
    reports = [each.report for each in finds if each.report]
    for sentence in missing_shards((each.shard, each.complete) for each in reports if each.shard):
        check.lacks(sentence)
    for sentence in ignored_in(finds):
        say(f"notice: {sentence}")
    return check.end()


class _Check:
    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._statuses: list[int] = []
        self._verdicts: list[Verdict] = []
        #: The verdicts of histories for which no run has answered.
        self._loose: list[Verdict] = []
        self._answers: list[str] = []

    def loose(self, path: Path) -> None:
        if judgement := self._judge(path):
            self._loose.append(judgement.verdict)

    def dump(self, dump: Dump) -> None:
        try:
            inspection = dump.system.inspect_dump(dump.paths)
        except InputError as error:
            self._unreadable(str(error))
            return
        say(f"{Conclusion(worst([inspection.status]), '', []).word}: {', '.join(map(str, dump.paths))}")
        say("\n".join(f"  {line}" for line in inspection.lines))
        self._statuses.append(inspection.status)

    def folder(self, find: Find) -> None:
        for cause in find.unreadable.values():
            self._unreadable(cause)
        results = find.report.scenarios if find.report else []
        for result in results:
            self._again(find.folder, result)
        reported = {history_of(find.folder, each) for each in results}
        for path in (each for each in find.files if each not in reported):
            self.loose(path)
        if find.report:
            self._answered(find.folder, find.report.answer)
            self._answers += [f"  {each}" for each in named_changes(find.report.changes)]
        if qualified := read_qualified(find.folder):
            self._answered(find.folder, qualified)
        if find.killed:
            self.lacks(f"{find.folder}: {CUT_SHORT}")

    def lacks(self, sentence: str) -> None:
        say(f"{Verdict.INCONCLUSIVE}: {sentence}")
        self._statuses.append(3)

    def end(self) -> int:
        if self._verdicts:
            say(f"histories: {tally(self._verdicts)}")
        if self._loose or not self._statuses:
            self._statuses.append(exit_status(self._loose, strict=self._strict))
        overall = Conclusion(worst(self._statuses), "", [])
        if self._answers:
            say("\n".join([*self._answers, f"in all: {overall.word}"]))
        return overall.status

    def _answered(self, folder: Path, answer: Conclusion) -> None:
        self._answers += [f"the answer of {folder} was {answer.line}", *(f"  {each}" for each in answer.problems)]
        self._statuses.append(answer.status)

    def _again(self, folder: Path, result: Result) -> None:
        """The run's answer has weighed what the run saw, against its baseline if it had one. Only the rest counts."""
        if self._strict and result.defects:
            self._statuses.append(1)
        if not (path := history_of(folder, result)):
            if result.verdict != Verdict.PASSED:  # A hunt keeps few of those that pass.
                say(f"{result.verdict}: {result.id}, which left no history\n  {result.headline}")
        elif not path.exists():
            self.lacks(f"{path} is missing; the run said {result.verdict}")
        elif judgement := self._judge(path):
            if judgement.verdict != result.verdict:
                say(f"  the run said {result.verdict}" + (f": {result.headline}" if result.headline else ""))
            seen = Counter(each.check for each in result.violations if not each.defect)
            if Counter(each.check for each in judgement.violations) - seen or (self._strict and judgement.excused):
                self._statuses.append(1)
            if (judgement.doubts and not result.doubts) or (judgement.not_run and result.verdict == Verdict.PASSED):
                self._statuses.append(3)

    def _judge(self, path: Path) -> Judgement | None:
        try:
            history, judgement = judge_file(path)
        except InputError as error:
            self._unreadable(str(error))
            return None
        self._verdicts.append(judgement.verdict)
        say(f"{judgement.verdict}: {path}")
        if judgement.verdict is not Verdict.PASSED:
            say(explain(judgement, history.header.again))
        else:
            for line in judgement.account:
                say(f"  {line}")
        for notice in notices(judgement):
            say(f"  notice: {notice}")
        return judgement

    def _unreadable(self, cause: str) -> None:
        complain(cause)
        self._statuses.append(2)
