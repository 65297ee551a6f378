"""The rounds that a hunt makes of each selected scenario.

Each round is a test of its own to pytest, so JUnit, Allure and xdist treat it as any other, and a later pass can never
stand in for an earlier failure.
"""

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


ROUND = pytest.StashKey[Round]()


def round_of(item: pytest.Item) -> Round:
    """Outside a hunt, a scenario is its own first round."""
    return item.stash.get(ROUND, None) or Round(item)


def make_round(scenario: Any, number: int) -> pytest.Item:
    """Copied after selection: as parameters, rounds would be made of every scenario, and change what `-k` matches."""
    item = pytest.Function.from_parent(
        scenario.parent,
        name=f"{scenario.name}[round-{number}]",
        callobj=scenario.obj,
        fixtureinfo=scenario._fixtureinfo,
    )
    item.originalname, item.own_markers = scenario.originalname, scenario.own_markers[:]
    if hasattr(scenario, "callspec"):
        item.callspec = scenario.callspec
    item.stash[ROUND] = Round(scenario, number)
    return item
