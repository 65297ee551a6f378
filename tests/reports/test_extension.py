"""A team's own job kinds, invariants and operators. tests/live/test_example.py runs them on a cluster."""

import sys

import pytest
from invariants.story import Story

from abeyance import paths
from abeyance.artifacts import Artifacts
from abeyance.environments.catalogue import COMPONENTS, check_use
from abeyance.environments.extension import load_extension
from abeyance.errors import InputError
from abeyance.history import ComponentInfo
from abeyance.judge import INVARIANTS, Verdict
from abeyance.judge.catalogue import REGISTERED
from abeyance.judge.job_kind import QUEUE_LABEL
from abeyance.judge.job_kinds import JOB_KINDS

EXAMPLE = paths.DATA / "examples/tasks/tasks_extension.py"
INVARIANT = """from abeyance import Invariant, JobKind, register
@register
class Mine(Invariant):
    id, claim, component, watches = "mine", "it holds", "", frozenset({"Pod"})
"""


@pytest.fixture(autouse=True)
def restored():
    tables, invariants = [(each, dict(each)) for each in (COMPONENTS, JOB_KINDS, REGISTERED)], INVARIANTS[:]
    yield
    for table, before in tables:
        table.clear()
        table.update(before)
    INVARIANTS[:] = invariants
    for name in ("tasks_extension", "mine"):
        sys.modules.pop(name, None)


@pytest.fixture
def load(tmp_path):
    def load_(source):
        (tmp_path / "mine.py").write_text(source)
        load_extension(tmp_path / "mine.py")

    return load_


def broken(story):
    return [each.check for each in story.judge().violations]


def test_our_invariants_cover_a_registered_kind():
    story = Story()
    story.create("Task", "task", {"suspend": False}, labels={QUEUE_LABEL: "to-q"})
    story.workload("wl", owner="task")
    story.pod(owner="task")
    assert broken(story) == []
    load_extension(EXAMPLE)
    assert "suspended-starts-no-pod" in broken(story)


@pytest.mark.parametrize(("pod", "expected"), [("Succeeded", []), ("Running", ["task-ends-as-its-pod"])])
def test_registered_invariant_is_applied(pod, expected):
    load_extension(EXAMPLE)
    story = Story()
    story.components["tasks"] = ComponentInfo()
    story.create("Task", "task", {})
    story.pod(owner="task")
    story.status("pod", phase=pod)
    story.status("task", phase="Succeeded")
    assert broken(story) == expected


def test_mistake_in_an_invariant_is_inconclusive_and_hides_no_failure(load, good, bad):
    load(INVARIANT + "    def step(self, change, before):\n        yield change.object['nothing']\n")
    assert good.judge().verdict is Verdict.INCONCLUSIVE
    assert good.judge().doubts == ["mine.py, line 6, raised KeyError: 'nothing'"]
    assert broken(bad) == ["suspended-starts-no-pod"]


def test_mistake_in_a_job_kind_is_inconclusive(load):
    load(EXAMPLE.read_text().replace('    kind = "Task"\n', '    kind = "Task"\n    suspended = lambda *_: 1 / 0\n'))
    story = Story()
    story.create("Task", "task", {})
    assert story.judge().verdict is Verdict.INCONCLUSIVE
    assert "raised ZeroDivisionError" in story.judge().doubts[-1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"mine"', '"strict-fifo-order"', "line 2: invariant strict-fifo-order is registered already"),
        ("claim, component", "claim, other", "Mine must set component"),
        ('"Pod"', '"Gadget"', "no component records Gadget"),
        ('""', '"kueu"', "did you mean 'kueue'"),
        ("(Invariant)", "(JobKind)", "Mine must define pods, result, started"),
        ("(Invariant)", "", "Mine is not an Operator, a JobKind or an Invariant"),
        ("(Invariant)", "(Nothing)", "line 3: NameError"),
        ("})", "}); step = lambda *_: None", "Mine.step must yield"),
        ("class", "klass", "SyntaxError"),
    ],
)
def test_wrong_extension_is_refused_with_its_file_and_the_cause(load, old, new, cause):
    with pytest.raises(InputError, match=rf"mine\.py.*{cause}"):
        load(INVARIANT.replace(old, new))


def test_file_must_exist_and_shadow_no_module(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_extension(tmp_path / "mine.py")
    (tmp_path / "json.py").touch()
    with pytest.raises(InputError, match="another module named json"):
        load_extension(tmp_path / "json.py")


def test_use_replaces_the_parts_of_a_registered_operator():
    load_extension(EXAMPLE)
    use = {"tasks.binary": sys.executable, "tasks.version": "v1.2.3"}
    check_use(use)
    own, replaced = (COMPONENTS["tasks"]().package(Artifacts(each, print)) for each in ({}, use))
    assert (own.binary().name, str(replaced.binary())) == ("manager.py", sys.executable)
    assert replaced.info.version == "v1.2.3"
    assert replaced.info.digest != own.info.digest
    with pytest.raises(InputError, match="name a part"):
        check_use({"tasks": "v1.2.3"})


def test_list_has_the_teams_scenarios_and_invariants(user):
    ran = user.abeyance("list", "scenarios", cwd=EXAMPLE.parent)
    assert "test_task_fails_with_its_pod" in ran.output
    assert "task-ends-as-its-pod" in ran.output
