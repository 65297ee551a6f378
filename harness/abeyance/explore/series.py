"""The programs of one suite and seed. Each depends on its number, and on no program before it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from random import Random
from typing import Any

from abeyance import registry
from abeyance.backends import Need, backend_named
from abeyance.errors import InputError, unknown
from abeyance.explore.pods import bare
from abeyance.explore.program import Draw, Generator, Program, Setup, Step, step
from abeyance.explore.verb import load
from abeyance.settings import Settings

#: Of the programs, and of the time, for those that have the clusters to themselves.
_ALONE, _ALONE_TIME = 1 / 8, 1 / 5
#: Seconds that a program takes: about, if it is alone, and otherwise at the least.
_ALONE_TAKES, _QUICKEST = 15.0, 1.0
ID = re.compile(r"([\w.-]+)-(\d+)-(\d+)")


@dataclass(frozen=True)
class Series:
    suite: str
    seed: int
    offers: frozenset[Need] = frozenset(Need)
    fake_nodes: bool = True
    job_kinds: str | None = None

    @classmethod
    def of(cls, suite: str, seed: int, settings: Settings) -> "Series":
        """Raises InputError."""
        load()
        if suite not in (known := registry.of(Generator)):
            raise InputError(unknown("suite to explore", suite, known))
        backend = backend_named(settings.backend)
        forbidden = {Need.OPERATOR_CONTROL} if backend.borrowed and not settings.allow_faults else set()
        fake = Need.CONTAINERS not in backend.offers and not backend.borrowed
        return cls(suite, seed, frozenset(backend.offers) - forbidden, fake, settings.job_kinds)

    @property
    def generator(self) -> Generator:
        return _instance(registry.of(Generator)[self.suite], self.job_kinds)

    def id(self, number: int) -> str:
        return f"{self.suite}-{self.seed}-{number}"

    def setup(self, number: int) -> tuple[str, Setup]:
        return self._turns[(number - 1) % len(self._turns)]

    def alone(self, number: int) -> bool:
        return Need.OPERATOR_CONTROL in self.offers and Random(f"{self.id(number)}/alone").random() < _ALONE

    def program(self, number: int) -> Program:
        draw = Draw(Random(self.id(number)), self.setup(number)[0], self.alone(number), self.offers, self.fake_nodes)
        program = self.generator.generate(draw)
        restarts = self.generator.restarts if draw.alone and not self.generator.timed(program) else ()
        steps = [*program.steps, *(step("restart_at_rest", each) for each in restarts)]
        return replace(program, world=list(map(_bare, program.world)), steps=list(map(_bare, steps)))

    def numbers(self, count: int | None, seconds: float | None, workers: int) -> list[int]:
        """The programs to run. For a time, more than will fit, but of those that run alone only as many as will."""
        if not seconds:
            return list(range(1, (count or 0) + 1))
        numbers = range(1, (count or max(round(seconds * workers / _QUICKEST), len(self._turns))) + 1)
        alone = [each for each in numbers if self.alone(each)]
        return sorted(set(numbers) - set(alone[max(1, round(seconds * _ALONE_TIME / _ALONE_TAKES)) :]))

    def weight(self, number: int) -> float:
        """The part of the time for the programs that have this one's setup, and are alone if it is."""
        return self.setup(number)[1].weight * (_ALONE_TIME if self.alone(number) else 1 - _ALONE_TIME)

    @cached_property
    def _turns(self) -> list[tuple[str, Setup]]:
        setups = self.generator.setups().items()
        return [each for turn in range(max(it.weight for _, it in setups)) for each in setups if each[1].weight > turn]


def _bare(each: Step) -> Step:
    return replace(each, args=_tidy(bare(list(each.args)))) if each.verb == "create" else each


def _tidy(part: Any) -> Any:
    """Builders leave these empty."""
    if isinstance(part, dict):
        tidied = {key: _tidy(each) for key, each in part.items()}
        return {key: each for key, each in tidied.items() if each or key not in ("labels", "annotations")}
    return list(map(_tidy, part)) if isinstance(part, list) else part


@cache
def _instance(cls: Callable[[], Generator], job_kinds: str | None) -> Generator:
    generator = cls()
    generator.job_kinds = job_kinds
    return generator
