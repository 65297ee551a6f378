"""The claim that a view comes to agree with the truth.

A view cannot be watched, so this is the one wait that polls. It fences only after reading the view: a fence writes to
the cluster, and that write could prompt the very update which is under test.
"""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.findings import Broken
from abeyance.scenario.handle import Handle
from abeyance.scenario.polling import looks
from abeyance.scenario.progress import stalls_at
from abeyance.systems.views.invariants.facts import Reading, Subject, Truth, disagreements
from abeyance.systems.views.invariants.truth import KINDS, truth

_SHOWN = 20
#: Between looks, at first and at most.
_PAUSES = 0.1, 1.0


class Unreadable(Exception):
    """The view answered, but not with what was asked for. It may yet."""


@dataclass(frozen=True)
class View:
    """Something that people see of a cluster's queues."""

    name: str
    cluster: Cluster
    #: Raises Unreadable, or OSError if the view cannot be reached.
    read: Callable[[], Reading]

    @property
    def claim(self) -> str:
        return f"{self.name} shows what is so"


def agree(*views: View, within: float = timeouts.CLAIM) -> None:
    """Claim that each view comes to say what is so.

    It fails if the truth has stood still for `within` seconds, with the operators at work, and the view still differs.
    A view that is still catching up then is inconclusive.
    """
    cluster = views[0].cluster
    if any(view.cluster is not cluster for view in views):
        raise ValueError("two clusters have no common moment, so their views cannot be compared at once")
    with cluster.session.claiming(f"agree: {', '.join(view.name for view in views)}"):
        answers, true = _await(views, timeouts.paced(within, cluster.session.slowest_write))
        for view, answer in answers.items():
            if not (isinstance(answer, Reading) and (compared := len(answer.owed(true)))):
                raise Inconclusive(f"{view.name} proves nothing: the scenario has nothing that it should show")
            cluster.session.recording.note("claim", view.claim, cluster.name, facts=compared)


def comes_about(
    cluster: Cluster, claim: str, problem: Callable[[], str | None], within: float = timeouts.CLAIM
) -> None:
    """Claim something of a view that the history cannot tell. `problem` says what is wrong, for as long as it is."""
    with cluster.session.claiming(claim):
        for _ in looks(cluster, timeouts.paced(within, cluster.session.slowest_write), *_PAUSES):
            try:
                wrong = problem()
            except OSError as error:
                cluster.session.check()
                raise Inconclusive(f"could not see whether {claim}: {error}") from None
            if not wrong:
                break
        else:
            cluster.session.require_operators_at_work(cluster.name, f'"{claim}"')
            raise Broken("view", claim, str(wrong))
    cluster.session.recording.note("claim", claim, cluster.name)


def subject_of(handle: Handle) -> Subject:
    return Subject(handle.kind, handle.name, handle.namespace)


def _await(views: Sequence[View], within: float) -> tuple[dict[View, Reading | str], Truth]:
    """Returns each view's answer, and the truth with which they all agree."""
    cluster, begun = views[0].cluster, time.monotonic()
    standing, since = _truth(cluster), begun
    answers: dict[View, Reading | str] = {}

    def wrong(true: Truth) -> dict[View, list[str]]:
        return {view: lines for view, answer in answers.items() if (lines := _wrong(answer, true, cluster))}

    # A view advances when it is wrong about fewer things than ever since the truth last moved.
    fewest, advanced, overdue = math.inf, -math.inf, False
    for _ in looks(cluster, math.inf, *_PAUSES):
        expired = (looked := time.monotonic()) >= since + within
        answers |= {view: _read(view) for view in (wrong(standing) if answers else views)}
        now = _truth(cluster)
        if expired or not wrong(now):
            now = _truth(cluster, upto=cluster.session.fence(cluster.name, KINDS))
        left = wrong(now)
        if (errors := _errors(left, answers)) < fewest and now == standing:
            if overdue:
                raise Inconclusive(f"after {within:g} s, {views[0].name} was still catching up with the queues")
            fewest, advanced = errors, looked if fewest < math.inf else advanced
        if not left:
            break
        overdue = expired and now == standing
        if overdue and looked >= stalls_at(since, within, advanced):
            view, lines = next(iter(left.items()))
            cluster.session.require_operators_at_work(cluster.name, f"the wait until {view.claim}")
            more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
            more += [f"{other.name} is wrong too" for other in left if other is not view]
            summary = [f"after {within:g} s in which nothing changed:", *lines[:_SHOWN], *more]
            raise Broken("view", view.claim, "\n  ".join(summary))
        if now != standing:
            standing, since, fewest = now, time.monotonic(), math.inf
        if since - begun > within + timeouts.CLAIM:
            raise Inconclusive(f"the queues never stood still for {views[0].name} to be compared with them")
    return answers, now


def _errors(left: dict[View, list[str]], answers: dict[View, Reading | str]) -> int:
    """How much the views are wrong about. One that gave no reading is further off than any that did."""
    return sum(sys.maxsize if isinstance(answers[view], str) else len(lines) for view, lines in left.items())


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
