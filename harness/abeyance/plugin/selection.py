"""Which tests are scenarios, which of them run, and in what order."""

import os
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from abeyance.backends import Need, backend_named
from abeyance.backends.topology import Wanted
from abeyance.environments import Environment
from abeyance.environments.for_kinds import ForKinds
from abeyance.environments.system import suite_environment
from abeyance.judge.job_kind import chosen_kinds
from abeyance.plugin.options import EXTENT, SETTINGS, SHARE
from abeyance.plugin.rounds import ROUND, make_rounds, round_of
from abeyance.plugin.shard import Work
from abeyance.reporting.shards import Shard
from abeyance.scenario.shake.shaker import needs_solitude

#: A round that must be alone waits for those beside it to end, so within this many rounds all such come together.
_BATCH = 50


@dataclass(frozen=True)
class Plan:
    suite: str
    profile: str
    environment: Environment
    alone: bool
    nodes: tuple[Wanted, ...]
    needs: tuple[Need, ...]
    #: Scenarios run group by group; those of one group may run side by side.
    group: int = 0
    #: The layouts that this group and later ones use.
    layouts_ahead: frozenset[str] = frozenset()


PLAN = pytest.StashKey[Plan]()
#: How many scenarios each suite and profile has, before any selection. A suite that was collected in part is left out.
TOTALS = pytest.StashKey[Counter[tuple[str, str]]]()
SHARD = pytest.StashKey[Shard]()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None, None, None]:
    for item in items:
        if "abeyance_session" in getattr(item, "fixturenames", ()):
            item.stash[PLAN] = _plan(item)
    folders = _whole_folders(config)
    plans = [item.stash[PLAN] for item in items if PLAN in item.stash and not folders.isdisjoint(item.path.parents)]
    config.stash[TOTALS] = Counter((plan.suite, plan.profile) for plan in plans)
    yield
    if profile := config.stash[SETTINGS].profile:
        config.hook.pytest_deselected(items=[item for item in items if not item.get_closest_marker(profile)])
        items[:] = [item for item in items if item.get_closest_marker(profile)]
    if kinds := set(chosen_kinds(config.stash[SETTINGS].job_kinds)):
        config.hook.pytest_deselected(items=[item for item in items if not _kinds_of(item) <= kinds])
        items[:] = [item for item in items if _kinds_of(item) <= kinds]
    scenarios = _grouped([item for item in items if PLAN in item.stash])
    if SHARE in config.stash:
        scenarios = _grouped(_share(config, scenarios))
    if not backend_named(config.stash[SETTINGS].backend).borrowed:  # There, one missing operator would stop them all.
        scenarios = _grouped(_joined(scenarios))
    if EXTENT in config.stash and scenarios:
        scenarios = _rounds(scenarios, config.stash[EXTENT].rounds(len(scenarios)))
    items[:] = [item for item in items if PLAN not in item.stash] + scenarios


def _kinds_of(item: pytest.Item) -> frozenset[str]:
    """The kinds of job for whose sake its environment has operators."""
    environment = item.stash[PLAN].environment if PLAN in item.stash else None
    return environment.kinds if isinstance(environment, ForKinds) else frozenset()


def _whole_folders(config: pytest.Config) -> set[Path]:
    """The folders of which every scenario is collected, and once: rounds must not add up to a profile that passed."""
    if EXTENT in config.stash or any(config.getoption(each, None) for each in ("ignore", "ignore_glob", "lf")):
        return set()
    return {Path(os.path.normpath(config.invocation_params.dir / each)) for each in config.args}


def relied_on(item: pytest.Item, component: str) -> list[dict[str, Any]]:
    """What each of the scenario's `relies_on` marks says of this component."""
    marks = [mark.kwargs["relies_on"] for mark in item.iter_markers("abeyance") if "relies_on" in mark.kwargs]
    return [settings for name, settings in marks if name == component]


def runs_alone(item: pytest.Item) -> bool:
    """Because the scenario says so, or because its seed stops an operator."""
    dice = round_of(item).dice
    return item.stash[PLAN].alone or bool(dice and needs_solitude(dice, item.config.stash[SETTINGS].backend))


def _share(config: pytest.Config, scenarios: list[pytest.Item]) -> list[pytest.Item]:
    firsts = {each.stash[PLAN].environment: each for each in reversed(scenarios)}.values()
    work = [Work(each.nodeid, each.stash[PLAN].alone, each in firsts) for each in scenarios]
    settings = config.stash[SETTINGS].arguments(without=("out",))
    config.stash[SHARD], ours = config.stash[SHARE].take(work, settings)
    config.hook.pytest_deselected(items=[each for each in scenarios if each.nodeid not in ours])
    return [each for each in scenarios if each.nodeid in ours]


def _joined(scenarios: list[pytest.Item]) -> list[pytest.Item]:
    selected = [each.stash[PLAN].environment for each in scenarios]
    joined = {each: each.among(selected) for each in set(selected)}
    for item in scenarios:
        item.stash[PLAN] = replace(item.stash[PLAN], environment=joined[item.stash[PLAN].environment])
    return scenarios


def _rounds(scenarios: list[pytest.Item], count: int) -> list[pytest.Item]:
    explored = all(ROUND in each.stash for each in scenarios)  # Each program is a round already.
    rounds = scenarios if explored else [it for number in range(count) for it in make_rounds(scenarios, number + 1)]
    for item in rounds:
        item.stash[PLAN] = round_of(item).scenario.stash[PLAN]
    return sorted(rounds, key=lambda i: (i.stash[PLAN].group, (round_of(i).number - 1) // _BATCH, runs_alone(i)))


def _plan(item: pytest.Item) -> Plan:
    def declared(name: str, default: Any) -> Any:
        return next((mark.kwargs[name] for mark in item.iter_markers("abeyance") if name in mark.kwargs), default)

    profile = next((mark.name for mark in item.iter_markers() if mark.name in ("core", "extended")), None)
    if not profile:
        item.add_marker(profile := "extended")
    return Plan(
        suite=item.path.parent.name,
        profile=profile,
        environment=declared("environment", suite_environment()),
        alone=item.get_closest_marker("alone") is not None,
        nodes=declared("nodes", ()),
        needs=declared("needs", ()),
    )


def _grouped(items: list[pytest.Item]) -> list[pytest.Item]:
    """Layout by layout and environment by environment: shared scenarios first, then those that must be alone."""
    environments = list(dict.fromkeys(item.stash[PLAN].environment for item in items))
    layouts = list(dict.fromkeys(each.layout for each in environments))

    def key(item: pytest.Item) -> tuple[int, bool, int, bool]:
        plan = item.stash[PLAN]
        wanted = plan.environment
        return layouts.index(wanted.layout), wanted != suite_environment(), environments.index(wanted), plan.alone

    groups = sorted({key(item) for item in items})
    for item in items:
        ahead = frozenset(layouts[key(item)[0] :])
        item.stash[PLAN] = replace(item.stash[PLAN], group=groups.index(key(item)), layouts_ahead=ahead)
    return sorted(items, key=key)
