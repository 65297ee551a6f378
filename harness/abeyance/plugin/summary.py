"""The end of a run: its verdicts in the terminal, in conformance.json, in summary.md and on the page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from abeyance import paths
from abeyance.errors import InputError
from abeyance.judge import Verdict
from abeyance.plugin.debugging import KEPT
from abeyance.plugin.options import EXTENT, OUT, SETTINGS
from abeyance.plugin.results import Results
from abeyance.reporting import Result, printable, tally
from abeyance.reporting.answer import CUT_SHORT, Answer, Ending, own_settings
from abeyance.reporting.conformance import FILE, write_conformance
from abeyance.reporting.exercise import unexercised
from abeyance.reporting.hunt import RoundResult, findings
from abeyance.reporting.markdown import write_summary
from abeyance.reporting.page import write_page
from abeyance.reporting.result import table_of
from abeyance.reporting.runs import SavedRun, read_run
from abeyance.reporting.sameness import located
from abeyance.reporting.shards import Shard
from abeyance.reporting.text import complain, coverage, first_of

_UNCOMPARED = "the run ended before it was compared with its baseline"
_GREEN = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


class Summary:
    def __init__(self, config: pytest.Config, folder: Results) -> None:
        self._config, self._settings, self.folder = config, config.stash[SETTINGS], folder
        self.rounds: list[RoundResult] = []
        self.results: list[Result] = []
        self._totals: dict[tuple[str, str], int] = {}
        self._shard: Shard | None = None
        self._bad_input = False
        #: Failed tests that are not scenarios, and scenarios under which a worker died.
        self._unjudged: set[str] = set()
        self._lost: set[str] = set()
        self._uncollected: set[str] = set()
        self._skipped: dict[str, str] = {}
        #: The tests that were selected, and those that have ended.
        self._selected: set[str] = set()
        self._ended: set[str] = set()
        self._command = ""
        #: What an exploration has to say: its command, its own problems, and a title and a text for its rounds.
        self.given_command = ""
        self.problems: list[tuple[int, str]] = []
        self.tell_rounds: Callable[[Path], tuple[str, str]] = self._tell_hunt
        #: Whether a command of ours says the answer afterwards, and whether it has yet to compare with a baseline.
        self.spoken_for = self.provisional = False
        #: What the user typed that is no setting and no selection, for the command in the reports.
        self.typed: Sequence[str] = ()
        self.out = config.stash[OUT]
        #: Whether every test that was selected has ended.
        self.complete = False

    def pytest_sessionstart(self) -> None:
        if EXTENT in self._config.stash and self._settings.seed is not None:
            complain(f"shaking from seed {self._settings.seed}")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.add(report.nodeid)
        elif report.skipped:
            why = report.longrepr[2] if isinstance(report.longrepr, tuple | list) else report.longreprtext
            self._skipped[report.nodeid] = why.removeprefix("Skipped: ")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected.update(each.nodeid for each in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._selected.update(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._ended.add(report.nodeid)
        if fields := getattr(report, "abeyance_round", None):
            self.rounds.append(RoundResult(**fields))
        if extra := getattr(report, "abeyance", None):
            self.results.append(Result(**extra["result"]))
            self._totals = {(suite, profile): count for suite, profile, count in extra["totals"]}
            self._shard = extra["shard"] and Shard(**extra["shard"])
            self._bad_input |= extra["bad_input"]
        elif report.failed and not hasattr(report, "abeyance_silent"):
            (self._unjudged if report.when in ("setup", "call", "teardown") else self._lost).add(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        for nodeid in sorted(self._lost):
            cause = "its pytest worker died"
            suite = Path(nodeid.partition("::")[0]).parent.name
            self.results.append(
                Result(nodeid, suite, "extended", Verdict.INCONCLUSIVE, cause, f"INCONCLUSIVE  {cause}")
            )
        self.results[:] = [located(each, self.out) for each in self.results]
        settings, option = self._settings, self._config.option
        choices = {
            "-k": option.keyword,
            "--profile": settings.profile,
            "--shard": option.abeyance_shard,
            "--durations": option.abeyance_durations,
        }
        selection = [word for flag, value in choices.items() if value for word in (flag, value)]
        extent = self._config.stash.get(EXTENT, None)
        ends = [*(extent.arguments("--") if extent else []), *self.typed]
        self._command = settings.command("hunt" if extent else "run", *self._targets(), after=(*selection, *ends))
        self._command = self.given_command or self._command
        ended = exitstatus in (*_GREEN, pytest.ExitCode.TESTS_FAILED)
        # A hunt drops the rounds that it no longer wants.
        ended = ended and (bool(extent) or self._selected <= self._ended)
        self.complete = ended and not (self._uncollected or self._lost or session.shouldfail or session.shouldstop)
        if self.folder.taken:
            self._write(self.ending(exitstatus))
        if exitstatus == pytest.ExitCode.OK and any(unexercised(self.results)):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED  # As for an inconclusive scenario.

    def _write(self, ending: Ending) -> None:
        settings = self._settings
        answer = ending.answer()
        totals = {} if answer.problems else self._totals  # With none, no profile is a success.
        if self.provisional:
            answer = replace(ending, problems=[*ending.problems, (3, _UNCOMPARED)]).answer()
        write_conformance(
            self.out / FILE,
            self.results,
            totals=totals,
            command=self._command,
            backend=settings.backend,
            seed=settings.seed,
            complete=self.complete,
            shard=self._shard,
            answer=answer,
        )
        self.write_views(answer)

    def write_views(self, answer: Answer, baseline: SavedRun | None = None) -> None:
        """What is made from conformance.json. The answer stands without either."""
        out = self.out
        views: dict[str, Callable[[], object]] = {
            "summary": lambda: write_summary(out, answer),
            "page": lambda: write_page([read_run(out)], out, baseline=baseline),
        }
        for name, write in views.items():
            try:
                write()
            except InputError as error:
                complain(f"no {name} was written: {error}")

    def target(self, result: Result) -> str:
        """The argument that selects just this scenario."""
        return f"{self._config.rootpath}/{result.id}"

    def _targets(self) -> list[str]:
        """Our suites by name, and the user's files as they were given."""
        # A shard is cut from every suite that was named, though it may have run only one of them.
        suites = {each.suite for each in self.results} | {suite for suite, _ in self._totals if self._shard}
        ours = sorted(each for each in suites if (paths.SUITES / each).is_dir())
        own = [each for each in self._config.args if not Path(each).absolute().is_relative_to(paths.SUITES)]
        return ours if len(ours) == len(suites) else ours + own

    def ending(self, of_pytest: int) -> Ending:
        settings, problems = self._settings, list(self._problems(of_pytest))
        return Ending(self.results, self._command, settings.strict, bool(settings.profile), problems, self._skipped)

    def _problems(self, of_pytest: int) -> Iterator[tuple[int, str]]:
        """pytest's red is never turned green, unless the scenarios' verdicts account for it."""
        yield from self.problems
        if self._bad_input or of_pytest == pytest.ExitCode.USAGE_ERROR:
            yield 2, "an option or a file is wrong; the log says which"
        for nodeid in sorted(self._unjudged):
            yield 1, f"{nodeid}, which is no scenario, failed"
        for nodeid in sorted(self._uncollected):
            ours = (self._config.rootpath / nodeid).is_relative_to(paths.SUITES)
            yield 3 if ours else 2, f"{nodeid} could not be collected"
        if not self.complete:
            yield 3, CUT_SHORT
        elif of_pytest not in _GREEN and not (of_pytest == pytest.ExitCode.TESTS_FAILED and self._has_red()):
            yield 3, "pytest failed for a reason of its own; the log says which"

    def _has_red(self) -> bool:
        red = [Verdict.FAILED, Verdict.INCONCLUSIVE, *([Verdict.KNOWN_DEFECT] if self._settings.strict else [])]
        return (
            bool(self._unjudged) or any(unexercised(self.results)) or any(each.verdict in red for each in self.results)
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, exitstatus: int
    ) -> Generator[None, None, None]:
        # A failed set-up, or a hunt's cause, is printed once, though everything that it stopped is counted.
        counted = [(each, each[:]) for each in (terminalreporter.stats.get(key, []) for key in ("failed", "error"))]
        for reports, _ in counted:
            reports[:] = [each for each in reports if not _told_elsewhere(each)]
        yield
        for reports, every in counted:
            reports[:] = every
        if self.rounds:
            title, text = self.tell_rounds(self._shown_out())
            terminalreporter.section(title)
            terminalreporter.write_line(text)
        if self.results:
            self._summarise(terminalreporter)
        if kept := self._config.stash.get(KEPT, ""):
            terminalreporter.write_line(printable(kept))
        if self.provisional:
            self._config.option.verbose = -2  # Or pytest's "5 passed" would follow, and look like the answer.
        if not self.spoken_for and (self.results or self._skipped):
            answer = self.ending(exitstatus).answer()
            terminalreporter.write_line(printable("\n".join([*answer.problems, answer.line])))

    def _tell_hunt(self, folder: Path) -> tuple[str, str]:
        seed = self._settings.seed
        replay = "" if seed is None else f"\nseed: {seed}; round N alone is replayed by seed {seed} + N - 1"
        return "hunt", findings(self.rounds, folder) + replay

    def _summarise(self, terminalreporter: pytest.TerminalReporter) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("abeyance")
        for verdict in (Verdict.NOT_RUN, Verdict.KNOWN_DEFECT, Verdict.INCONCLUSIVE, Verdict.FAILED):
            reasons = defaultdict(list)
            for result in self.results:
                if result.verdict == verdict:
                    reasons[result.headline].append(result.id.rpartition("::")[2])
            for reason, names in reasons.items():
                write(f"{verdict}: {reason}\n  {first_of(names)}")
        for notice in dict.fromkeys(notice for result in self.results for notice in result.notices):
            write(f"notice: {notice}")
        for caption, text in own_settings(self.results).items():
            write(printable(f"{caption.lower()}: {text}"))
        if table := table_of(self.results):
            write(f"\n{table.text()}\n")
        judged, undecided = Counter[str](), Counter[str]()
        for result in self.results:
            judged.update(result.judged)
            undecided.update(result.undecided)
        write(coverage(judged, undecided))
        if self.provisional:
            write(f"scenarios: {len(self.results)}; there is no answer until they are compared with the baseline")
        else:
            write(f"scenarios: {tally(each.verdict for each in self.results)}")
        write(f"results: {self._shown_out()}")

    def _shown_out(self) -> Path:
        return self.out.relative_to(Path.cwd()) if self.out.is_relative_to(Path.cwd()) else self.out


def _told_elsewhere(report: pytest.TestReport) -> bool:
    return hasattr(report, "abeyance_round") or getattr(report, "abeyance_repeated", False)


SUMMARY = pytest.StashKey[Summary]()
