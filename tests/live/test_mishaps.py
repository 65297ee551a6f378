"""Whatever happens to the harness, there is no false pass, the evidence can be read, and nothing is left running."""

import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest
from running import COMMAND

pytestmark = pytest.mark.live

MISHAPS = "mishaps.py"


@pytest.fixture(autouse=True)
def _at_hand(user):
    shutil.copy(Path(__file__).with_name("probes") / MISHAPS, user.folder)


def test_dead_worker_is_inconclusive_and_the_rest_go_on(user):
    ran = user.abeyance("run", MISHAPS, "-k", "worker_dies or bystander", "-n", "2")

    assert ran.status == 3, ran.output
    assert ran.results["test_worker_dies"]["headline"] == "its pytest worker died"
    assert ran.results["test_bystander"]["verdict"] == "passed"
    assert "cut off" in user.abeyance("check", ran.out).output
    assert user.servers() == []


def test_restarted_api_server_hides_no_violation(user):
    ran = user.abeyance("run", MISHAPS, "-k", "api_server_restarts")

    (result,) = ran.results.values()
    assert result["verdict"] in ("failed", "inconclusive")
    assert "the scenario raised" not in result["text"]
    assert user.abeyance("check", ran.out).status == ran.status
    assert user.servers() == []


def test_taken_port_is_inconclusive_and_named(user):
    ran = user.abeyance("run", MISHAPS, "-k", "port_is_taken")

    assert ran.status == 3
    assert "address already in use" in ran.output
    assert user.servers() == []


def test_full_disk_is_inconclusive_and_keeps_what_was_written(keeper, tmp_path):
    small, kept = tmp_path / "small", tmp_path / "kept"
    small.mkdir()
    script = (
        'mount -t tmpfs -o size=2m none "$0" && kept=$1 && shift && "$@"; ended=$?; cp -r "$0" "$kept"; exit $ended'
    )
    run = [*COMMAND, "run", MISHAPS, "-k", "disk_fills", "--out", small / "out"]

    ran = keeper.execute(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, small, kept, *run], kept / "out", cwd=tmp_path
    )

    assert ran.status == 3, ran.output
    assert "No space left on device" in ran.output
    assert "Traceback" not in ran.output
    checked = keeper.abeyance("check", ran.out)
    assert (checked.status, "cut off" in checked.output) == (3, True)


def test_two_runs_at_once_do_not_meet(user):
    def run(name):
        out = user.folder / name
        return user.execute([*COMMAND, "run", MISHAPS, "-k", "bystander", "--out", out], out)

    with ThreadPoolExecutor() as pool:
        both = list(pool.map(run, ("one", "two")))

    assert [(each.status, each.output.count("starting main")) for each in both] == [(0, 1), (0, 1)]
    assert user.servers() == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_run_that_is_ended_during_set_up(user, ending):
    command = [*COMMAND, "run", MISHAPS, "-k", "bystander", "-n", "2", "--out", "out"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=user.folder, env=user.env, preexec_fn=heed, **pipes) as run:
        assert any("installing kueue" in line for line in run.stderr)
        family = psutil.Process(run.pid).children()
        run.send_signal(ending)
        assert run.wait(120) == (-ending if ending == signal.SIGKILL else 3)
    assert psutil.wait_procs(family, timeout=120)[1] == []
    assert user.servers() == []
