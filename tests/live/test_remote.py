"""xdist's remote workers. Each host is a network namespace, from which the run's own folder is hidden."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from running import User

from abeyance import paths
from abeyance.waiting import poll

pytestmark = pytest.mark.live

_HOST = 'ip link set lo up && mount -t tmpfs none "$0" && echo up && exec cat'


@pytest.fixture
def controller(tmp_path):
    (tmp_path / "controller").mkdir()
    someone = User(tmp_path / "controller")
    (tmp_path / "ssh").symlink_to(Path(__file__).with_name("stand_in_ssh"))
    someone.env |= {"HOSTS": str(tmp_path), "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    return someone


@pytest.fixture
def hosts(tmp_path, controller):
    with ExitStack() as held:
        for name in ("east", "west"):
            (tmp_path / name).mkdir()
            command = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", _HOST, controller.folder]
            holder = held.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            assert holder.stdout.readline() == b"up\n"
            (tmp_path / name / "pid").write_text(str(holder.pid))
        yield [User(tmp_path / name) for name in ("east", "west")]


def test_each_host_has_its_own_clusters_and_the_evidence_comes_home(controller, hosts):
    out = controller.folder / "out"
    checkout = hosts[0].folder / "checkout"
    checkout.mkdir()
    for name in ("pyproject.toml", "suites"):
        (checkout / name).symlink_to(paths.DATA / name)
    workers = [f"--tx=ssh={name}//python={sys.executable}//chdir={checkout}" for name in ("east", "east", "west")]
    command = [sys.executable, "-m", "pytest", "--dist=load", "--rsyncignore=*", *workers, f"--abeyance-out={out}"]

    ran = controller.execute([*command, "-k", "test_suspension.py and not trustyai"], out, cwd=paths.DATA)

    assert ran.status == 0, ran.output
    assert [each["verdict"] for each in ran.results.values()] == ["passed"] * 6
    assert len(list(out.glob("logs/single-*/main/kueue.log"))) == 2
    assert len(list(out.glob("allure-results/*-result.json"))) == 6
    assert not list(checkout.glob("*pytest/*.py"))
    assert "histories: 6 passed" in controller.abeyance("check", out).output
    poll(
        "the hosts to clean up", lambda: not any(each.servers() or any(each.cache.glob("runs/run-*")) for each in hosts)
    )
