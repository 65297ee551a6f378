"""Everything that systems have registered, ours and a team's own alike, by the contract that it meets."""

from collections import defaultdict
from collections.abc import Mapping
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")

_entries: dict[type, dict[str, Any]] = defaultdict(dict)


def of(contract: type[T]) -> Mapping[str, type[T]]:
    """By name, in the order of their registration. Ask when it is needed: an extension may come later."""
    import_module("abeyance.systems")
    return _entries[contract]


def add(contract: type[T], name: str, entry: type[T]) -> None:
    _entries[contract][name] = entry


def is_ours(entry: type) -> bool:
    return entry.__module__.startswith("abeyance.")
