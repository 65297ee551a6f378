"""A run's answer to "may this be merged?", which conformance.json stores and every other report gives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal

from abeyance.judge import Verdict, exit_status
from abeyance.reporting.comparison import Difference, Repeats, compare
from abeyance.reporting.exercise import unexercised
from abeyance.reporting.result import BROKEN, Result, table_of
from abeyance.reporting.table import Shift, Table
from abeyance.reporting.text import first_of, tally

CUT_SHORT = "the run ended before every scenario had a verdict"
PROVED_NOTHING = "no scenario passed, so the comparison with the baseline proves nothing"
Status = Literal[0, 1, 2, 3]

_WORDS = {0: "passed", 1: "failed", 2: "bad input", 3: "inconclusive"}
_SHOWN = {Verdict.FAILED: 1, Verdict.INCONCLUSIVE: 3, Verdict.KNOWN_DEFECT: 0, Verdict.NOT_RUN: 0}
_WEIGHT = {Difference.REGRESSED: 1, Difference.UNDECIDED: 3}


@dataclass(frozen=True)
class Item:
    """One scenario that is worth a line."""

    #: Its verdict, or how it has changed.
    label: str
    #: The exit status that it earns.
    status: int
    result: Result
    reason: str


@dataclass(frozen=True)
class Conclusion:
    """The part of an answer that is stored."""

    status: Status
    #: The counts.
    totals: str
    #: What bears on the status and belongs to no one scenario.
    problems: list[str]

    @property
    def word(self) -> str:
        return _WORDS[self.status]

    @property
    def line(self) -> str:
        return f"{self.word}: {self.totals}"


@dataclass(frozen=True)
class Answer(Conclusion):
    items: list[Item]
    #: What ran, by caption.
    facts: dict[str, str]
    table: Table = field(default_factory=lambda: Table(()))
    #: What its rows gain and lose against a baseline.
    shifts: list[Shift] = field(default_factory=list)

    @property
    def groups(self) -> list["Group"]:
        """The items, with those that have one label and one reason together."""
        alike: dict[tuple[str, str], list[Item]] = {}
        for each in self.items:
            alike.setdefault((each.label, each.reason), []).append(each)
        return [Group(label, reason, items) for (label, reason), items in alike.items()]


@dataclass(frozen=True)
class Group:
    label: str
    reason: str
    items: list[Item]

    @property
    def status(self) -> Status:
        return worst(each.status for each in self.items)

    @property
    def names(self) -> str:
        return first_of([each.result.name for each in self.items])


def stories(items: Iterable[Item]) -> list[Result]:
    """The results whose text explains a status. What stopped many, as a crash at start-up does, comes once."""
    told: dict[object, Result] = {}
    for result in (each.result for each in items if each.status and each.result.text):
        own_evidence = result.id if result.history and result.violations else ""
        told.setdefault((own_evidence, result.verdict, result.headline, *result.violations, *result.doubts), result)
    return list(told.values())


def worst(statuses: Iterable[int]) -> Status:
    """Bad input outweighs a failure, which outweighs a doubt."""
    present = set(statuses)
    return 2 if 2 in present else 1 if 1 in present else 3 if 3 in present else 0


@dataclass(frozen=True)
class Ending:
    """All that a run's answer is made from."""

    results: Sequence[Result]
    command: str
    strict: bool = False
    #: Whether a scenario that is not run makes the run inconclusive.
    required: bool = False
    #: What went wrong outside the scenarios, and the exit status that each earns.
    problems: Sequence[tuple[int, str]] = ()
    #: The files and folders that skipped themselves when they were collected, and why.
    skipped: Mapping[str, str] = field(default_factory=dict)

    def answer(self, baseline: Sequence[Result] | None = None, repeats: Repeats | None = None) -> Answer:
        verdicts = [Verdict(each.verdict) for each in self.results]
        facts, totals = {"Tested": describe(self.results)}, tally(verdicts)
        facts |= own_settings(self.results)
        problems = [*self.problems, *((3, each) for each in unexercised(self.results))]
        problems += [
            (3, f"{place} was skipped, so nothing in it was judged: {why}") for place, why in self.skipped.items()
        ]
        if baseline is None:
            items = list(self._verdicts())
            statuses = {exit_status(verdicts, strict=self.strict)}
        else:
            items = self._changes(baseline, repeats)
            statuses = {0 if Verdict.PASSED in verdicts else 3}
            if Verdict.PASSED not in verdicts and not any(each.status for each in items):
                problems.append((3, PROVED_NOTHING))
            changes = ", ".join(f"{count} {label}" for label, count in Counter(each.label for each in items).items())
            if changes or (baseline and verdicts):
                totals = f"{changes or 'no change'} against the baseline ({totals})"
            same = _builds(baseline) and _builds(baseline) == _builds(self.results)
            facts["Baseline"] = describe(baseline) + (" (the very same builds)" if same else "")
            if (theirs := own_settings(baseline).get("Settings")) or "Settings" in facts:
                facts["Baseline's settings"] = theirs or "as shipped"
        table = table_of(self.results)
        shifts = table.shifts(table_of(baseline)) if baseline and self.results else []
        problems += self._weighed(shifts)
        totals += f"; {table.totals}" if table else ""
        statuses |= {each.status for each in items} | {status for status, _ in problems}
        texts = [text for _, text in problems]
        return Answer(worst(statuses), totals, texts, items, facts | {"Command": self.command}, table, shifts)

    def _weighed(self, shifts: Sequence[Shift]) -> Iterator[tuple[int, str]]:
        """A loss may well be meant, so it fails only a strict run."""
        for change, status, text in (
            ("undecided", 3, "tried in the baseline, and not in full here"),
            ("loses", 1 if self.strict else 0, "with --strict, nobody may lose anything"),
        ):
            if status and (rows := [each.row for each in shifts if each.change == change]):
                yield status, f"{text}: {first_of(rows)}"

    def _verdicts(self) -> Iterator[Item]:
        weights = _SHOWN | {Verdict.KNOWN_DEFECT: 1 if self.strict else 0, Verdict.NOT_RUN: 3 if self.required else 0}
        for verdict, status in weights.items():
            for result in sorted(self.results, key=lambda each: each.id):
                if result.verdict == verdict:
                    yield Item(verdict, status, result, result.headline)

    def _changes(self, baseline: Sequence[Result], repeats: Repeats | None) -> list[Item]:
        items = []
        for each in compare(self.results, baseline, repeats):
            status = 1 if self.strict and each.result.verdict in BROKEN else _WEIGHT.get(each.change, 0)
            items.append(Item(each.change, status, each.result, each.reason))
        found = {each.result.id for each in items}
        items += [each for each in self._verdicts() if each.label == Verdict.NOT_RUN and each.result.id not in found]
        places = {PurePosixPath(each).name for each in self.skipped}
        for before in baseline:
            file = PurePosixPath(before.id.partition("::")[0])
            if places & {file.name, before.suite} and all(before.name != now.name for now in self.results):
                gone = Result(before.id, before.suite, before.profile, Verdict.NOT_RUN)
                items.append(Item(Difference.UNDECIDED, 3, gone, "the baseline has it, and here its file was skipped"))
        return sorted(items, key=lambda each: [*Difference, Verdict.NOT_RUN].index(each.label))


