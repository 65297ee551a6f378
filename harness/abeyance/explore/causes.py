"""When two programs failed for the same cause. They share no name and no number, so those are left out."""

import re
from collections.abc import Iterator

from abeyance.explore.program import Program
from abeyance.history import Violation, dig
from abeyance.judge import Judgement

_WORDS = 12


def failures(judgement: Judgement, *, strict: bool) -> list[Violation]:
    """Earliest first. A known defect is one only if `strict`."""
    excused = [each for _, each in judgement.excused] if strict else []
    return sorted([*judgement.violations, *excused], key=lambda each: each.t)


def shape(text: str, program: Program) -> str:
    """How its first line begins, with "*" for each name and number, and for each list of them."""
    names = set(_names(program))

    def chance(word: str) -> bool:
        return bool(re.search(r"\d", word)) or not names.isdisjoint([word, *re.split(r"[-/]", word)])

    blanked = re.sub(r"[\w/-]+(?:\.[\w/-]+)*", lambda m: "*" if chance(m[0]) else m[0], text.partition("\n")[0])
    return " ".join(re.sub(r"\*(?:(?:,| and)? \*)+", "*", blanked).split()[:_WORDS])


def _names(program: Program) -> Iterator[str]:
    for each in (*program.world, *program.steps):
        if each.verb == "create":
            yield dig(each.args[0], "metadata", "name", default="")
