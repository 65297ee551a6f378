"""The invariants, known defects and verdicts: everything that is decided from a history alone."""

from abeyance.judge.defects import Defect, known_defects
from abeyance.judge.invariant import Invariant
from abeyance.judge.judging import judge
from abeyance.judge.verdict import Judgement, Verdict, exit_status
from abeyance.judge.versions import within

__all__ = [
    "Defect",
    "Invariant",
    "Judgement",
    "Verdict",
    "exit_status",
    "judge",
    "known_defects",
    "within",
]
