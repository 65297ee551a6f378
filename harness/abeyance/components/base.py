"""What a component is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from abeyance.backends import Package
from abeyance.recorder import Watched
from abeyance.supply import Source, Supply


@dataclass(frozen=True)
class Component(ABC):
    """A system with its configuration. It is a hashable value: scenarios that declare equal ones share an install."""

    name: ClassVar[str]
    #: Its kinds that go into histories.
    watches: ClassVar[tuple[Watched, ...]]
    #: The parts that `--use` takes for it, besides those of every component.
    parts: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @abstractmethod
    def check(cls, source: Source) -> None:
        """Raise InputError if `source` cannot be this component. Fetches nothing."""

    @abstractmethod
    def package(self, supply: Supply) -> Package:
        """Fetch it and configure its manifests. Raises SetupError or InputError."""