def describe(results: Sequence[Result]) -> str:
    """What scenarios ran on, in a line: "kueue v0.17.8, Kubernetes v1.34.3"."""
    components, kubernetes = [], []
    for result in results:
        for name, cluster in result.clusters.items():
            kubernetes.append(f"Kubernetes {cluster['kubernetes']}")
            for component, info in cluster["components"].items():
                later = result.upgraded.get(name, cluster)["components"][component]
                components.append(f"{component} {_build(info)}" + (f" to {_build(later)}" if later != info else ""))
    return ", ".join(dict.fromkeys(components + kubernetes)) or "nothing"


def own_settings(results: Sequence[Result]) -> dict[str, str]:
    """By caption: the user's files of settings, and how what ran departs from them, and in how many scenarios."""
    files: dict[str, None] = {}
    counts, total = Counter[str](), 0
    for result in results:
        clusters = [*result.clusters.values(), *result.upgraded.values()]
        own = [(name, info) for each in clusters for name, info in each["components"].items() if info.get("settings")]
        files |= dict.fromkeys(f"{name}: {info['settings']}" for name, info in own)
        counts.update(dict.fromkeys((each for _, info in own for each in info["departures"]), 1))
        total += bool(own)
    alike: dict[int, list[str]] = {}
    for text, count in counts.most_common():
        alike.setdefault(count, []).append(text)
    facts = {"Settings": "; ".join(files)} if files else {}
    for count, texts in alike.items():
        facts["Changed" if count == total else f"Changed in {count} of {total} scenarios"] = "; ".join(texts)
    return facts


def _build(info: dict[str, Any]) -> str:
    version, source = info["version"], info["source"]
    return str(version if version and source.endswith(f" {version}") else f"{version or ''} from {source}".strip())


def _builds(results: Sequence[Result]) -> set[tuple[str, str]]:
    clusters = [cluster for each in results for cluster in each.clusters.values()]
    return {(each["kubernetes"], info["digest"]) for each in clusters for info in each["components"].values()}
