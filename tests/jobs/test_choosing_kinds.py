"""Which scenarios, programs and operators a choice of job kinds gives, with no cluster."""

import json
import sys

import pytest

from abeyance import Kueue, paths
from abeyance.environments.for_kinds import operators_of
from abeyance.environments.system import suite_environment
from abeyance.errors import InputError
from abeyance.explore.series import Series
from abeyance.judge.job_kind import chosen_kinds, job_kinds
from abeyance.settings import Settings

EXAMPLE = paths.DATA / "examples/tasks/tasks_extension.py"
#: Prints, for each selected scenario, the components that it gets and Kueue's settings.
COLLECT = """
import json, sys
from abeyance.cli.launch import launch
from abeyance.plugin.selection import PLAN

class Plans:
    def pytest_collection_finish(self, session):
        found = {each.name: each.stash[PLAN].environment.components for each in session.items}
        print(json.dumps({key: {it.name: getattr(it, "overrides", "") for it in each} for key, each in found.items()}))

launch(sys.argv[1:2], ["--collect-only", "-pno:terminal", *sys.argv[2:]], Plans())
"""


def collected(user, suite, *options):
    return json.loads(user.execute([sys.executable, "-c", COLLECT, suite, *options], None).output)


def cases(found):
    return {name.partition("[")[2].removesuffix("]") for name in found}


def integrations(components):
    return json.loads(components["kueue"]).get("integrations")


def names(environment):
    return [each.name for each in environment.components]


def test_chosen_kinds_share_their_operators_and_get_no_others(user):
    found = collected(user, "jobs", "--abeyance-job-kinds=Job,JobSet,MPIJob", "-k", "test_contract and not MPIJob")
    assert cases(found) == {"Job", "JobSet"}
    assert {tuple(each) for each in found.values()} == {("kueue", "jobset")}


def test_contract_has_every_kind_and_an_extensions_too(user):
    found = collected(user, "jobs", f"--abeyance-extension={EXAMPLE}", "-k", "test_held_without_quota")
    assert cases(found) == {*job_kinds(), "Task"}
    assert integrations(found["test_held_without_quota[Task]"]) == {
        "externalFrameworks": ["Task.v1.example.abeyance.dev"]
    }
    assert "trustyai" not in found["test_held_without_quota[Job]"]


def test_one_kind_under_multikueue_gets_one_operator(user):
    (components,) = collected(user, "multikueue", "-k", "test_status_while_suspended and pytorch").values()
    assert list(components) == ["kueue", "training-operator"]
    assert integrations(components) == {"frameworks": ["batch/job", "kubeflow.org/pytorchjob"]}


@pytest.mark.parametrize("choice", [None, "all"])
def test_multikueue_tries_optional_kinds_only_when_asked(user, choice):
    wanted = "test_status_while_suspended or test_gated_job_runs_on_a_worker_only"
    found = collected(user, "multikueue", "-k", wanted, *([f"--abeyance-job-kinds={choice}"] if choice else []))
    kinds = [each for each in job_kinds().values() if each.multikueue and (choice or not each.optional)]
    assert len(found) == len(kinds)
    assert {it for each in found.values() for it in integrations(each)["frameworks"]} == {it.framework for it in kinds}


def test_watch_and_up_get_the_chosen_operators():
    assert names(suite_environment("", None)) == ["kueue"]
    assert names(suite_environment("", "Pod,mpijob")) == ["kueue", "mpi-operator"]
    assert names(suite_environment("trustyai", "LMEvalJob")) == ["kueue", "trustyai"]
    fleet = suite_environment("multikueue", "JobSet")
    assert (names(fleet), fleet.topology) == (["kueue", "jobset"], "multikueue")
    assert "jobset.x-k8s.io/jobset" in fleet.components[0].overrides


@pytest.mark.parametrize("suite", ["kueue", "multikueue"])
def test_exploring_one_kind_installs_one_operator(suite):
    series = Series.of(suite, 1, Settings(job_kinds="MPIJob"))
    programs = [series.program(number) for number in range(1, 9)]
    assert {frozenset(names(each.setup.environment)) for each in programs} == {frozenset(["kueue", "mpi-operator"])}
    assert {it for each in programs for it in each.features} & job_kinds().keys() == {"MPIJob"}


def test_exploring_refuses_a_kind_that_it_cannot_submit():
    with pytest.raises(InputError, match="LMEvalJob has no `build`"):
        Series.of("kueue", 1, Settings(job_kinds="Job,LMEvalJob")).program(1)


@pytest.mark.parametrize(("choice", "error"), [("Job,JobSets", "did you mean 'JobSet'"), ("Job,", "job kind ''")])
def test_unknown_kind_is_bad_input(choice, error):
    with pytest.raises(InputError, match=f"--job-kinds {choice}: .*{error}"):
        chosen_kinds(choice)


def test_settings_file_may_list_the_kinds():
    assert chosen_kinds(Settings.model_validate({"job_kinds": ["pod", "Job"]}).job_kinds) == ["Job", "Pod"]


def test_kind_that_needs_an_unknown_component_is_bad_input():
    class Needy(type(job_kinds()["JobSet"])):
        also_needs = ("jobsets",)

    with pytest.raises(InputError, match=r"also_needs of the job kind JobSet: .*did you mean 'jobset'"):
        operators_of([Needy()], beside=[Kueue])
