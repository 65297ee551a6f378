"""Running one machine's share of the scenarios."""

import hashlib
import json
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from abeyance import paths
from abeyance.errors import InputError
from abeyance.files import read_text
from abeyance.reporting.conformance import read_conformance
from abeyance.reporting.runs import find_runs
from abeyance.reporting.shards import Shard, divide
from abeyance.settings import WORKERS

DURATIONS = paths.DATA / "fixtures" / "durations.json"
#: Seconds to bring up an environment.
_CHANGE = 5


@dataclass(frozen=True)
class Work:
    id: str
    alone: bool
    first_in_environment: bool


@dataclass(frozen=True)
class Share:
    """What `--shard` and `--durations` ask for."""

    index: int
    count: int
    durations: dict[str, float]

    @classmethod
    def parse(cls, text: str, durations: str | None) -> "Share":
        match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"--shard {text}: expected I/N, from 1/N to N/N")
        seconds = recorded_durations(Path(durations)) if durations else json.loads(read_text(DURATIONS))
        return cls(int(match[1]), int(match[2]), seconds)

    def take(self, scenarios: list[Work], settings: list[str]) -> tuple[Shard, set[str]]:
        """The ids of this share. `scenarios` are in running order, so that a share needs few environments."""
        usual = statistics.median(self.durations.values() or [1])
        weights = [
            self.durations.get(each.id, usual) / (1 if each.alone else WORKERS) + _CHANGE * each.first_in_environment
            for each in scenarios
        ]
        places = {each.id: shard for each, shard in zip(scenarios, divide(weights, self.count), strict=True)}
        plan = hashlib.sha256(json.dumps([places, settings]).encode()).hexdigest()[:8]
        return Shard(self.index, self.count, plan), {name for name, shard in places.items() if shard == self.index}


def recorded_durations(place: Path) -> dict[str, float]:
    """From a conformance.json, a run, or a folder of runs."""
    results = (
        [each for run in find_runs([place]) for each in run.results]
        if place.is_dir()
        else read_conformance(place).scenarios
    )
    if not (seconds := {each.id: each.seconds for each in results if each.seconds is not None}):
        raise InputError(f"{place}: records no scenario's duration")
    return seconds
