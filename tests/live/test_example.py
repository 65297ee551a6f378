"""examples/tasks, as a repository of its own. One run has its scenarios, and one more on a broken operator."""

import shutil

import pytest
from running import User

from abeyance import paths

pytestmark = pytest.mark.live

#: Its one claim holds, so only the invariants can fail it.
ON_BROKEN = """
from tasks_extension import HERE, Tasks, task
from abeyance import environment, succeeded

class Broken(Tasks):
    program = HERE / "broken.py"

@environment(Broken())
def test_broken(cluster):
    cluster.eventually(succeeded(cluster.create(task(suspend=True))))
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    someone = User(tmp_path_factory.mktemp("team"))
    folder = shutil.copytree(paths.DATA / "examples/tasks", someone.folder, dirs_exist_ok=True)
    source = (folder / "manager.py").read_text()
    source = source.replace('if task["spec"].get("suspend"):', 'if "template" not in task["spec"]:')
    (folder / "broken.py").write_text(source.replace('return "Running"', 'return "Succeeded" if pod else "Running"'))
    (folder / "test_broken.py").write_text(ON_BROKEN)
    someone.ran = someone.abeyance("run", "scenarios", "test_broken.py", "-n", "1")
    return someone


def test_example_passes_under_our_invariants_and_its_own(team):
    verdicts = {name: each["verdict"] for name, each in team.ran.results.items() if name != "test_broken"}
    assert list(verdicts.values()) == ["passed", "passed"], team.ran.output
    judged = team.ran.results["test_suspended_task_starts_no_pod"]["judged"]
    assert judged["suspended-starts-no-pod"] == judged["task-ends-as-its-pod"] == 1
    assert "<title>2 passed, 1 failed" in (team.ran.out / "index.html").read_text()


def test_broken_operator_fails_both(team):
    assert team.ran.status == 1, team.ran.output
    assert "FAILED  suspended-starts-no-pod" in team.ran.results["test_broken"]["text"]
    assert "FAILED  task-ends-as-its-pod" in team.ran.results["test_broken"]["text"]


def test_its_histories_pass_only_where_the_extension_is(team, tmp_path):
    histories = team.ran.out / "histories/scenarios"
    assert team.abeyance("check", histories).status == 0
    elsewhere = team.abeyance("check", histories, cwd=tmp_path)
    assert elsewhere.status == 3
    assert "recorded with job kind Task, invariant task-ends-as-its-pod" in elsewhere.output


def test_contract_tells_which_behaviour_an_operator_lacks(team):
    source = (team.folder / "manager.py").read_text()
    (careless := team.folder / "careless.py").write_text(source.replace('"nodeLabels"', '"labels"'))
    careless.chmod(0o755)
    ran = team.abeyance("run", "jobs", "--job-kinds=Task", "-k", "held or placed", f"--use=tasks.binary={careless}")
    assert ran.status == 1, ran.output
    assert "| `Task` | `passed` | `FAILED` |" in (ran.out / "summary.md").read_text()
    assert "not confined to its flavor" in ran.results["test_placed_on_its_flavor[Task]"]["text"]
