"""What `abeyance run` hands to pytest, and what of that needs the terminal to itself."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from abeyance import paths
from abeyance.cli.options import OnScenarios

#: The key, in a context's `meta`, of the words that are for pytest.
FOR_PYTEST = "abeyance.for_pytest"
_INTERACTIVE = {"--pdb", "--trace", "-s", "--capture=no"}
_BREAKPOINT = re.compile(rb"^[^#\n]*\b(breakpoint|set_trace)\(", re.MULTILINE)


class PassingOn(OnScenarios):
    """From the first option after `--`, the words are pytest's."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        at = args.index("--") + 1 if "--" in args else len(args)
        at += len(list(takewhile(lambda word: not word.startswith("-"), args[at:])))
        ctx.meta[FOR_PYTEST] = args[at:]
        return super().parse_args(ctx, args[:at])


def wants_terminal(targets: Sequence[str], for_pytest: Sequence[str]) -> bool:
    """Whether a debugger may open, which it cannot in one of several workers."""
    if _INTERACTIVE.intersection(for_pytest):
        return True
    for target in targets:
        with suppress(OSError):  # pytest will say what is wrong with it.
            place = suite if (suite := paths.SUITES / target).is_dir() else Path(target.partition("::")[0])
            files = place.rglob("test_*.py") if place.is_dir() else [place]
            if any(_BREAKPOINT.search(each.read_bytes()) for each in files):
                return True
    return False
