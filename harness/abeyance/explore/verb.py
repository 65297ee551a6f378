"""What a verb is, and the stage on which a program's steps are played."""

import io
import json
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module
from shlex import quote
from typing import Any, ClassVar, TypeVar, cast

from ruamel.yaml import YAML

from abeyance import registry
from abeyance.environments.extension import add_contract
from abeyance.environments.system import systems
from abeyance.explore.program import Program
from abeyance.explore.settling import settle
from abeyance.history import Obj, World
from abeyance.scenario.applied import Original
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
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
    #: Whether it needs the clusters to itself.
    alone: ClassVar[bool] = False
    #: Whether it counts among a program's writes, and whether it needs pods that end or turn unready when told to.
    writes: ClassVar[bool] = True
    tells_pods: ClassVar[bool] = False

    def __init__(self, stage: Stage, cluster: Cluster) -> None:
        self.stage, self.cluster = stage, cluster

    @abstractmethod
    def run(self, *args: Any, **options: Any) -> None:
        """Raises Skipped. An ApiError that is a refusal is counted, and the program goes on."""

    @classmethod
    @abstractmethod
    def kubectl(cls, kubectl: str, /, *args: Any, **options: Any) -> str:
        """Shell lines that do the same, or comments that say how. `kubectl` is the command for the step's cluster."""

    def find(self, target: str, *, workload: bool = False) -> Handle:
        """The object that the program calls KIND/NAME or KIND/NAMESPACE/NAME, or its Workload. Raises Skipped."""
        kind, *place, name = target.split("/")
        handles = self.cluster.applied.handles
        namespaces = place or ["default", ""]
        found = next(filter(None, (handles.get(Original(kind, each, name)) for each in namespaces)), None)
        if not found:
            raise Skipped(f"there is no {target}")
        if not workload:
            return found
        if not self.world().owned_by(self.cluster.name, found.uid, "Workload"):
            settle(self.stage.session)
        if not (owned := self.world().owned_by(self.cluster.name, found.uid, "Workload")):
            raise Skipped(f"{target} has no Workload")
        return Handle(self.cluster, owned[-1].object)

    def world(self) -> World:
        """The cluster as far as it has been recorded, which takes no request."""
        return self.cluster.state_at(sys.maxsize)


add_contract(Verb, "verb", "name")


def load() -> None:
    """Have the engine's verbs, and the systems' verbs and generators, registered."""
    for module in ("abeyance.explore.verbs", *(each.exploring for each in systems() if each.exploring)):
        import_module(module)


def verbs() -> dict[str, type[Verb]]:
    load()
    return dict(registry.of(Verb))


def needs_solitude(program: Program) -> bool:
    known = verbs()
    return any(known[each.verb].alone for each in (*program.world, *program.steps))


def target_of(manifest: Obj) -> str:
    metadata = manifest["metadata"]
    return "/".join(filter(None, [manifest["kind"], metadata.get("namespace"), metadata["name"]]))


def named(kubectl: str, target: str, *, workload: bool = False) -> str:
    """A target, or its Workload, as arguments of kubectl."""
    kind, *place, name = target.split("/")
    within = "".join(f" -n {quote(each)}" for each in place)
    if not workload:
        return f"{quote(kind.lower())} {quote(name)}{within}"
    owned = f'jsonpath={{.items[?(@.metadata.ownerReferences[0].name=="{name}")].metadata.name}}'
    return f'workload "$({kubectl} get workloads{within} -o {quote(owned)})"{within}'


def as_yaml(value: Obj) -> str:
    """By the rules of YAML 1.1, which kubectl reads."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.version, yaml.width, yaml.sort_base_mapping_type_on_output = (1, 1), 100, False  # type: ignore[assignment]
    yaml.dump(json.loads(json.dumps(value)), text)  # What is shared would come out as an alias.
    folded = text.getvalue().partition("---")[2].lstrip()
    return re.sub(r"(?m)(?<!\\) +$", "", folded)  # ruamel leaves a space where it folds a line.
