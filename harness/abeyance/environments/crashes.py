"""Whose fault it is when an operator exits, and what to show of its log."""

import re
from collections.abc import Sequence

from abeyance.backends import Backend, Package
from abeyance.environments.state import BackendState
from abeyance.errors import AbeyanceError, Exited, Failed
from abeyance.history import ClusterInfo, Violation
from abeyance.scrub import scrub

CLAIM = "an operator stays up on a healthy cluster"

_LINES = 12
_PANIC = re.compile(r"^(panic|fatal error): ", re.MULTILINE)
#: What a program, its loader or its sandbox says when the machine is the cause.
_MACHINE = re.compile(
    r"address already in use|no space left on device|too many open files|cannot allocate memory|out of memory"
    r"|exec format error|error while loading shared libraries|version `GLIBC|^\s*(exec \S+: |bwrap: )"
    r"|in a network namespace of its own",
    re.IGNORECASE | re.MULTILINE,
)


class CrashedAtStart(Failed):
    """A supplied build exited while it was starting on a healthy cluster."""

    def __init__(self, summary: str, identity: str, clusters: dict[str, ClusterInfo], repeated: bool = False) -> None:
        super().__init__(f"FAILED  no-crash: {CLAIM}\n  {summary}")
        self.summary, self.clusters = summary, clusters
        #: Equal for one build's one crash, whatever the cluster and the configuration.
        self.identity = identity
        #: Whether an earlier scenario of this run has shown it.
        self.repeated = repeated

    @property
    def violation(self) -> Violation:
        return Violation(0, "no-crash", CLAIM, self.summary)


def blame(exited: Exited, backend: Backend, state: BackendState, packages: Sequence[Package]) -> AbeyanceError:
    """The error to raise for an operator that exited while it was being installed."""
    package = next(each for each in packages if each.name == exited.program.partition(".")[0])
    if refusal := package.refusal(exited.log):
        return refusal
    words = last_words(exited.log)
    if not package.is_supplied(exited.program) or _MACHINE.search(words) or not _healthy(backend):
        return exited
    infos = {each.name: each.info for each in packages}
    clusters = {
        each.name: ClusterInfo(each.role, state.kubernetes[each.name], infos) for each in backend.topology.clusters
    }
    cause = words.splitlines()[0 if _PANIC.search(exited.log) else -1]
    identity = repr([exited.program, package.info.source, re.sub(r"0x[0-9a-f]+|\d+", "", cause)])
    return CrashedAtStart(f"{exited.program} exited at start-up. From its log:\n{words}", identity, clusters)


def last_words(log: str) -> str:
    """The start of a Go panic, whose end is only stack; else the end of the log."""
    panic = _PANIC.search(log)
    lines = log[panic.start() :].splitlines()[:_LINES] if panic else log.splitlines()[-_LINES:]
    return scrub("\n".join(f"  {line[:300]}" for line in lines) or "  (nothing)")


def _healthy(backend: Backend) -> bool:
    try:
        return not backend.problem() and all(backend.kube(each).text("/readyz") for each in backend.clusters)
    except AbeyanceError:
        return False
