"""The claim that a view comes to agree with the truth.

A view cannot be watched, so this is the one wait that polls. It fences only after reading the view: a fence writes to
the cluster, and that write could prompt the very update which is under test.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.invariants.views.facts import Reading, Subject, Truth, disagreements
from abeyance.invariants.views.truth import KINDS, truth
from abeyance.recorder.scrub import scrub
from abeyance.scenario.claims import Broken
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle

_SHOWN = 20
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0


class Unreadable(Exception):
    """The view answered, but not with what was asked for. It may yet."""


@dataclass(frozen=True)
class View:
    """Something that people see of a cluster's queues."""

    name: str
    cluster: Cluster
    #: Raises Unreadable, or OSError if the view cannot be reached.
    read: Callable[[], Reading]


def agree(*views: View, within: float = timeouts.CLAIM) -> None:
    """Claim that each view comes to say what is so.

    It fails if the truth has stood still for `within` seconds, with the operators at work, and the view still differs.
    """
    for view in views:
        session, claim = view.cluster.session, f"{view.name} shows what is so"
        with session.step(claim):
            compared = _await(view, claim, timeouts.paced(within, session.slowest_write))
        session.recording.note("claim", claim, view.cluster.name, facts=compared)


def comes_about(
    cluster: Cluster, claim: str, problem: Callable[[], str | None], within: float = timeouts.CLAIM
) -> None:
    """Claim something of a view that the history cannot tell. `problem` says what is wrong, for as long as it is."""
    with cluster.session.step(claim):
        deadline = time.monotonic() + within
        for _ in _looks(cluster):
            try:
                wrong = problem()
            except OSError as error:
                cluster.session.check()
                raise Inconclusive(f"could not see whether {claim}: {error}") from None
            if not wrong:
                break
            if time.monotonic() >= deadline:
                cluster.session.require_operators_at_work(cluster.name, f'"{claim}"')
                raise Broken("view", claim, scrub(wrong))
    cluster.session.recording.note("claim", claim, cluster.name)


def subject_of(handle: Handle) -> Subject:
    return Subject(handle.kind, handle.name, handle.namespace)


def _await(view: View, claim: str, within: float) -> int:
    """Returns the number of facts that were compared."""
    cluster, begun = view.cluster, time.monotonic()
    standing, since = _truth(cluster), begun
    for _ in _looks(cluster):
        expired, answer = time.monotonic() - since >= within, _read(view)
        now = _truth(cluster)
        if expired or not _wrong(answer, now, cluster):
            now = _truth(cluster, upto=cluster.session.fence(cluster.name, KINDS))
            if not (wrong := _wrong(answer, now, cluster)):
                break
            if expired and now == standing:
                cluster.session.require_operators_at_work(cluster.name, f"the wait until {claim}")
                more = [f"and {len(wrong) - _SHOWN} more"] if len(wrong) > _SHOWN else []
                lines = [f"after {within:g} s in which nothing changed:", *wrong[:_SHOWN], *more]
                raise Broken("view", claim, scrub("\n  ".join(lines)))
        if now != standing:
            standing, since = now, time.monotonic()
        if since - begun > within + timeouts.CLAIM:
            raise Inconclusive(f"the queues never stood still for {view.name} to be compared with them")
    if not (isinstance(answer, Reading) and (compared := len(answer.owed(now)))):
        raise Inconclusive(f"{view.name} proves nothing: the scenario has nothing that it should show")
    return compared


def _looks(cluster: Cluster) -> Iterator[None]:
    pause = _FIRST_PAUSE
    while True:
        yield
        cluster.session.check()
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)


def _read(view: View) -> Reading | str:
    """Its answer, or what is wrong with it."""
    try:
        return view.read()
    except Unreadable as error:
        return str(error)
    except (LookupError, TypeError, ValueError) as error:
        return f"its answer is not of the expected form: {error!r}"
    except OSError as error:
        view.cluster.session.check()
        raise Inconclusive(f"could not reach {view.name}: {error}") from None


def _wrong(answer: Reading | str, true: Truth, cluster: Cluster) -> list[str]:
    return [answer] if isinstance(answer, str) else disagreements(answer, true, cluster.session.tag)


def _truth(cluster: Cluster, upto: int | None = None) -> Truth:
    return truth(each for each in cluster.changes() if each.kind in KINDS and (upto is None or each.rv <= upto))
