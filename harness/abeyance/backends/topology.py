"""Topologies: which clusters there are, and the nodes that each can offer."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from abeyance.errors import InputError, unknown
from abeyance.files import Model, read_yaml
from abeyance.history import Obj
from abeyance.judge.quantity import parse_quantity
from abeyance.paths import CLUSTERS

_TAINT = re.compile(r"(?P<key>[^=:]+)(=(?P<value>[^:]*))?:(?P<effect>NoSchedule|PreferNoSchedule|NoExecute)")


def _taint(text: str) -> str:
    if not _TAINT.fullmatch(text):
        raise ValueError(f"{text!r} is not a taint; write it as kubectl does, such as key=value:NoSchedule")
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

    def taint_objects(self) -> list[Obj]:
        return [match.groupdict("") for match in map(_TAINT.fullmatch, self.taints) if match]


class ClusterPlan(Model):
    name: Name
    role: Literal["standalone", "manager", "worker"] = "standalone"
    nodes: list[Node] = Field(min_length=1)


class Topology(Model):
    name: Name
    clusters: list[ClusterPlan] = Field(min_length=1)

    @field_validator("clusters")
    @classmethod
    def _distinct(cls, clusters: list[ClusterPlan]) -> list[ClusterPlan]:
        for names in ([each.name for each in clusters], *([node.name for node in each.nodes] for each in clusters)):
            if repeated := {name for name in names if names.count(name) > 1}:
                raise ValueError(f"the name {min(repeated)!r} is used twice")
        return clusters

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
