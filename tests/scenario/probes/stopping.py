"""Scenarios to stop and look at."""

import pytest
from scenario.stand_in_backend import StandInComponent, dependent

from abeyance import Invariant, environment, has_pod, has_status, job, register

pytestmark = environment(StandInComponent())


@register
class NoContraband(Invariant):
    id, claim, component, watches = "no-contraband", "nothing is named contraband", "", ("Job",)

    def step(self, change, before):
        if change.name == "contraband" and not before:
            yield self.violation("a Job has that name:", change.line("created"))


@pytest.fixture
def work(cluster):
    work = cluster.create(job())
    cluster.eventually(has_status(work, active=0))
    return work


def test_claim(cluster, work):
    """A job that is held has no pod.

    This line is not its description.
    """
    mine = "in the scenario"  # noqa: F841
    cluster.kube.create(dependent(work.first.object, "Pod", "early"))
    cluster.never(has_pod(work), until=has_status(work, active=1))


def test_invariant(cluster):
    mine = cluster.create(job(name="contraband")).name  # noqa: F841


def test_mistake(cluster, work):
    mine = "before the mistake"
    raise KeyError(mine)


def test_sound(work):
    pass
