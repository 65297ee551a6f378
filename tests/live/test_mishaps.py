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

from abeyance.backends import SCENARIO_LABEL
from abeyance.kube import Kube, Ref
from abeyance.systems.kueue.install.component import API
from abeyance.waiting import poll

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


def killed_on_kept_clusters(user, scenario):
    assert user.abeyance("up").status == 0
    assert user.abeyance("run", MISHAPS, "-k", scenario).status == -signal.SIGKILL
    poll("the run's reaper", lambda: not any(user.cache.glob("runs/run-*")))


def test_no_hold_or_object_outlives_a_killed_run_on_kept_clusters(user):
    killed_on_kept_clusters(user, "killed_under_a_hold")
    kube, tag = Kube(next(user.cache.glob("kept/*/main/user.kubeconfig"))), (user.folder / "namespace").read_text()

    def left(*kind):
        return kube.list(Ref(*kind), selector=f"{SCENARIO_LABEL}={tag}")[0]

    assert not [key for each in left("v1", "Namespace") for key in each["metadata"]["labels"] if "hold" in key]
    kinds = [("v1", "Node"), ("batch/v1", "Job"), (API, "ClusterQueue"), (API, "ResourceFlavor")]
    poll("its objects to go", lambda: not any(left(*each) for each in kinds))
    assert "starting main" not in user.abeyance("run", MISHAPS, "-k", "bystander").output


def test_kept_clusters_are_rebuilt_after_a_run_was_killed_while_disturbing_them(user):
    killed_on_kept_clusters(user, "killed_alone")

    ran = user.abeyance("run", MISHAPS, "-k", "bystander")

    assert (ran.status, "starting main" in ran.output) == (0, True)
