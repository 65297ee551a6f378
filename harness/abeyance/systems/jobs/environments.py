"""Kueue beside the operators that some kinds of job need."""

from abeyance.environments import Environment
from abeyance.environments.for_kinds import with_kinds
from abeyance.systems.kueue.install.component import Kueue


def kueue_with(*kinds: str) -> Environment:
    """Kueue as shipped, and the operators of these kinds of job. `--job-kinds` selects a scenario that runs on it.

    A run's scenarios share one such environment, with the operators that any of them needs.
    """
    return with_kinds(Environment((Kueue(),)), *kinds)
