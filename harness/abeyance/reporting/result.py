"""One scenario's outcome, in a form that crosses from an xdist worker and goes into reports."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from abeyance.history import Header, Violation
from abeyance.judge import Judgement, Verdict
from abeyance.reporting.table import Cell, Table
from abeyance.reporting.text import explain, headline, last_seen, printable

#: The verdicts of a scenario in which the system broke something.
BROKEN = (Verdict.FAILED, Verdict.KNOWN_DEFECT)


@dataclass(frozen=True)
class Breach:
    """What tells one violation from another, from run to run."""

    check: str
    claim: str
    #: The id of the known defect that excuses it, if one does.
    defect: str = ""
    #: What happened: which write, panic or subject. None in an early report.
    summary: str | None = None
    #: How many of the scenario's claims had held by then; 0 for an invariant. None in an early report.
    claims: int | None = None
    #: The write that it followed, and the how-manieth that was since the last claim.
    write: str = ""
    #: The last line of its evidence.
    seen: str = ""

    @classmethod
    def of(cls, violation: Violation, judgement: Judgement, defect: str = "") -> "Breach":
        claims = 0 if violation.check in judgement.judged else judgement.claims
        claim, summary = printable(violation.claim), printable(violation.summary)
        return cls(violation.check, claim, defect, summary, claims, seen=last_seen(violation))


@dataclass(frozen=True)
class Result:
    id: str
    suite: str
    profile: str
    verdict: str
    #: Why it did not pass: in one line, and in full.
    headline: str = ""
    text: str = ""
    #: The ids of the known defects that it showed.
    defects: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    judged: dict[str, int] = field(default_factory=dict)
    #: What became of each task of each pipeline run, as lines.
    account: list[str] = field(default_factory=list)
    #: Relative to the run's folder.
    history: str = ""
    #: What it ran on: its header's clusters.
    clusters: dict[str, Any] = field(default_factory=dict)
    #: The same for the clusters that it upgraded, afterwards.
    upgraded: dict[str, Any] = field(default_factory=dict)
    violations: list[Breach] = field(default_factory=list)
    #: Why something may have been missed. A failed scenario can have doubts too.
    doubts: list[str] = field(default_factory=list)
    #: From the end of its set-up to the end of its teardown.
    seconds: float | None = None
    #: How often an invariant could not decide, by reason.
    undecided: dict[str, int] = field(default_factory=dict)
    #: Its column of the run's table, if the run has one.
    cells: list[Cell] = field(default_factory=list)
    #: For a generated program that failed, the `steps` that its cause was shrunk to, an `account` and a `replay`.
    shrunk: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # From an xdist worker they come as plain dicts.
        self.violations[:] = [Breach(**each) if isinstance(each, dict) else each for each in self.violations]
        self.cells[:] = [Cell(**each) if isinstance(each, dict) else each for each in self.cells]

    @property
    def name(self) -> str:
        return self.id.partition("::")[2] or self.id

    @property
    def early(self) -> bool:
        """Whether it is from a report that does not say what happened in each violation."""
        return any(each.summary is None for each in self.violations)

    @property
    def judged_whole(self) -> bool:
        """Whether it ran, and its violations are all that there were."""
        return self.verdict not in (Verdict.INCONCLUSIVE, Verdict.NOT_RUN) and not self.doubts

    @classmethod
    def of(cls, judgement: Judgement, header: Header, *, suite: str, profile: str, history: str) -> "Result":
        return cls(
            id=header.scenario,
            suite=suite,
            profile=profile,
            verdict=judgement.verdict.value,
            headline=headline(judgement),
            text="" if judgement.verdict is Verdict.PASSED else explain(judgement, header.again),
            defects=sorted({defect.id for defect, _ in judgement.excused}),
            notices=notices(judgement),
            judged=judgement.judged,
            undecided={printable(reason): count for reason, count in judgement.undecided.items()},
            account=[printable(each) for each in judgement.account],
            history=history,
            clusters=asdict(header)["clusters"],
            upgraded=header.options.get("upgraded", {}),
            violations=[Breach.of(each, judgement) for each in judgement.violations]
            + [Breach.of(each, judgement, defect.id) for defect, each in judgement.excused],
            doubts=[printable(each) for each in dict.fromkeys(judgement.doubts)],
        )


def table_of(results: Iterable[Result]) -> Table:
    return Table(cell for each in results for cell in each.cells)


def notices(judgement: Judgement) -> list[str]:
    """What is worth saying although it changes no verdict."""
    return judgement.notices + [
        f"known defect {each.id} ({each.title}) "
        + ("was not seen; it is intermittent" if each.intermittent else "no longer reproduces: it seems to be fixed")
        for each in judgement.absent
    ]
