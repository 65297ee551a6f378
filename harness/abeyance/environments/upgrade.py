"""Environments whose clusters start on an earlier source, for a scenario to upgrade."""

from dataclasses import dataclass

from abeyance.environments.environment import Environment


@dataclass(frozen=True)
class BeforeUpgrade(Environment):
    """The components as `--upgrade-from` names them. `upgrade(cluster)` moves them to what `--use` names.

    Each scenario gets new clusters, since going back would leave parts of the later release behind.
    """

    @property
    def layout(self) -> str:
        return f"{super().layout}-upgrade"
