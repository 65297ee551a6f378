"""What the commands and the plugin do not depend on."""

import sys

import pytest

from abeyance import paths

COMMAND = """
import atexit, sys
from abeyance.cli import main
atexit.register(lambda: print("pytest is imported:", "pytest" in sys.modules))
main()
"""
HISTORY = paths.FIXTURES / "histories/trustyai/v1.32.0-queued.jsonl"
BOTH = """
from abeyance import KFP, TrustyAI, environment

@environment(KFP(), TrustyAI())
def test_both(trustyai, kfp):
    pass
"""


@pytest.mark.parametrize(("words", "said"), [(["--help"], "Usage"), (["check", HISTORY], "histories: 1 ")])
def test_it_starts_without_pytest(user, words, said):
    ran = user.execute([sys.executable, "-c", COMMAND, *words], user.folder / "out")
    assert said in ran.output
    assert "pytest is imported: False" in ran.output


@pytest.mark.parametrize("step", [1, -1])
def test_no_cluster_starts_for_what_cannot_run_in_whichever_order_plugins_load(user, step):
    (user.folder / "test_both.py").write_text(BOTH)
    (user.folder / "conftest.py").write_text(
        f"import abeyance.plugin\npytest_plugins = abeyance.plugin.pytest_plugins[::{step}]"
    )
    ran = user.execute([sys.executable, "-m", "pytest", "test_both.py", "--abeyance-out=out"], user.folder / "out")
    assert ran.results["test_both"]["verdict"] == "not run", ran.output
    assert "container" in ran.results["test_both"]["headline"]
    assert "starting" not in ran.output
