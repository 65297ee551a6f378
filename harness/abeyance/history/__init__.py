"""The history: every change on every cluster, and what the scenario did meanwhile. docs/histories.md has the format."""

from abeyance.history.format import History, encode, read, write
from abeyance.history.objects import Obj, condition, dig, is_true, owner_uids
from abeyance.history.order import merge
from abeyance.history.records import (
    FOREIGN_POD,
    Change,
    ClusterInfo,
    ComponentInfo,
    End,
    Gap,
    Header,
    Line,
    Note,
    Record,
    Violation,
)
from abeyance.history.summary import describe
from abeyance.history.world import World

__all__ = [
    "FOREIGN_POD",
    "Change",
    "ClusterInfo",
    "ComponentInfo",
    "End",
    "Gap",
    "Header",
    "History",
    "Line",
    "Note",
    "Obj",
    "Record",
    "Violation",
    "World",
    "condition",
    "describe",
    "dig",
    "encode",
    "is_true",
    "merge",
    "owner_uids",
    "read",
    "write",
]
