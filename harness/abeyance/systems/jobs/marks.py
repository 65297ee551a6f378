"""Running one scenario for each kind of job."""

import pytest

from abeyance.scenario.marks import blocked_by, environment
from abeyance.systems.jobs.parties import parties


def behaviour(name: str) -> pytest.MarkDecorator:
    """Run the scenario for each kind to which this behaviour applies. Its verdicts are that column of the table."""
    cases = [
        pytest.param((each, name), id=each.name, marks=[environment(each.environment), blocked_by(*each.blockers)])
        for each in parties().values()
        if each.applies(name)
    ]
    return pytest.mark.parametrize("kind", cases, indirect=True)
