"""Generating programs and writing them out, for every registered generator."""

import subprocess
from dataclasses import replace

import pytest

from abeyance import Kueue, Program, Setup, job, part, pod_template, registry, step
from abeyance.explore.causes import shape
from abeyance.explore.found import write_found
from abeyance.explore.pods import bare, dressed
from abeyance.explore.program import Generator
from abeyance.explore.series import Series
from abeyance.explore.shrinking import Shrunk, Trial
from abeyance.explore.verb import load, needs_solitude
from abeyance.explore.writing import as_commands, as_module
from abeyance.files import parse_yaml
from abeyance.reporting.exploring import Exercise, exercised, unearned

load()
SUITES = [name for name, each in registry.of(Generator).items() if registry.is_ours(each)]
AWKWARD = ["yes", "on", "1e3", "0755", "1:30", 'a"""b', "back\\slash", "two\nlines", "EOF", "$(x) 'y'", "é"]


class Recorder(list):
    """Stands in for `play`."""

    def __getattr__(self, verb):
        def call(*args, **options):
            if verb == "create" and isinstance(args[0], str):
                args = parse_yaml(args[0], "a scenario", as_kubectl=True)
            self.append(step(verb, *args, **options))

        return call


def replayed(program):
    scope = {}
    exec(as_module({"test_it": program}, 'about """ \\'), scope)
    scope["test_it"](play := Recorder())
    marks = {mark.name: mark for mark in reversed(scope["test_it"].pytestmark)}
    assert ("alone" in marks) == needs_solitude(program)
    assert any(mark.kwargs.get("environment") == program.setup.environment for mark in scope["test_it"].pytestmark)
    return list(play)


def of(*steps):
    return Program(Setup([part(Kueue, fairSharing={"preemptionStrategies": ["LessThanInitialShare"]})]), [], [], steps)


@pytest.mark.parametrize("suite", SUITES)
def test_written_scenario_plays_the_same_steps(suite):
    series = Series(suite, 3)
    for number in range(1, 13):
        program = series.program(number)
        assert replayed(program) == [*program.world, *program.steps]
        assert series.alone(number) or not needs_solitude(program)
        subprocess.run(["sh", "-n"], input=as_commands(program), text=True, check=True)


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_stays_text(text, tmp_path):
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"key": text}}
    program = of(step("create", manifest), step("patch", "ConfigMap/a", {"data": {"key": text}}))
    assert replayed(program) == list(program.steps)
    stand_in = 'kubectl() { if [ "$1" = create ]; then cat; else printf -- "---\\n%s\\n" "$6"; fi; }\n'
    said = subprocess.run(["sh", "-c", stand_in + as_commands(program)], capture_output=True, text=True, check=True)
    assert parse_yaml(said.stdout, "kubectl", as_kubectl=True) == [manifest, {"data": {"key": text}}]


def test_same_seed_gives_the_same_programs_in_any_process(user):
    def shown(seed, hashes, *words):
        user.env["PYTHONHASHSEED"] = hashes
        ran = user.abeyance("explore", "--show", "--seed", seed, *words)
        assert ran.status == 0, ran.output
        return ran.output.partition("\n\n\n")[2]

    first = shown(5, "1", "--count", 12)
    assert " \n" not in first
    assert first == shown(5, "2", "--count", 12)
    assert shown(5, "3", "--only", 9).strip() in first
    assert Series("kueue", 5).program(9) != Series("kueue", 6).program(9)


def test_time_limits_the_programs_that_run_alone():
    series = Series("kueue", 1)
    numbers = series.numbers(None, 300, 4)
    assert (sum(map(series.alone, numbers)), len(numbers) > 1000) == (4, True)
    assert not any(map(replace(series, offers=frozenset()).alone, numbers))


@pytest.mark.parametrize(
    "spec", [{}, {"restartPolicy": "OnFailure"}, {"initContainers": [{"name": "i", "image": "x"}]}]
)
def test_pods_get_back_what_was_left_out(spec):
    whole = job(template=pod_template(**spec))
    assert "readinessProbe" not in str(bare(whole))
    assert dressed(bare(whole)) == whole


def test_cause_leaves_out_names_and_numbers():
    one, other = (of(step("create", job(name=name))) for name in ("big", "small"))
    said = "Workload job-{}-{} fits in {} cpu, yet {}:"
    cause = shape(said.format("big", "abcde", "500m", "waits"), one)
    assert cause == shape(said.format("small", "0f3a1", "2", "waits"), other)
    assert cause != shape(said.format("big", "abcde", "500m", "was evicted"), one)


def test_found_scenario_is_never_replaced(tmp_path):
    def write():
        return write_found(tmp_path, "test_x", Shrunk(of(step("rest")), Trial(True)), title="t", origin="o", tested="k")

    write()[0].write_text("mine")
    assert (write()[0].name, (tmp_path / "found/test_x.py").read_text()) == ("test_x_2.py", "mine")


def test_only_judged_programs_exercise_features():
    programs = [Exercise("passed", ["a", "b"]), Exercise("failed", ["c"]), Exercise("inconclusive", ["a", "d"])]
    assert exercised(programs, "abcd").splitlines()[:4] == [
        "features: 3 of 4: a 1, b 1, c 1",
        "  not exercised: d",
        "pairs of features: 1 of 6",
        "  never together: a + c, b + c",
    ]


def test_green_is_earned():
    sound = Exercise("passed", writes=10, refusals=["no"] * 2, judged=True)
    assert not list(unearned([sound]))
    for hollow in ([replace(sound, refusals=["no"] * 3)], [replace(sound, judged=False)], [sound, Exercise("not run")]):
        assert len(list(unearned(hollow))) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["kueu"], "did you mean 'kueue'?"),
        (["--only", "3"], "needs --seed"),
        (["--seed", "1", "--only", "0,x"], "expected the numbers of programs"),
        (["--shrink", "soon"], "--shrink soon: expected a length of time"),
    ],
)
def test_bad_usage(user, words, message):
    ran = user.abeyance("explore", *words)
    assert (ran.status, message in ran.output) == (2, True), ran.output
