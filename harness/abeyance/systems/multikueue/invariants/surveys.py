"""Ordering events on different clusters.

A change happened no later than it arrived, and that is all that its time says. A survey gives the other bound: the
harness notes the time, then asks each cluster for its resource version, so a change of a higher version happened after
that time. The fence that ends a history is a survey too, begun after the scenario's last step.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from abeyance.history import Change, Note


def survey_data(began: float, versions: Mapping[str, int]) -> dict[str, Any]:
    """The `data` of a survey's note."""
    return {"began": began, "versions": dict(versions)}


@dataclass(frozen=True)
class Survey:
    began: float
    #: None for the closing fence, which covers every change in the history.
    versions: Mapping[str, int] | None = None

    def follows(self, change: Change) -> bool:
        """Whether the change had certainly happened when the survey began."""
        return change.t < self.began

    def precedes(self, change: Change | None) -> bool:
        """Whether the change had certainly not happened by then. None stands for one that is not in the history."""
        return change is None or change.rv > (self.versions or {}).get(change.cluster, math.inf)


class Surveys:
    def __init__(self) -> None:
        self._noted: list[Survey] = []
        self.closing = Survey(-math.inf)

    def notice(self, note: Note) -> None:
        if note.what != "doubt":  # That may be noted after the closing fence.
            self.closing = Survey(note.t)
        if "versions" in note.data:
            self._noted.append(Survey(note.data["began"], note.data["versions"]))

    def all(self) -> list[Survey]:
        return [*self._noted, self.closing]
