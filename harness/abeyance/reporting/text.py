"""A failure is the product's main output. This is its wording."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from textwrap import indent

from abeyance.history import Violation
from abeyance.history.remarks import Remark
from abeyance.judge import Judgement, Verdict
from abeyance.reporting.remarks import beside

#: Control characters but for newline and tab, the marks that reverse text, and what UTF-8 cannot encode.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ALIGNED_WIDTH = 60
SHOWN_PER_CHECK = 5
_SEEN_WIDTH = 200


def printable(text: str) -> str:
    """Text from a cluster stays text: it cannot move a terminal's cursor or recolour it."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def complain(text: str) -> None:
    print(f"abeyance: {printable(text)}", file=sys.stderr, flush=True)


def explain(judgement: Judgement, again: str = "") -> str:
    """Every reason why it did not pass, then the command that runs it again."""
    parts, counts = [], Counter[str]()
    for violation in judgement.violations:
        counts[violation.check] += 1
        if counts[violation.check] <= SHOWN_PER_CHECK:
            parts.append(_violation("FAILED", violation, judgement.remarks if counts[violation.check] == 1 else ()))
    for check, count in counts.items():
        if count > SHOWN_PER_CHECK:
            parts.append(f"FAILED  {check}: {count - SHOWN_PER_CHECK} more violations")
    for defect, violation in judgement.excused:
        parts.append(_violation(f"KNOWN DEFECT {defect.id}", violation) + f"\n  upstream: {defect.upstream}")
    parts += [f"INCONCLUSIVE  {doubt}" for doubt in dict.fromkeys(judgement.doubts)]
    if judgement.not_run:
        parts.append(f"NOT RUN  {judgement.not_run}")
    parts += [f"  {line}" for line in judgement.account]
    if judgement.remarks and judgement.violations:
        counted = Counter(each.what for each in judgement.remarks)
        parts.append(f"  more: the page has all {counted['log']} log lines and {counted['event']} Events")
    if again:
        parts.append(f"  again: {again}")
    return printable("\n".join(parts))


def headline(judgement: Judgement) -> str:
    reasons = [
        *(contrast(each.check, each.claim, each.summary, last_seen(each)) for each in judgement.violations[:1]),
        *judgement.doubts,
        *(f"{defect.id}: {defect.title} ({defect.upstream})" for defect, _ in judgement.excused),
        judgement.not_run,
    ]
    return printable(reasons[0].partition("\n")[0])


def contrast(check: str, claim: str, summary: str, last: str) -> str:
    """In one line, what was expected and what was seen. `last` is the end of the evidence."""
    claim, (seen, _, rest) = claim.partition("\n")[0], summary.strip().partition("\n")
    if check == "never":
        return f'never: expected "{claim}" not to happen, but it did'
    if check == "eventually":
        return f'eventually: expected "{claim}", but it did not happen' + (f"; last seen: {_cut(last)}" if last else "")
    if seen.endswith(":"):
        seen = f"{seen} {last or rest.strip().partition(chr(10))[0]}".removesuffix(": ")
    return f'{check}: expected "{claim}", but ' + (f"saw: {_cut(seen)}" if seen else "it was not so")


def last_seen(violation: Violation) -> str:
    return printable("".join(" ".join(f"{each.subject} {each.text}".split()) for each in violation.evidence[-1:]))


def _cut(text: str) -> str:
    return text if len(text) <= _SEEN_WIDTH else f"{text[:_SEEN_WIDTH]}..."


def first_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def tally(verdicts: Iterable[str]) -> str:
    counts = Counter(verdicts)
    return ", ".join(f"{counts[each]} {each}" for each in Verdict if counts[each]) or "nothing ran"


def coverage(judged: Mapping[str, int], undecided: Mapping[str, int]) -> str:
    """How much the invariants judged, and what they could not decide."""
    exercised = sum(count > 0 for count in judged.values())
    line = f"invariants: {exercised} of {len(judged)} had something to check, and made {sum(judged.values())} checks"
    reasons = [f"\n  {count} because {why}" for why, count in Counter(undecided).most_common(SHOWN_PER_CHECK)]
    return printable(f"{line}; {sum(undecided.values())} could not be decided{''.join(reasons)}" if undecided else line)


def _violation(label: str, violation: Violation, remarks: Sequence[Remark] = ()) -> str:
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
    lines += beside(violation, remarks)
    lines += [f"  hint: {each}" for each in violation.hint.splitlines()]
    if violation.place:
        lines.append(f"  at: {violation.place}" + (f": {violation.description}" if violation.description else ""))
    return "\n".join(lines)
