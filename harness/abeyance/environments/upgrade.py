"""Environments whose clusters start on an earlier source, for a scenario to upgrade."""

from collections.abc import Mapping
from dataclasses import dataclass

from abeyance.environments.environment import Environment
from abeyance.environments.use import check_use, check_versions
from abeyance.errors import InputError
from abeyance.settings import Settings


@dataclass(frozen=True)
class BeforeUpgrade(Environment):
    """The components as `--upgrade-from` names them. `upgrade(cluster)` moves them to what `--use` names.

    Each scenario gets new clusters, since going back would leave parts of the later release behind.
    """

    @property
    def layout(self) -> str:
        return f"{super().layout}-upgrade"


def check_upgrade(sources: Mapping[str, str]) -> None:
    check_sources("--upgrade-from", sources)
    if "kubernetes" in sources:
        raise InputError("--upgrade-from kubernetes: only operators are upgraded")


def check_sources(option: str, sources: Mapping[str, str]) -> None:
    """Raise InputError, in the name of `option`, for a mistake in what it gives in the manner of `--use`."""
    try:
        check_use(sources)
        check_versions(Settings(use=dict(sources)))
    except InputError as error:
        raise InputError(f"{option} {str(error).removeprefix('--use ').replace('--use ', f'{option} ')}") from None
