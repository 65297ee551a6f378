"""The five verdicts, and the exit status that a set of them earns."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from abeyance.history import Violation
from abeyance.history.remarks import Remark
from abeyance.judge.defects import Defect
from abeyance.judge.obligations import Obligation


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    KNOWN_DEFECT = "known defect"
    INCONCLUSIVE = "inconclusive"
    NOT_RUN = "not run"


@dataclass
class Judgement:
    """What one history shows."""

    #: The violations that no known defect excuses.
    violations: list[Violation] = field(default_factory=list)
    excused: list[tuple[Defect, Violation]] = field(default_factory=list)
    #: Known defects that this scenario should have shown and did not.
    absent: list[Defect] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    #: What became of each task of each pipeline run, as lines.
    account: list[str] = field(default_factory=list)
    not_run: str = ""
    #: How many of the scenario's claims held, and how many subjects each invariant judged.
    claims: int = 0
    judged: dict[str, int] = field(default_factory=dict)
    #: How often an invariant could not decide, by reason.
    undecided: dict[str, int] = field(default_factory=dict)
    #: Those that were broken, and those that were left open.
    obligations: list[Obligation] = field(default_factory=list)
    #: The log lines and Events that were gathered after a violation.
    remarks: list[Remark] = field(default_factory=list)

    @property
    def outline(self) -> object:
        """What was found, apart from its wording."""
        return [(each.check, each.t) for each in self.violations], len(self.doubts), self.judged

    @property
    def verdict(self) -> Verdict:
        if self.violations:
            return Verdict.FAILED
        if self.doubts:
            return Verdict.INCONCLUSIVE
        if self.excused:
            return Verdict.KNOWN_DEFECT
        return Verdict.NOT_RUN if self.not_run else Verdict.PASSED


def exit_status(verdicts: Collection[Verdict], *, strict: bool = False) -> int:
    if Verdict.FAILED in verdicts or (strict and Verdict.KNOWN_DEFECT in verdicts):
        return 1
    if Verdict.INCONCLUSIVE in verdicts or all(each is Verdict.NOT_RUN for each in verdicts):
        return 3
    return 0
