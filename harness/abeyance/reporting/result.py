"""One scenario's outcome, in a form that crosses from an xdist worker and goes into reports."""

from dataclasses import asdict, dataclass, field
from typing import Any

from abeyance.history import Header
from abeyance.invariants import Judgement, Verdict
from abeyance.reporting.text import explain, headline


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
    #: Relative to the run's folder.
    history: str = ""
    #: What it ran on: its header's clusters.
    clusters: dict[str, Any] = field(default_factory=dict)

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
            history=history,
            clusters=asdict(header)["clusters"],
        )


def notices(judgement: Judgement) -> list[str]:
    """What is worth saying although it changes no verdict."""
    return judgement.notices + [
        f"known defect {each.id} ({each.title}) "
        + ("was not seen; it is intermittent" if each.intermittent else "no longer reproduces: it seems to be fixed")
        for each in judgement.absent
    ]
