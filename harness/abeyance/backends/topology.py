"""Topologies: which clusters there are, the nodes that each can offer, and how fake pods end."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from abeyance.backends.pod_rules import PodRule
from abeyance.errors import InputError, NotRun, unknown
from abeyance.files import Model, read_yaml
from abeyance.history import Obj
from abeyance.judge.quantity import parse_quantity
from abeyance.paths import CLUSTERS

_TAINT = re.compile(r"(?P<key>[^=:]+)(=(?P<value>[^:]*))?:(?P<effect>NoSchedule|PreferNoSchedule|NoExecute)")
_HOSTNAME = re.compile(r"(?=.{1,63}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


def _taint(text: str) -> str:
    if not _TAINT.fullmatch(text):
        raise ValueError(f"{text!r} is not a taint; write it as kubectl does, such as key=value:NoSchedule")
    return text


def _hostname(text: str) -> str:
    if not _HOSTNAME.fullmatch(text):
        raise ValueError(f"{text!r} is not a node's name, which has up to 63 lower-case letters, digits, - and .")
    return text


def _quantity(text: str) -> str:
    parse_quantity(text)
    return text


Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([-a-z0-9]{0,28}[a-z0-9])?$")]


class Node(Model):
    """A group of like nodes. `resources` adds to a plain node's, and takes any extended resource."""

    name: Name
    count: int = Field(default=1, ge=1)
    resources: dict[str, Annotated[str, AfterValidator(_quantity)]] = Field(default={})
    labels: dict[str, str] = Field(default={})
    taints: list[Annotated[str, AfterValidator(_taint)]] = Field(default=[])
    #: What `up` and `watch` call these nodes on `local`.
    hostnames: list[Annotated[str, AfterValidator(_hostname)]] = Field(default=[])

    @model_validator(mode="before")
    @classmethod
    def _counted(cls, given: Any) -> Any:
        names = given.get("hostnames") if isinstance(given, dict) else None
        return {"count": len(names), **given} if names and isinstance(names, list) else given

    @model_validator(mode="after")
    def _all_named(self) -> Self:
        if self.hostnames and len(self.hostnames) != self.count:
            raise ValueError(f"count is {self.count}, but hostnames lists {len(self.hostnames)}")
        return self

    def names(self, prefix: str) -> list[str]:
        return [f"{prefix}-{self.name}-{index + 1}" for index in range(self.count)]

    def taint_objects(self) -> list[Obj]:
        return [match.groupdict("") for match in map(_TAINT.fullmatch, self.taints) if match]

    def tolerations(self) -> list[Obj]:
        """What a pod needs to run on these nodes."""
        return [{"key": each["key"], "operator": "Exists", "effect": each["effect"]} for each in self.taint_objects()]


class NodeWith(Model):
    """The topology's first group whose nodes add at least these resources, under the scenario's own name for it."""

    name: Name
    resources: dict[str, Annotated[str, AfterValidator(_quantity)]] = Field(default={})

    def among(self, groups: Sequence[Node]) -> Node | None:
        def suits(group: Node) -> bool:
            has = {name: parse_quantity(each) for name, each in group.resources.items()}
            return all(has.get(name, 0) >= parse_quantity(least) for name, least in self.resources.items())

        return next((each.model_copy(update={"name": self.name}) for each in groups if suits(each)), None)


#: How a scenario asks for nodes: a group of the topology by its name or by what it has, or one of its own.
Wanted = str | NodeWith | Node


class ClusterPlan(Model):
    name: Name
    role: Literal["standalone", "manager", "worker"] = "standalone"
    nodes: list[Node] = Field(min_length=1)

    def standing(self) -> dict[str, list[str]]:
        """By group, the names of the nodes that belong to no scenario."""
        return {group.name: group.hostnames or group.names(self.name) for group in self.nodes}

    def groups_for(self, wanted: Sequence[Wanted]) -> list[Node]:
        """Those that it has; if none, its first."""
        found = [each.among(self.nodes) for each in wanted if isinstance(each, NodeWith)]
        named, own = [each for each in self.nodes if each.name in wanted], [e for e in wanted if isinstance(e, Node)]
        return [*named, *filter(None, found), *own] or self.nodes[:1]


class Topology(Model):
    name: Name
    clusters: list[ClusterPlan] = Field(min_length=1)
    #: The first that matches a fake pod decides.
    pods: list[PodRule] = Field(default=[])

    @field_validator("clusters")
    @classmethod
    def _distinct(cls, clusters: list[ClusterPlan]) -> list[ClusterPlan]:
        groups = ([group.name for group in each.nodes] for each in clusters)
        nodes = (chain(*each.standing().values()) for each in clusters)
        for names in ([each.name for each in clusters], *groups, *nodes):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"the name {min(repeated)!r} is used twice")
        return clusters

    def require(self, wanted: Sequence[Wanted]) -> None:
        """Raises NotRun unless some cluster has each."""
        groups = [group for plan in self.clusters for group in plan.nodes]
        for each in wanted:
            if isinstance(each, str) and each not in (known := {group.name for group in groups}):
                raise NotRun(f"topology {self.name}: {unknown('node group', each, known)}")
            if isinstance(each, NodeWith) and not each.among(groups):
                needed = " and ".join(f"{amount} {name}" for name, amount in each.resources.items())
                raise NotRun(f"topology {self.name} has no node with {needed}")

    @classmethod
    def read(cls, path: Path) -> "Topology":
        return read_yaml(path, cls)

    @classmethod
    def load(cls, name: str, replacement: Path | None = None) -> "Topology":
        """The built-in topology `name`, unless the file `replacement` describes one of that name."""
        built_in = {file.stem: file for file in (CLUSTERS / "topologies").glob("*.yaml")}
        if replacement:
            custom = cls.read(replacement)
            if custom.name == name:
                return custom
            if custom.name not in built_in and name in built_in:
                raise InputError(f"{replacement}: {unknown('topology', custom.name, built_in)}")
        if name not in built_in:
            raise InputError(unknown("topology", name, built_in))
        return cls.read(built_in[name])
