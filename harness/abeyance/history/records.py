"""What a history is made of. Each `t` is in seconds since the recording began."""

from dataclasses import dataclass, field
from typing import Any, Literal

from abeyance.history.objects import Obj

#: The kind under which a history holds someone else's pod on a scenario's node: only its node, requests and phase.
FOREIGN_POD = "ForeignPod"


@dataclass(frozen=True)
class ComponentInfo:
    """A component as it ran. `version` is None for a supplied build: the newest rules, and no known defects."""

    version: str | None = None
    source: str = ""
    digest: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    #: Each change that the harness made to upstream's manifests.
    changes: list[str] = field(default_factory=list)
    #: The digest of each image and published file that it came from, by name.
    fetched: dict[str, str] = field(default_factory=dict)
    #: The user's file of settings, in words, and each way in which what ran departs from it.
    settings: str = ""
    departures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ClusterInfo:
    role: Literal["standalone", "manager", "worker"] = "standalone"
    kubernetes: str = ""
    components: dict[str, ComponentInfo] = field(default_factory=dict)
    #: As a component's, for the cluster's own programs.
    fetched: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Header:
    """All that judging needs besides the records."""

    scenario: str
    clusters: dict[str, ClusterInfo]
    backend: str = "local"
    started: str = ""
    #: Settings that choose between rules.
    options: dict[str, Any] = field(default_factory=dict)
    #: The command that runs the scenario again.
    again: str = ""


@dataclass(frozen=True, slots=True)
class Line:
    """One line of evidence in a failure."""

    t: float
    subject: str
    text: str
    by: str | None = None
    cluster: str = ""
    rv: int = 0


@dataclass(slots=True)
class Change:
    """One version of one object. `found` means that it was there before the recording began."""

    t: float
    cluster: str
    op: Literal["found", "created", "changed", "deleted"]
    object: Obj
    #: Who wrote it, where an audit log says so. It explains a violation and never decides one.
    by: str | None = None
    kind: str = field(init=False)
    namespace: str = field(init=False)
    name: str = field(init=False)
    uid: str = field(init=False)
    rv: int = field(init=False)

    def __post_init__(self) -> None:
        metadata = self.object["metadata"]
        self.kind = self.object["kind"]
        self.namespace = metadata.get("namespace", "")
        self.name = metadata["name"]
        self.uid = metadata["uid"]
        self.rv = int(metadata["resourceVersion"])

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.name}"

    def line(self, text: str) -> Line:
        """This change as evidence."""
        return Line(self.t, self.subject, text, self.by, self.cluster, self.rv)


@dataclass(frozen=True, slots=True)
class Note:
    """Something that the harness did or concluded.

    `step`: a write by the scenario; of a deletion, `data["deletes"]` has the kind and name.
    `claim`: a wait that held. `nudge`: a write made only to wake a controller.
    `fault` and `healed`, `hold` and `released`: a disturbance and its end, paired by `data["id"]`.
    `seen`: an answer from an API that cannot be watched.
    `look`: the record is complete up to here, and was searched for open obligations; `data["over"]` once the scenario
    has ended. `witness`: the operators of `data["components"]` did work that was asked of them at `data["began"]`.
    `teardown`: the scenario's objects are removed from here on.
    `doubt`: why the scenario is inconclusive. `not-run`: why it stopped short of its claims.
    `remarks`: `data["remarks"]` has the log lines and Events that bear on a failure.
    """

    t: float
    what: Literal[
        "step", "claim", "nudge", "seen", "fault", "healed", "hold", "released",
        "look", "witness", "teardown", "doubt", "not-run", "remarks",
    ]  # fmt: skip
    text: str
    cluster: str = ""
    data: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Gap:
    """Changes on `cluster` later than resource version `after` may be missing."""

    t: float
    cluster: str
    after: int
    reason: str


@dataclass(frozen=True, slots=True)
class Violation:
    """A broken promise. Those of a scenario's own claims are recorded; those of invariants are derived."""

    t: float
    #: An invariant's id, or the kind of claim: `eventually`, `never`, `assert`, `refused`, `accepted`, `no-crash`,
    #: `no-panic`.
    check: str
    claim: str
    summary: str
    evidence: tuple[Line, ...] = ()
    hint: str = ""
    #: For a scenario's own claim: FILE:LINE, and the scenario's description.
    place: str = ""
    description: str = ""


@dataclass(frozen=True, slots=True)
class End:
    """Every watch was shown to be complete up to here. A history without it was cut off."""

    t: float


Record = Change | Note | Gap | Violation | End
