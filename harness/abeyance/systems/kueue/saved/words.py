"""Names and amounts in sentences."""

from collections.abc import Iterable
from difflib import get_close_matches
from fractions import Fraction

from abeyance.judge.quantity import format_quantity

_BINARY = {"Ti": 2**40, "Gi": 2**30, "Mi": 2**20}


def nearest(wrong: str, names: Iterable[str], *, cutoff: float = 0.6) -> str:
    """The empty string if none is near."""
    folded = {each.lower(): each for each in names if each != wrong}
    return next((folded[each] for each in get_close_matches(wrong.lower(), folded, 1, cutoff)), "")


def some(names: Iterable[str], most: int = 4) -> str:
    listed = list(dict.fromkeys(names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def plural(kind: str) -> str:
    return f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}es" if kind.endswith("s") else f"{kind}s"


def amount(value: Fraction) -> str:
    """As a quota would be written."""
    binary = (f"{value // size}{unit}" for unit, size in _BINARY.items() if value and not value % size)
    return next(binary, format_quantity(value))
