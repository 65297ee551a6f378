"""The table of kinds by behaviours."""

from abeyance.judge import Judgement, Verdict
from abeyance.reporting.table import Cell
from abeyance.systems.jobs.parties import BEHAVIOURS, Party


def cells(party: Party, behaviour: str, judgement: Judgement) -> list[Cell]:
    """One scenario's cell, and those of its row that have no scenario."""

    def cell(column: str, verdict: str, text: str) -> Cell:
        return Cell("Job kind", party.name, column, BEHAVIOURS.index(column), verdict, [text])

    verdict = judgement.verdict
    defects = ", ".join(sorted({defect.id for defect, _ in judgement.excused}))
    text = {Verdict.FAILED: "FAILED", Verdict.KNOWN_DEFECT: f"defect {defects}"}.get(verdict, verdict.value)
    return [cell(behaviour, verdict.value, text), *(cell(it, "", "n/a") for it in BEHAVIOURS if not party.applies(it))]
