"""The second half of `abeyance run --baseline`: the baseline, the repeats, and the answer that they give."""

import shlex
from dataclasses import asdict, replace

from abeyance.cli.baseline import Baseline, Saved, Sources
from abeyance.cli.console import say
from abeyance.errors import Inconclusive
from abeyance.plugin.summary import Summary
from abeyance.reporting.answer import Answer, Ending
from abeyance.reporting.comparison import Changed, Difference, counterpart, suspects
from abeyance.reporting.conformance import amend, store_answer

_NOT_REPEATED = "none, since a report cannot be run again; to tell a race from a regression, give --baseline NAME=VALUE"


def compare(summary: Summary, ending: Ending, baseline: Baseline, given: list[str], workers: int) -> Answer:
    """Returns the run's answer, which replaces the provisional one in each of its reports."""
    options = shlex.join(word for each in given for word in ("--baseline", each))
    ending = replace(ending, command=f"{ending.command} {options}")
    before, repeats = None, None
    # With nothing judged here, there is nothing for other builds to decide.
    decidable = summary.complete and any(each.violations or each.judged_whole for each in ending.results)
    try:
        if decidable or isinstance(baseline, Saved):
            before = baseline.results(summary.out)
        if before and isinstance(baseline, Sources) and (again := suspects(ending.results, before)):
            repeats = baseline.repeat(summary.out, [summary.target(each) for each in again], workers)
    except (KeyboardInterrupt, Inconclusive) as error:
        ending = replace(ending, problems=[*ending.problems, (3, str(error) or "the baseline's run was interrupted")])
    answer = ending.answer(before or [], repeats)
    if before is None:
        answer.facts["Baseline"] = "not run"
    if isinstance(baseline, Saved) and any(each.label == Difference.REGRESSED for each in answer.items):
        answer.facts["Repeats"] = _NOT_REPEATED
    if summary.folder.taken:
        store_answer(summary.out, answer, answer.facts["Command"])
        amend(summary.out, changes=[asdict(each) for each in _changes(answer, ending)])
        if answer.table:
            amend(summary.out, shifts=[asdict(each) for each in answer.shifts])
        summary.write_views(answer, baseline.run if isinstance(baseline, Saved) else None)
    say("")
    for caption, text in answer.facts.items():
        if caption != "Command":
            say(f"{caption.lower() + ':':9} {text}")
    for group in answer.groups:
        say(f"{group.label}: {group.names}\n  {group.reason}")
    for shift in answer.shifts:
        say(str(shift))
    return answer


def _changes(answer: Answer, ending: Ending) -> list[Changed]:
    """Under the scenario's own id, even where only a repeat showed it."""
    return [
        Changed((counterpart(each.result, ending.results, [each.result]) or each.result).id, each.label, each.reason)
        for each in answer.items
        if each.label in list(Difference)
    ]
