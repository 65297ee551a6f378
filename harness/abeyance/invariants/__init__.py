"""The invariants, known defects and verdicts: everything that is decided from a history alone."""

from abeyance.invariants.base import Invariant
from abeyance.invariants.catalogue import INVARIANTS
from abeyance.invariants.defects import Defect, known_defects
from abeyance.invariants.judge import judge
from abeyance.invariants.verdict import Judgement, Verdict, exit_status
from abeyance.invariants.versions import within

__all__ = [
    "INVARIANTS",
    "Defect",
    "Invariant",
    "Judgement",
    "Verdict",
    "exit_status",
    "judge",
    "known_defects",
    "within",
]
