"""The end of a run: its verdicts in the terminal and in conformance.json, and its exit status."""

from collections import Counter, defaultdict
from collections.abc import Generator
from pathlib import Path

import pytest

from abeyance.invariants import Verdict, exit_status
from abeyance.plugin.options import OUT, SETTINGS
from abeyance.reporting import Result, tally
from abeyance.reporting.conformance import write_conformance

_LISTED = 5


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._settings = config, config.stash[SETTINGS]
        self.results: list[Result] = []
        self._totals: dict[tuple[str, str], int] = {}
        self._bad_input = False
        #: Failed tests that are not scenarios, and scenarios under which a worker died.
        self._unjudged: set[str] = set()
        self._lost: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if extra := getattr(report, "abeyance", None):
            self.results.append(Result(**extra["result"]))
            self._totals = {(suite, profile): count for suite, profile, count in extra["totals"]}
            self._bad_input |= extra["bad_input"]
        elif report.failed and not hasattr(report, "abeyance_silent"):
            (self._unjudged if report.when in ("setup", "call", "teardown") else self._lost).add(report.nodeid)

    def pytest_sessionfinish(self) -> None:
        for nodeid in sorted(self._lost):
            cause = "its pytest worker died"
            suite = Path(nodeid.partition("::")[0]).parent.name
            self.results.append(
                Result(nodeid, suite, "extended", Verdict.INCONCLUSIVE, cause, f"INCONCLUSIVE  {cause}")
            )
        settings, keyword = self._settings, self._config.option.keyword
        selection = (
            *(("-k", keyword) if keyword else ()),
            *(("--profile", settings.profile) if settings.profile else ()),
        )
        command = settings.command("run", *sorted({each.suite for each in self.results}), after=selection)
        path = self._config.stash[OUT] / "conformance.json"
        write_conformance(path, self.results, totals=self._totals, command=command, backend=settings.backend)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None, None, None]:
        # A failed set-up is printed once, though every scenario that it stopped is counted.
        errors = terminalreporter.stats.get("error", [])
        counted = errors[:]
        errors[:] = [each for each in counted if not getattr(each, "abeyance_repeated", False)]
        yield
        errors[:] = counted
        if self.results:
            self._summarise(terminalreporter)

    def _summarise(self, terminalreporter: pytest.TerminalReporter) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("abeyance")
        for verdict in (Verdict.NOT_RUN, Verdict.KNOWN_DEFECT, Verdict.INCONCLUSIVE, Verdict.FAILED):
            reasons = defaultdict(list)
            for result in self.results:
                if result.verdict == verdict:
                    reasons[result.headline].append(result.id.rpartition("::")[2])
            for reason, names in reasons.items():
                more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
                write(f"{verdict}: {reason}\n  {', '.join(names[:_LISTED])}{more}")
        for notice in dict.fromkeys(notice for result in self.results for notice in result.notices):
            write(f"notice: {notice}")
        judged: Counter[str] = Counter()
        for result in self.results:
            judged.update(result.judged)
        exercised = sum(count > 0 for count in judged.values())
        write(f"invariants: {exercised} of {len(judged)} found subjects, {judged.total()} in all")
        write(f"scenarios: {tally(each.verdict for each in self.results)}")
        out, here = self._config.stash[OUT], Path.cwd()
        write(f"results: {out.relative_to(here) if out.is_relative_to(here) else out}")

    def exit_status(self, of_pytest: int) -> int:
        """The exit status of `abeyance run`. Plain pytest keeps its own."""
        if self._bad_input or of_pytest == pytest.ExitCode.USAGE_ERROR:
            return 2
        verdicts = [Verdict(each.verdict) for each in self.results]
        required = self._settings.profile and Verdict.NOT_RUN in verdicts
        status = 1 if self._unjudged else exit_status(verdicts, strict=self._settings.strict)
        # pytest's red is never turned green: the run was interrupted, or a file could not be collected.
        return status or (3 if required or of_pytest != pytest.ExitCode.OK else 0)


SUMMARY = pytest.StashKey[Summary]()


def pytest_configure(config: pytest.Config) -> None:
    if OUT in config.stash and not hasattr(config, "workerinput"):
        config.stash[SUMMARY] = Summary(config)
        config.pluginmanager.register(config.stash[SUMMARY])
