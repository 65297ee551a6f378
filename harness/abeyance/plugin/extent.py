"""How long a hunt goes on."""

import re
from dataclasses import dataclass

from abeyance.errors import InputError

_COUNT = 100
#: pytest must know its tests beforehand, so a hunt with no count has this many rounds in all, and skips those left.
_OPEN_ENDED = 10_000
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}


@dataclass(frozen=True)
class Extent:
    """A hunt ends at the first of these."""

    count: int | None = None
    seconds: float | None = None
    until_failure: bool = False

    @classmethod
    def parse(cls, count: str | None, time: str | None, until_failure: bool) -> "Extent":
        if count is not None and not (count.isdecimal() and int(count)):
            raise InputError(f"--count {count}: expected a whole number, 1 or more")
        return cls(int(count) if count else None, None if time is None else seconds_in("--time", time), until_failure)

    def rounds(self, scenarios: int) -> int:
        """How many rounds each scenario has at most."""
        open_ended = self.seconds or self.until_failure
        return self.count or (max(_OPEN_ENDED // scenarios, _COUNT) if open_ended else _COUNT)

    def arguments(self, prefix: str = "--abeyance-") -> list[str]:
        """The options that give it."""
        ends = [f"{prefix}time={self.seconds:f}"] if self.seconds else []
        ends += [f"{prefix}until-failure"] if self.until_failure else []
        return [*ends, f"{prefix}count={self.count or _COUNT}"] if self.count or not ends else ends


def seconds_in(option: str, text: str) -> float:
    span = re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)
    if not (span and float(span[1])):
        raise InputError(f"{option} {text}: expected a length of time, such as 90s, 10m or 2h")
    return float(span[1]) * _UNITS[span[2]]
