"""Turning judgements into what people and CI systems read."""

from abeyance.reporting.result import Result
from abeyance.reporting.text import explain, printable, tally

__all__ = ["Result", "explain", "printable", "tally"]
