"""Work that several invariants would each do on the same change."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from abeyance.history import Change

T = TypeVar("T")


def once_per_change(compute: Callable[[Change], T]) -> Callable[[Change], T]:
    """Keep the answer for the latest change. It must depend on the change alone, and nobody may alter it."""
    kept: list[tuple[Change, T]] = []

    @wraps(compute)
    def shared(change: Change) -> T:
        for latest, answer in kept:
            if latest is change:
                return answer
        answer = compute(change)
        kept[:] = [(change, answer)]
        return answer

    return shared
