"""The rounds that a hunt makes of each selected scenario.

Each round is a test of its own to pytest, so JUnit, Allure and xdist treat it as any other, and a later pass can never
stand in for an earlier failure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from abeyance.plugin.options import SETTINGS
from abeyance.scenario.shake.dice import Dice


@dataclass(frozen=True)
class Round:
    scenario: pytest.Item
    #: From 1.
    number: int = 1

    @property
    def dice(self) -> Dice | None:
        """Each round has the next seed, so that `--seed` alone replays it."""
        seed = self.scenario.config.stash[SETTINGS].seed
        return None if seed is None else Dice(seed + self.number - 1, self.scenario.name)

    @property
    def series(self) -> str:
        """The same for rounds that are like each other: if one cannot run, none can."""
        return self.scenario.nodeid

    @property
    def weight(self) -> float:
        """Of its group, when the time is shared out."""
        return 1.0


ROUND = pytest.StashKey[Round]()


def round_of(item: pytest.Item) -> Round:
    """Outside a hunt, a scenario is its own first round."""
    return item.stash.get(ROUND, None) or Round(item)


def make_rounds(scenarios: Sequence[Any], number: int) -> list[pytest.Item]:
    """Collected again after selection: as parameters, rounds would change what `-k` matches."""
    fresh: dict[str, pytest.Item] = {}
    for parent, name in dict.fromkeys((each.parent, each.originalname) for each in scenarios):
        made = parent.ihook.pytest_pycollect_makeitem(collector=parent, name=name, obj=getattr(parent.obj, name))
        fresh |= {each.nodeid: each for each in made}
    rounds = [fresh[each.nodeid] for each in scenarios]
    for scenario, item in zip(scenarios, rounds, strict=True):
        # Only the constructor gives a test its id. The fixtures and parameters are the subclass's, and stay.
        pytest.Item.__init__(item, f"{scenario.name}[round-{number}]", scenario.parent)
        item.own_markers = scenario.own_markers[:]
        item.keywords.update({mark.name: mark for mark in item.own_markers})
        item.stash[ROUND] = Round(scenario, number)
    return rounds
