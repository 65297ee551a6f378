"""A team's own job kinds, invariants and operators. tests/live/test_example.py runs them on a cluster."""

import sys

import pytest
from invariants.story import Story
from invariants.test_multikueue import ONE, TWO, Fleet

import abeyance
from abeyance import paths, registry
from abeyance.artifacts import Artifacts
from abeyance.environments.checks import check_use
from abeyance.environments.component import Component
from abeyance.environments.extension import load_extension
from abeyance.environments.system import suite_environment
from abeyance.errors import InputError
from abeyance.history import ComponentInfo
from abeyance.judge import Verdict
from abeyance.judge.job_kind import QUEUE_LABEL

EXAMPLE = paths.DATA / "examples/tasks/tasks_extension.py"
INVARIANT = """from abeyance import Invariant, JobKind, register
@register
class Mine(Invariant):
    id, claim, component, watches = "mine", "it holds", "", frozenset({"Pod"})
"""


@pytest.fixture(autouse=True)
def restored():
    registry.of(Component)
    before = {contract: dict(entries) for contract, entries in registry._entries.items()}
    yield
    for contract, entries in registry._entries.items():
        entries.clear()
        entries.update(before.get(contract, {}))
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
        ("(Invariant)", "", "Mine is not an Operator, a JobKind, an Invariant or a System"),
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
    own, replaced = (registry.of(Component)["tasks"]().package(Artifacts(each, print)) for each in ({}, use))
    assert (own.binary().name, str(replaced.binary())) == ("manager.py", sys.executable)
    assert replaced.info.version == "v1.2.3"
    assert replaced.info.digest != own.info.digest
    with pytest.raises(InputError, match="name a part"):
        check_use({"tasks": "v1.2.3"})


def test_list_has_the_teams_scenarios_and_invariants(user):
    ran = user.abeyance("list", "scenarios", cwd=EXAMPLE.parent)
    assert "test_task_fails_with_its_pod" in ran.output
    assert "task-ends-as-its-pod" in ran.output


def test_registered_kind_is_judged_under_multikueue():
    def overlaps():
        fleet = Fleet(kind="Task")
        fleet.send(ONE)
        fleet.send(TWO)
        fleet.survey()
        return [each.check for each in fleet.judge("one-worker-at-a-time").violations]

    assert overlaps() == []
    load_extension(EXAMPLE)
    assert overlaps() == ["one-worker-at-a-time"]


SYSTEM = """from pathlib import Path
from abeyance import Environment, Kueue, System, register
@register
class Mine(System):
    name, environment = "mine", Environment((Kueue(fairSharing={}),))
    known_defects = Path(__file__).with_name("defects.yaml")
"""
DEFECTS = """- {id: mine-1, title: It starts, upstream: "https://example.com/1", component: kueue, versions: ">=0.17",
   scenario: test_story, signatures: [{check: suspended-starts-no-pod, matches: ""}]}
"""


def test_extension_lists_known_defects_and_adds_a_suite(load, tmp_path, bad):
    assert bad.judge(defects=None).verdict is Verdict.FAILED
    (tmp_path / "defects.yaml").write_text(DEFECTS)
    load(SYSTEM)
    assert bad.judge(defects=None).verdict is Verdict.KNOWN_DEFECT
    assert suite_environment("mine") == sys.modules["mine"].Mine.environment != suite_environment()


def test_wrong_list_of_defects_is_refused_at_once(load, tmp_path):
    (tmp_path / "defects.yaml").write_text(DEFECTS.replace("title", "titel"))
    with pytest.raises(InputError, match=r"defects\.yaml.*did you mean 'title'"):
        load(SYSTEM)


def test_public_names_are_listed():
    offered = {}
    exec("from abeyance import *", offered)
    assert {"job", "Invariant", "lm_eval_job", "timeouts"} <= set(dir(abeyance)) & set(offered)
