"""The terms in which the truth and the views are compared."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from abeyance.judge.quantity import format_quantity


class Subject(NamedTuple):
    kind: str
    name: str
    namespace: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Fact(NamedTuple):
    subject: Subject
    field: str
    #: Which one, where a subject has several: a flavor and resource, a resource, or a reason.
    of: str = ""


@dataclass(frozen=True)
class Between:
    """A number that the history fixes only so far."""

    low: float
    high: float


#: The truth of the field "exists", which a view may put in any words.
PRESENT = "there"

Truth = dict[Fact, object]
#: By kind, a view's own name for each field that it shows.
Fields = Mapping[str, Mapping[str, str]]


@dataclass
class Reading:
    """One answer of one view. It must give each of `fields`, and whatever it gives must be true."""

    fields: Fields
    #: The subjects of which it must speak; by default, all of the kinds in `fields`.
    about: Collection[Subject] | None = None
    #: Whether it may leave out a zero.
    sparse: bool = False
    said: dict[Fact, object] = field(default_factory=dict)

    def say(self, subject: Subject, name: str, value: object, of: str = "") -> None:
        fact = Fact(subject, name, of)
        self.said[fact] = (
            _Repeated(f"{shown(self.said[fact])} and again {shown(value)}") if fact in self.said else value
        )

    def owed(self, truth: Truth) -> list[Fact]:
        """The facts that it must give."""
        return [
            fact
            for fact in truth
            if fact.field in self.fields.get(fact.subject.kind, ())
            and (self.about is None or fact.subject in self.about)
        ]


def disagreements(reading: Reading, truth: Truth, tag: str = "") -> list[str]:
    """Each field in which the view is wrong, among the subjects whose name or namespace begins with `tag`."""
    subjects, lines = {fact.subject for fact in truth}, []
    said = [fact for fact in reading.said if (fact.subject.namespace or fact.subject.name).startswith(tag)]
    for fact in sorted({*reading.owed(truth), *said}):
        name = reading.fields.get(fact.subject.kind, {}).get(fact.field, fact.field)
        what, true = f"{fact.subject}: {name}" + (f" of {fact.of}" if fact.of else ""), truth.get(fact, 0)
        if fact not in reading.said:
            if not (reading.sparse and _fits(0, true)):
                lines.append(f"{what} is not shown, but is {shown(true)}")
        elif fact.subject not in subjects:
            lines.append(f"{what} is shown as {shown(reading.said[fact])}, but there is no such {fact.subject.kind}")
        elif not _fits(reading.said[fact], true):
            lines.append(f"{what} is shown as {shown(reading.said[fact])}, but is {shown(true)}")
    return lines


def names(values: Iterable[str]) -> tuple[str, ...]:
    """A list whose order means nothing."""
    return tuple(sorted(values))


def pool(flavor: str, resource: str) -> str:
    return f"{resource} in {flavor}"


class _Repeated(str):
    """What a view said of a fact that it gave more than once."""


def shown(value: object) -> str:
    if isinstance(value, Between):
        return f"between {value.low:g} and {value.high:g}"
    if isinstance(value, Fraction):
        return format_quantity(value)
    if isinstance(value, float):
        return "unlimited" if value == math.inf else f"{value:.12g}"
    if isinstance(value, tuple):
        return f"[{', '.join(value)}]"
    return str(value) or "blank"


def _fits(said: object, true: object) -> bool:
    if true is PRESENT:
        return not isinstance(said, _Repeated)
    if isinstance(said, int | float | Fraction):
        if isinstance(true, Between):
            return true.low <= said <= true.high
        # Views hold quantities as floats, and parsing one rounds it up to a billionth.
        return isinstance(true, int | float | Fraction) and math.isclose(said, true, rel_tol=1e-12, abs_tol=2e-9)
    return said == true
