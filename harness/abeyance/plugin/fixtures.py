"""The fixtures that scenarios ask for. A test is a scenario if it uses any of them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import allure
import pytest

from abeyance.backends import backend_named
from abeyance.errors import NotRun
from abeyance.plugin.lifecycle import LIFECYCLE
from abeyance.plugin.options import OUT, SETTINGS
from abeyance.plugin.rounds import round_of
from abeyance.plugin.selection import PLAN, relied_on, runs_alone
from abeyance.plugin.verdicts import ATTEMPT, again, origin
from abeyance.reporting.output import history_path
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.findings import Broken
from abeyance.scenario.session import Session


@pytest.fixture
def abeyance_session(request: pytest.FixtureRequest) -> Iterator[Session]:
    """The scenario's recording and clusters. Build your own fixtures on it."""
    item, config = request.node, request.config
    plan, attempt, lifecycle = item.stash[PLAN], item.stash[ATTEMPT], config.stash[LIFECYCLE]
    settings = config.stash[SETTINGS]
    if lacking := [need for need in plan.needs if need not in backend_named(settings.backend).offers]:
        raise NotRun(f"the {settings.backend} backend lacks {' and '.join(lacking)}")
    lifecycle.await_turn(plan)
    with ExitStack() as held:
        lease = held.enter_context(lifecycle.pool.lease(plan.environment, alone=runs_alone(item)))
        for component in plan.environment.components:
            for info in lease.infos(component.name):
                component.require(info.config, relied_on(item, component.name))
        path = config.stash[OUT] / history_path(item.nodeid)
        scenario, dice = round_of(item).scenario.nodeid, round_of(item).dice
        attempt.session = session = Session(lease, scenario, path, again=again(item), step=_step, dice=dice)
        session.findings.origin = origin(item)
        held.callback(attempt.close)
        session.open(plan.nodes)
        yield session


@pytest.fixture
def clusters(abeyance_session: Session) -> dict[str, Cluster]:
    """Every cluster of the topology, by name."""
    return abeyance_session.clusters


@pytest.fixture
def cluster(clusters: dict[str, Cluster]) -> Cluster:
    """The topology's first cluster."""
    return next(iter(clusters.values()))


@contextmanager
def _step(text: str) -> Iterator[None]:
    """An Allure step. Allure calls one "failed" only if it ends in an AssertionError."""
    try:
        with allure.step(text):
            try:
                yield
            except Broken as broken:
                raise AssertionError(str(broken)) from broken
    except AssertionError as error:
        if isinstance(error.__cause__, Broken):
            raise error.__cause__ from None
        raise
