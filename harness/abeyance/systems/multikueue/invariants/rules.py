"""What each release of Kueue lets a manager copy from a worker onto a job that is still suspended."""

from dataclasses import dataclass

from abeyance.history import Header
from abeyance.judge.versions import within


@dataclass(frozen=True)
class StatusRule:
    name: str
    text: str
    #: The status of a running copy is taken over.
    copies: bool = False
    #: The exceptions: the manager's job still counts active pods; the copy is suspended too, or has finished.
    while_active: bool = False
    once_stopped: bool = False


STRICT = StatusRule("strict", "nothing is copied while the job is suspended")
ALWAYS = StatusRule("always", "the status is copied although the job is suspended", copies=True)
UNLESS_ACTIVE = StatusRule(
    "unless-active", "nothing is copied while the job is suspended and counts no active pod", while_active=True
)
UNLESS_STOPPED = StatusRule(
    "unless-stopped", "a suspended job takes the status only of a suspended or finished copy", once_stopped=True
)

#: Releases, the rule for a batch Job, and the rule for the other kinds. The first row that fits applies.
RULES = (
    ("<0.9.2", ALWAYS, ALWAYS),
    ("<0.9.4", STRICT, ALWAYS),
    (">=0.10,<0.10.2", STRICT, ALWAYS),
    ("<0.14.7", STRICT, STRICT),
    (">=0.15,<0.15.2", STRICT, STRICT),
    ("==0.14.7", STRICT, ALWAYS),
    ("==0.15.2", STRICT, ALWAYS),
    ("<0.16.9", UNLESS_ACTIVE, ALWAYS),
    (">=0.17,<0.17.4", UNLESS_ACTIVE, ALWAYS),
    ("", UNLESS_STOPPED, ALWAYS),
)


def status_rule(header: Header, manager: str, kind: str) -> StatusRule:
    if header.options.get("strict_status"):
        return STRICT
    version = header.clusters[manager].components["kueue"].version
    batch, others = next(rules for releases, *rules in RULES if within(version, releases))
    return batch if kind == "Job" else others
