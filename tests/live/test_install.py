"""Abeyance as people install it, away from any checkout."""

import subprocess
from importlib.metadata import metadata

import pytest

from abeyance import paths
from abeyance.artifacts import Artifacts

pytestmark = pytest.mark.live

QUICK = "test_job_without_quota_starts_no_pod"
PYTHONS = [each.split()[-1] for each in metadata("abeyance").get_all("Classifier") if ":: Python :: 3." in each]


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The `bin` of a new environment. The wheel gets our oldest Python and Kubernetes client, and git the newest."""
    folder = tmp_path_factory.mktemp(request.param)
    version = PYTHONS[0 if request.param == "wheel" else -1]
    call(Artifacts({}, print).conda("python", version) / "python", "-m", "venv", folder / "env")
    pip = folder / "env/bin/pip"
    if request.param == "wheel":
        call(pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, paths.DATA)
        call(pip, "install", "--quiet", "--no-compile", *folder.glob("*.whl"), "kubernetes==30.1.0")
    else:
        call(pip, "install", "--quiet", "--no-compile", f"git+{paths.DATA.as_uri()}")
    return folder / "env/bin"


def files(folder):
    return {each for each in folder.rglob("*") if each.is_file() and each.suffix != ".pyc"}


def test_run_works_and_writes_only_here_and_to_the_cache(installed, user):
    here, home, scratch = (user.folder / name for name in ("here", "home", "scratch"))
    for each in (here, home, scratch):
        each.mkdir()
    user.env = {name: value for name, value in user.env.items() if not name.startswith(("XDG_", "PYTHON"))}
    user.env |= {"HOME": str(home), "TMPDIR": str(scratch)}
    before = files(installed.parent)

    ran = user.execute([installed / "abeyance", "run", "-k", QUICK], here, cwd=here)

    assert ran.status == 0, ran.output
    (ran.out,) = here.glob("reports/runs/*")
    assert ran.results[QUICK]["id"] == f"suites/kueue/test_suspension.py::{QUICK}"
    assert (files(home), files(scratch), files(installed.parent)) == (set(), set(), before)


def test_whole_suite_leaves_no_temporary_file(user):
    """Without -k, a fork starts the clusters. kubectl keeps a cache."""
    (scratch := user.folder / "scratch").mkdir()
    user.env |= {"TMPDIR": str(scratch)}

    ran = user.abeyance("run", "kueue", paths.SUITES / "views/test_kueuectl.py", "--profile", "gate")

    assert ran.status == 0, ran.output
    assert files(scratch) == set()


def test_someones_own_pytest_run_is_unchanged(installed, tmp_path):
    (tmp_path / "test_own.py").write_text(
        "import sys\n\n\n"
        "def test_own(request):\n"
        "    assert 'abeyance' not in sys.modules\n"
        "    assert not {'cluster', 'kueue'} & set(request.fixturenames)\n"
    )

    output = call(installed / "pytest", "-q", "-p", "no:cacheprovider", cwd=tmp_path)

    assert "1 passed" in output
    assert "warning" not in output
    assert {each.name for each in files(tmp_path)} == {"test_own.py"}
