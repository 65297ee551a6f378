"""A program is plain data made from a seed. It has no assertions: the invariants are its oracle."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from random import Random
from typing import Any, ClassVar

from abeyance.backends import Need
from abeyance.environments import Environment
from abeyance.environments.component import Component
from abeyance.environments.extension import add_contract


@dataclass(frozen=True)
class Step:
    """A call of a verb. Its arguments are JSON, and its names are the program's own."""

    verb: str
    args: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    #: Empty for the topology's first cluster.
    on: str = ""


def step(verb: str, /, *args: Any, on: str = "", **options: Any) -> Step:
    """A call of the verb of this name, on the cluster `on` or else the first."""
    return Step(verb, list(args), options, on)


@dataclass(frozen=True)
class Part:
    """A component, as the call that makes it."""

    module: str
    name: str
    args: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def build(self) -> Component:
        component: Component = getattr(import_module(self.module), self.name)(*self.args, **self.options)
        return component


def part(component: type[Component], /, *args: Any, **options: Any) -> Part:
    """A component of a `Setup`, with the arguments that make it."""
    return Part(component.__module__, component.__name__, list(args), options)


@dataclass(frozen=True)
class Setup:
    """An environment, in a form that can be written out."""

    parts: Sequence[Part]
    topology: str = "single"
    without: Sequence[str] = ()
    #: The topology's groups of nodes that each program gets. The default is the first.
    nodes: Sequence[str] = ()
    #: Its part of the programs and of the time, against the other setups'.
    weight: int = 1

    @property
    def environment(self) -> Environment:
        return Environment(tuple(each.build() for each in self.parts), self.topology, tuple(self.without))


@dataclass(frozen=True)
class Program:
    """A setup, the features that it exercises, and the steps that make its world and then act on it."""

    setup: Setup
    features: Sequence[str]
    #: What exists before the first step.
    world: Sequence[Step]
    steps: Sequence[Step]


@dataclass(frozen=True)
class Draw:
    """All that a program may depend on."""

    random: Random
    #: One of the generator's `setups`, by name.
    setup: str
    #: Whether the program has the clusters to itself. Only then may it restart a component.
    alone: bool = False
    offers: frozenset[Need] = frozenset()
    #: Whether it may create Nodes.
    fake_nodes: bool = True


class Generator(ABC):
    """Makes the programs that `abeyance explore` runs for one suite."""

    #: The suite that it explores.
    name: ClassVar[str]
    #: All that its programs may list, so that the summary can name those that none did.
    features: ClassVar[tuple[str, ...]]
    #: The components of which a restart at rest must change nothing.
    restarts: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        #: What the user gave as `--job-kinds`.
        self.job_kinds: str | None = None

    @abstractmethod
    def setups(self) -> Mapping[str, Setup]:
        """Few, since going from one to the next restarts the operators."""

    @abstractmethod
    def generate(self, draw: Draw) -> Program:
        """The same draw gives the same program, in any process: never iterate over a set."""

    def timed(self, program: Program) -> bool:
        """Whether an operator's timer may yet run out once the program is at rest. It then has no restart at rest."""
        return False


add_contract(Generator, "generator", "name", "features")
