"""Kubernetes quantities as exact numbers. Nothing here overflows, so a controller that does is seen to."""

import math
import re
from fractions import Fraction
from functools import lru_cache

_SYNTAX = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE])i|[eE]([+-]?\d{1,4})|([numkMGTPE]?))", re.ASCII)
_EXPONENTS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_NANO = 10**9


@lru_cache(maxsize=4096)
def parse_quantity(text: str | int | float) -> Fraction:
    """The value of "500m", "1.5Gi" or "1e3", rounded away from zero to billionths. Raises ValueError on others."""
    match = _SYNTAX.fullmatch(str(text))
    if not match:
        raise ValueError(f"not a Kubernetes quantity: {text!r}")
    number, binary, exponent, decimal = match.groups()
    if binary:
        scale = Fraction(1024) ** ("KMGTPE".index(binary) + 1)
    else:
        scale = Fraction(10) ** (int(exponent) if exponent else _EXPONENTS[decimal])
    value = Fraction(number) * scale
    size = Fraction(math.ceil(abs(value) * _NANO), _NANO)
    return -size if value < 0 else size


def format_quantity(value: Fraction) -> str:
    """The value in whole units where it can be, for evidence."""
    suffix = next((each for each in ("", "m", "u") if (value * 10 ** -_EXPONENTS[each]).denominator == 1), "n")
    return f"{math.ceil(value * 10 ** -_EXPONENTS[suffix])}{suffix}"
