"""A topology's rules for how fake pods end by themselves."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from abeyance.files import Model

_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}
_PART = r"([0-9]{1,6}(?:\.[0-9]+)?)(ms|s|m|h)"
#: A shell's status for a program that SIGTERM ended.
TERMINATED = 143


def _duration(text: str) -> str:
    if not re.fullmatch(f"0|({_PART}){{1,4}}", text):
        raise ValueError(f"{text!r} is not a duration; write it with its unit, such as 500ms, 2s or 1m30s")
    return text


_Status = Annotated[int, Field(ge=0, le=255, strict=True)]


class Match(Model):
    """All that is given must hold: `image` and `args` of one container."""

    #: In it, * stands for any text.
    image: Annotated[str, StringConstraints(min_length=1)] = "*"
    #: Each is a whole word of the container's command or arguments.
    args: list[str] = Field(default=[])
    labels: dict[str, str] = Field(default={})


class Ending(Model):
    after: Annotated[str, AfterValidator(_duration)] = "0"
    status: _Status = 0

    @property
    def milliseconds(self) -> int:
        return round(sum(float(number) * _MILLISECONDS[unit] for number, unit in re.findall(_PART, self.after)))


class Stopping(Ending):
    status: _Status = TERMINATED


class PodRule(Model):
    """One with neither `ends` nor `stops` keeps its pods from the rules below it."""

    match: Match = Field(default_factory=Match)
    #: Counted from its start.
    ends: Ending | None = None
    #: Counted from its deletion.
    stops: Stopping | None = None
