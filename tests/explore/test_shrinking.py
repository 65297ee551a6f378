"""Shrinking, against stand-ins that say whether a program fails."""

from random import Random

import pytest

from abeyance import Kueue, Program, Setup, job, part, step
from abeyance.explore.playing import Played
from abeyance.explore.pods import bare
from abeyance.explore.shrinking import Shrinker, Trial


def made(name, **spec):
    return step("create", {"apiVersion": "v1", "kind": "Thing", "metadata": {"name": name}, "spec": spec})


WORLD = [made(f"queue-{n}", quota=n, policy={"lend": True, "borrow": [1, 2, 3]}) for n in range(8)]
STEPS = [step("create", bare(job("main", name=f"job-{n}", pods=2))) for n in range(12)]
PROGRAM = Program(Setup([part(Kueue)]), [], WORLD, [*STEPS, step("finish", "Job/job-3", pods=1), step("rest")])


def names(program):
    steps = (*program.world, *program.steps)
    return [each.args[0]["metadata"]["name"] if each.verb == "create" else each.verb for each in steps]


def buggy(program):
    """It takes a queue that borrows 2, and a job that is finished."""
    queue = next((each.args[0] for each in program.world if each.args[0]["metadata"]["name"] == "queue-5"), None)
    return (
        bool(queue)
        and 2 in queue["spec"].get("policy", {}).get("borrow", ())
        and {"job-3", "finish"} <= {*names(program)}
    )


def trial(program, failed=True):
    return Trial(failed, [Played(each.verb, 0) for each in (*program.world, *program.steps)], "job-3 waits")


def shrink(fails, *, width=8, tries=10_000):
    failed, budget = [PROGRAM], iter(range(tries))

    def one(program):
        if next(budget, None) is None:
            return None
        failed.extend([program] * (verdict := fails(program)))
        return trial(program, verdict)

    shrunk = Shrinker(PROGRAM, trial(PROGRAM), lambda programs: list(map(one, programs)), width).shrink()
    assert shrunk.program in failed
    return shrunk


@pytest.mark.parametrize("width", [1, 8])
def test_only_what_the_failure_needs_is_left(width):
    shrunk = shrink(buggy, width=width)
    assert (names(shrunk.program), shrunk.finished) == (["queue-5", "job-3", "finish"], True)
    assert shrunk.program.world[0].args[0]["spec"] == {"policy": {"borrow": [2]}}
    assert shrunk.program.steps[1] == step("finish", "Job/job-3")
    assert shrunk.program.steps[0].args[0]["spec"]["template"]["spec"] == {"containers": [{"name": "main"}]}


def test_steps_go_within_a_few_dozen_tries():
    assert len(names(shrink(buggy, tries=48).program)) <= 4


@pytest.mark.parametrize("tries", range(0, 40, 3))
def test_whenever_time_runs_out_what_is_left_has_failed(tries):
    shrunk = shrink(buggy, tries=tries)
    assert (buggy(shrunk.program), shrunk.finished, shrunk.tries) == (True, False, tries)


@pytest.mark.parametrize("seed", range(5))
def test_failure_that_comes_every_other_time_is_shrunk(seed):
    dice = Random(seed)
    shrunk = shrink(lambda program: buggy(program) and dice.random() < 0.5)
    assert buggy(shrunk.program)
    assert len(names(shrunk.program)) <= 6


def test_failure_that_never_comes_again_is_left_whole():
    shrunk = shrink(lambda _: False)
    assert (shrunk.program, shrunk.replays, shrunk.tries) == (PROGRAM, (0, 4), 4)


def test_what_was_refused_or_never_reached_goes_untried():
    played = [Played("create", 0), Played("create", 0, refused="no"), Played("create", 0, skipped="it exists")]
    assert names(Shrinker(PROGRAM, Trial(True, played), None, 1).best.program) == ["queue-0", "queue-2"]
