"""What a verb is, and the stage on which a program's steps are played."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module
from typing import Any, ClassVar, TypeVar, cast

from abeyance import registry
from abeyance.environments.extension import add_contract
from abeyance.environments.system import systems
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.session import Session

T = TypeVar("T")


class Skipped(Exception):
    """The step has nothing to act on. That is no failure: shrinking makes such steps."""


class Stage:
    """What the steps of one program share."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._kept: dict[Hashable, object] = {}
        self._begun: dict[Hashable, ExitStack] = {}

    def kept(self, make: Callable[[Session], T]) -> T:
        """`make(session)`, called once for the program."""
        if make not in self._kept:
            self._kept[make] = make(self.session)
        return cast(T, self._kept[make])

    def begin(self, key: Hashable, block: AbstractContextManager[object]) -> None:
        """Enter a fault or a hold, until `end` or the end of the program."""
        if key in self._begun:
            raise Skipped("it is in force already")
        with ExitStack() as stack:
            stack.enter_context(block)
            self._begun[key] = stack.pop_all()

    def end(self, key: Hashable) -> None:
        if key not in self._begun:
            raise Skipped("it is not in force")
        self._begun.pop(key).close()

    def end_all(self) -> None:
        with ExitStack() as stack:
            for each in self._begun.values():
                stack.push(each)
            self._begun = {}


class Verb(ABC):
    """One kind of step. `run` and `kubectl` take the step's arguments; a scenario calls it as `play.NAME(...)`."""

    name: ClassVar[str]

    def __init__(self, stage: Stage, cluster: Cluster) -> None:
        self.stage, self.cluster = stage, cluster

    @abstractmethod
    def run(self, *args: Any, **options: Any) -> None:
        """Raises Skipped. An ApiError that is a refusal is counted, and the program goes on."""

    @classmethod
    @abstractmethod
    def kubectl(cls, kubectl: str, /, *args: Any, **options: Any) -> str:
        """Shell lines that do the same, or comments that say how. `kubectl` is the command for the step's cluster."""


add_contract(Verb, "verb", "name")


def load() -> None:
    """Have the engine's verbs, and the systems' verbs and generators, registered."""
    for module in ("abeyance.explore.verbs", *(each.exploring for each in systems() if each.exploring)):
        import_module(module)


def verbs() -> dict[str, type[Verb]]:
    load()
    return dict(registry.of(Verb))
