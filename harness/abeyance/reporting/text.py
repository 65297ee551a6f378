"""A failure is the product's main output. This is its wording."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from textwrap import indent

from abeyance.history import Violation
from abeyance.judge import Judgement, Verdict

#: Control characters but for newline and tab, the marks that reverse text, and what UTF-8 cannot encode.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ALIGNED_WIDTH = 60
_SHOWN_PER_CHECK = 5


def printable(text: str) -> str:
    """Text from a cluster stays text: it cannot move a terminal's cursor or recolour it."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def explain(judgement: Judgement, again: str = "") -> str:
    """Every reason why it did not pass, then the command that runs it again."""
    parts, counts = [], Counter[str]()
    for violation in judgement.violations:
        counts[violation.check] += 1
        if counts[violation.check] <= _SHOWN_PER_CHECK:
            parts.append(_violation("FAILED", violation))
    for check, count in counts.items():
        if count > _SHOWN_PER_CHECK:
            parts.append(f"FAILED  {check}: {count - _SHOWN_PER_CHECK} more violations")
    for defect, violation in judgement.excused:
        parts.append(_violation(f"KNOWN DEFECT {defect.id}", violation) + f"\n  upstream: {defect.upstream}")
    parts += [f"INCONCLUSIVE  {doubt}" for doubt in dict.fromkeys(judgement.doubts)]
    if judgement.not_run:
        parts.append(f"NOT RUN  {judgement.not_run}")
    parts += [f"  {line}" for line in judgement.account]
    if again:
        parts.append(f"  again: {again}")
    return printable("\n".join(parts))


def headline(judgement: Judgement) -> str:
    reasons = [
        *(f"{each.check}: {each.claim}" for each in judgement.violations),
        *judgement.doubts,
        *(f"{defect.id}: {defect.title} ({defect.upstream})" for defect, _ in judgement.excused),
        judgement.not_run,
    ]
    return printable(reasons[0].partition("\n")[0])


def tally(verdicts: Iterable[str]) -> str:
    counts = Counter(verdicts)
    return ", ".join(f"{counts[each]} {each}" for each in Verdict if counts[each]) or "nothing ran"


def coverage(judged: Mapping[str, int], undecided: Mapping[str, int]) -> str:
    """How much the invariants judged, and what they could not decide."""
    exercised = sum(count > 0 for count in judged.values())
    line = f"invariants: {exercised} of {len(judged)} found subjects, {sum(judged.values())} in all"
    reasons = [f"\n  {count} undecided: {why}" for why, count in Counter(undecided).most_common(_SHOWN_PER_CHECK)]
    return printable(f"{line}; {sum(undecided.values())} undecided{''.join(reasons)}" if undecided else line)


def _violation(label: str, violation: Violation) -> str:
    lines = [f"{label}  {violation.check}: {violation.claim}", indent(violation.summary, "  ")]
    evidence = violation.evidence
    several = len({each.cluster for each in evidence if each.cluster}) > 1
    subjects = [f"{each.cluster}: {each.subject}" if several else each.subject for each in evidence]
    subject_width = max(map(len, subjects), default=0)
    text_width = max((len(each.text) for each in evidence if len(each.text) <= _ALIGNED_WIDTH), default=0)
    for subject, each in zip(subjects, evidence, strict=True):
        text = each.text.replace("\n", " ")
        row = f"    {each.t - evidence[0].t:+.3f}s  {subject:{subject_width}}  {text:{text_width}}"
        lines.append(f"{row}  by {each.by}" if each.by else row.rstrip())
    if violation.hint:
        lines.append(f"  hint: {violation.hint}")
    return "\n".join(lines)
