"""Known defects that a violation looks like. Outside its own scenario a defect excuses nothing, but it is a lead."""

from abeyance.history import Header
from abeyance.judge import Judgement, known_defects


def resemblances(judgement: Judgement, header: Header) -> list[str]:
    sentences = [
        f"{violation.check} resembles the known defect {defect.id}: {defect.title} ({defect.upstream}); "
        "the verdict stands, since only that defect's own scenario can tell"
        for violation in judgement.violations
        for defect in known_defects()
        if defect.installed_in(header) and any(each.fits(violation) for each in defect.signatures)
    ]
    return list(dict.fromkeys(sentences))
