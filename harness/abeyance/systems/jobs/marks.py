"""Running a scenario for each kind of job, or for some."""

import pytest

from abeyance.scenario.marks import blocked_by, environment
from abeyance.systems.jobs.environments import kueue_with
from abeyance.systems.jobs.parties import parties


def behaviour(name: str) -> pytest.MarkDecorator:
    """Run the scenario for each kind to which this behaviour applies. Its verdicts are that column of the table."""
    cases = [
        pytest.param((each, name), id=each.name, marks=[environment(each.environment), blocked_by(*each.blockers)])
        for each in parties().values()
        if each.applies(name)
    ]
    return pytest.mark.parametrize("kind", cases, indirect=True)


def for_kinds(*kinds: str) -> pytest.MarkDecorator:
    """The scenario is about these kinds of job. It shares the contract's cluster, and `--job-kinds` selects it."""
    return environment(kueue_with(*kinds))
