"""Generated programs as scenarios, and the `play` fixture."""

import json
import re
from collections.abc import Generator, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pytest

from abeyance import paths
from abeyance.errors import InputError
from abeyance.explore.causes import failures, shape
from abeyance.explore.playing import Player
from abeyance.explore.program import Program
from abeyance.explore.series import ID, Series
from abeyance.explore.trials import trial_of
from abeyance.explore.verb import verbs
from abeyance.history.departure import steady
from abeyance.plugin.options import EXTENT, SETTINGS
from abeyance.plugin.rounds import ROUND, Round
from abeyance.plugin.verdicts import ATTEMPT
from abeyance.reporting.exploring import Exercise
from abeyance.reporting.sameness import gist
from abeyance.scenario import marks
from abeyance.scenario.session import Session
from abeyance.scenario.shake.dice import Dice
from abeyance.settings import Settings

#: Its one test stands for every program.
FILE = paths.SUITES / "explore" / "programs.py"
_PLAYER = pytest.StashKey[Player]()
_LONGEST_REFUSAL = 300


@dataclass(frozen=True)
class Numbered:
    series: Series
    number: int

    @property
    def program(self) -> Program:
        return self.series.program(self.number)

    def command(self, settings: Settings) -> str:
        """The one that runs this program again."""
        words = [
            "--seed",
            str(self.series.seed),
            "--only",
            str(self.number),
            *["--shake"] * (settings.seed is not None),
        ]
        return settings.model_copy(update={"seed": None}).command("explore", self.series.suite, *words)


@dataclass(frozen=True, kw_only=True)
class _ProgramRound(Round):
    drawn: Numbered

    @property
    def dice(self) -> Dice | None:
        seed = self.scenario.config.stash[SETTINGS].seed
        return None if seed is None else Dice(seed, self.scenario.name)

    @property
    def series(self) -> str:
        return self.drawn.series.setup(self.number)[0]

    @property
    def weight(self) -> float:
        return self.drawn.series.weight(self.number)


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "Explore: a suite, a seed and the programs' numbers as JSON. `abeyance explore` gives it."
    parser.getgroup("abeyance").addoption("--abeyance-programs", help=text)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Outside `explore`, the programs are those that the arguments name, as a baseline's run does."""
    if metafunc.definition.path != FILE:
        return
    config, settings = metafunc.config, metafunc.config.stash[SETTINGS]
    if chosen := config.option.abeyance_programs:
        suite, seed, numbers = json.loads(chosen)
        series = Series.of(suite, seed, settings)
        programs = [Numbered(series, each) for each in numbers]
    else:
        named = dict.fromkeys(each.groups() for word in config.args if (each := re.search(rf"\[{ID.pattern}]$", word)))
        programs = [Numbered(Series.of(suite, int(seed), settings), int(number)) for suite, seed, number in named]
    if not programs:
        raise InputError("generated programs are run by `abeyance explore`")
    metafunc.parametrize("generated", [_parameter(each, settings) for each in programs])


def _parameter(drawn: Numbered, settings: Settings) -> object:
    series, number = drawn.series, drawn.number
    _, setup = series.setup(number)
    declared = pytest.mark.abeyance(environment=setup.environment, nodes=setup.nodes, again=drawn.command(settings))
    return pytest.param(drawn, id=series.id(number), marks=[declared, *[marks.alone] * series.alone(number)])


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.config.option.abeyance_programs and EXTENT in item.config.stash and isinstance(item, pytest.Function):
        drawn = item.callspec.params["generated"]
        assert isinstance(drawn, Numbered)
        item.stash[ROUND] = _ProgramRound(item, drawn.number, drawn=drawn)


@pytest.fixture
def play(abeyance_session: Session, request: pytest.FixtureRequest) -> Iterator[Player]:
    """Plays the steps of generated programs: `play.create(...)`, `play.finish("Job/a")`, `play.rest()`."""
    request.node.stash[_PLAYER] = player = Player(abeyance_session)
    yield player
    player.close()


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """Holds and faults end before the wait for rest, which comes before any fixture's teardown."""
    try:
        return (yield)
    finally:
        if player := pyfuncitem.stash.get(_PLAYER, None):
            player.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    round_ = item.stash.get(ROUND, None)
    if isinstance(round_, _ProgramRound) and report.when == "teardown" and ATTEMPT in item.stash:
        vars(report)["abeyance_program"] = _told(item, round_.drawn)
    return report


def _told(item: pytest.Item, drawn: Numbered) -> dict[str, Any]:
    """For the controlling process, which generates the program again if it needs it."""
    judgement, player = item.stash[ATTEMPT].conclude(None), item.stash.get(_PLAYER, None)
    if not (player and player.played):
        return {"number": drawn.number, "exercise": asdict(Exercise(judgement.verdict.value))}
    program, known = drawn.program, verbs()
    writes = [each for each in player.played if known[each.verb].writes]
    exercise = Exercise(
        judgement.verdict.value,
        list(program.features),
        len(writes),
        sum(bool(each.skipped) for each in writes),
        [f"{each.verb}: {steady(each.refused)[:_LONGEST_REFUSAL]}" for each in writes if each.refused],
        any(judgement.judged.values()),
        sum(each.verb == "restart_at_rest" and not each.skipped for each in player.played),
    )
    told = {"number": drawn.number, "exercise": asdict(exercise)}
    if broken := failures(judgement, strict=item.config.stash[SETTINGS].strict):
        first = broken[0]
        defect = next((defect.id for defect, each in judgement.excused if each is first), "")
        what = gist(first.check, first.summary) if first.check == "no-crash" else shape(first.summary, program)
        told |= {"check": first.check, "claim": first.claim, "cause": defect or f"{first.check}: {what}"}
        told["trial"] = asdict(trial_of(player, broken, first.check))
    elif judgement.doubts:
        told["cause"] = shape(judgement.doubts[0], program)
    return told
