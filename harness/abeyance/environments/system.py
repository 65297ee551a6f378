"""What a system adds besides its components, job kinds and invariants."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from abeyance import paths, registry
from abeyance.backends.base import Diagnosis
from abeyance.environments.environment import Environment
from abeyance.environments.for_kinds import with_kinds
from abeyance.environments.references import Reference
from abeyance.errors import InputError, unknown
from abeyance.history import Change, ClusterInfo, Header, History, Obj, Record, World
from abeyance.judge.defects import DefectList
from abeyance.judge.job_kind import chosen_kinds
from abeyance.kube import Kube, Ref
from abeyance.settings import Settings


@dataclass(frozen=True)
class Errand:
    """What a witness has on one cluster."""

    kube: Kube
    cluster: ClusterInfo
    #: Of its namespace, and of each object that it creates.
    name: str
    #: Names an object and creates it. It is not recorded, and is removed afterwards.
    create: Callable[[Obj], Ref]


@dataclass(frozen=True)
class Inspection:
    """What a system says of one moment of a cluster: which work does not run, and why."""

    #: As a command's exit status.
    status: int
    lines: Sequence[str]


class System(DefectList):
    """A suite, with its environment, its known defects and its hooks into the commands."""

    #: Also the name of its suite.
    name: ClassVar[str]
    #: What `abeyance up` and `abeyance watch` provide for that suite.
    environment: ClassVar[Environment | None] = None
    #: Whether a bare `abeyance run` has its suite, which must then need nothing but the package registries.
    by_default: ClassVar[bool] = False
    #: The module of its pytest fixtures.
    fixtures: ClassVar[str] = ""
    #: The module that registers its generator and verbs for `abeyance explore`.
    exploring: ClassVar[str] = ""
    #: The component for which it has a `witness`.
    witnesses: ClassVar[str] = ""
    #: Where its objects name cluster-wide ones, which `cluster.apply` renames.
    references: ClassVar[Sequence[Reference]] = ()
    #: Whether every scenario of its suite runs alone, so that workers would only cost.
    serial: ClassVar[bool] = False

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Before its suite runs: raise InputError for settings with which it cannot."""

    @classmethod
    def witness(cls, errand: Errand) -> Iterator[Callable[[], object]]:
        """Give the operator work, and yield each test that must come true in turn. It must wake nothing else."""
        raise NotImplementedError

    @classmethod
    def stranded(cls, header: Header, world: World) -> Iterable[tuple[Change, str]]:
        """For `abeyance watch`: the work that still waits at the end, and why."""
        return ()

    @classmethod
    def diagnose(cls, settings: Settings) -> list[Diagnosis]:
        """For `abeyance doctor`: what the cluster of the user's kubeconfig lacks. It only reads."""
        return []

    @classmethod
    def installed(cls, kube: Kube) -> bool:
        """For `abeyance doctor`: whether to examine it on this cluster, unasked. It only reads."""
        return True

    @classmethod
    def inspect_cluster(cls, kube: Kube) -> Inspection | None:
        """For `abeyance doctor`: as `inspect_dump`, of a live cluster. It only reads."""
        return None

    @classmethod
    def holds_dump(cls, path: Path, *, surely: bool) -> bool:
        """Whether a file is one for `inspect_dump`: `surely`, or if nothing else can be made of it."""
        return False

    @classmethod
    def inspect_dump(cls, paths: Sequence[Path]) -> Inspection:
        """For `abeyance check`: what `kubectl get` wrote into these files and folders. Raises InputError."""
        raise NotImplementedError

    @classmethod
    def milestones(cls, obj: Obj) -> list[str]:
        """How far an object of its own has got, beyond its phase and conditions. They hold no time or attempt."""
        return []

    @classmethod
    def holds_saved(cls, path: Path) -> bool:
        """Whether a file in a folder is one for `read_saved`."""
        return False

    @classmethod
    def read_saved(cls, path: Path) -> History | None:
        """For `abeyance check`: objects that someone saved with kubectl, as a history. Raises InputError."""
        return None

    @classmethod
    def lane_state(cls, change: Change) -> str | None:
        """For the page: "held", "starting", "running" or "finished", for an object of its own that is no job."""
        return None

    @classmethod
    def queues(cls, records: Sequence[Record]) -> list[dict[str, Any]]:
        """For the page: use against quota over time."""
        return []


def systems() -> list[type[System]]:
    return list(registry.of(System).values())


def all_suites() -> list[str]:
    return sorted(each.name for each in paths.SUITES.iterdir() if any(each.glob("test_*.py")))


def default_suites() -> list[str]:
    """The first is the one that is meant where only one can be."""
    return [each.name for each in systems() if each.by_default]


def suite_environment(name: str = "", job_kinds: str | None = None) -> Environment:
    """With the operators of `job_kinds`, which is the setting. Raises InputError."""
    known = {each.name: each.environment for each in systems() if each.environment}
    if name and name not in known:
        raise InputError(unknown("suite", name, known))
    found = known[name or default_suites()[0]]
    return with_kinds(found, *chosen_kinds(job_kinds)) if job_kinds else found
