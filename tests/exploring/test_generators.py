"""What the systems' generators make, with no cluster."""

import json
import os
import subprocess
import sys
from functools import cache
from inspect import signature
from pathlib import Path
from random import Random

import pytest

from abeyance import pod_template, registry
from abeyance.backends.in_cluster.pods import pod_specs
from abeyance.explore.program import Draw, Generator
from abeyance.explore.verb import load, verbs
from abeyance.judge.job_kind import ALL, job_kinds
from abeyance.judge.quantity import parse_quantity
from abeyance.judge.requests import pod_requests
from abeyance.systems.kueue.exploring import needs
from abeyance.systems.kueue.exploring.quotas import Member, Share, Tree
from abeyance.systems.kueue.exploring.site import Site
from abeyance.systems.kueue.invariants.charges import charged

HERE = Path(__file__).parent
SUITES = ("kueue", "multikueue", "trustyai")


def generator(suite):
    load()
    made = registry.of(Generator)[suite]()
    made.job_kinds = ALL
    return made


@cache
def programs(suite, count=500, **options):
    made = generator(suite)
    setups = [name for name, setup in made.setups().items() for _ in range(setup.weight)]
    draws = (Draw(Random(seed), setups[seed % len(setups)], seed % 7 == 0, **options) for seed in range(count))
    return [(draw, made.generate(draw)) for draw in draws]


def manifests(program):
    return [each.args[0] for each in (*program.world, *program.steps) if each.verb == "create"]


@pytest.mark.parametrize("suite", SUITES)
def test_every_feature_is_used_and_each_program_has_few(suite):
    used = [program.features for _, program in programs(suite)]
    assert {each for features in used for each in features} == set(generator(suite).features)
    assert sorted(map(len, used))[len(used) // 2] <= 9


@pytest.mark.parametrize("suite", SUITES)
def test_programs_are_plain_data_that_the_verbs_take(suite):
    known = verbs()
    for draw, program in programs(suite)[:150]:
        for each in (*program.world, *program.steps):
            assert json.loads(json.dumps([each.args, each.options])) == [each.args, each.options]
            signature(known[each.verb].run).bind(None, *each.args, **each.options)
            assert draw.alone or each.verb != "restart"


def test_a_seed_gives_the_same_programs_in_any_process():
    code = "from test_generators import *; print([it for suite in SUITES for _, it in programs(suite, 60)])"
    elsewhere = os.environ | {"PYTHONHASHSEED": "1"}
    said = subprocess.check_output([sys.executable, "-c", code], cwd=HERE, env=elsewhere, text=True)
    assert said == f"{[it for suite in SUITES for _, it in programs(suite)[:60]]}\n"


def test_no_node_is_made_where_nodes_are_real():
    assert not any(
        each["kind"] == "Node" for _, it in programs("kueue", 150, fake_nodes=False) for each in manifests(it)
    )


def test_a_flavor_with_a_topology_has_only_the_programs_nodes():
    flavors = [
        each["spec"] for _, it in programs("kueue") for each in manifests(it) if each["kind"] == "ResourceFlavor"
    ]
    assert {each["nodeLabels"].get("abeyance.dev/scenario") for each in flavors if "topologyName" in each} == {
        "default"
    }


def test_with_fair_sharing_only_a_program_that_is_alone_has_a_queue_with_no_cohort():
    fair = [(draw, each) for draw, it in programs("kueue") if draw.setup == "fair" for each in manifests(it)]
    queues = [(draw.alone, each["spec"]) for draw, each in fair if each["kind"] == "ClusterQueue"]
    assert {alone for alone, spec in queues if "cohortName" not in spec} == {True}


def test_every_kind_of_job_is_submitted():
    submitted = {each["kind"] for suite in SUITES for _, it in programs(suite) for each in manifests(it)}
    assert submitted >= {name for name, kind in job_kinds().items() if registry.is_ours(type(kind))}


def test_an_extensions_kind_needs_only_a_builder():
    code = """
from pathlib import Path
from abeyance.environments.extension import load_extension
from test_generators import *
load_extension(Path(sys.argv[1]))
made = generator("kueue")
for framework in (job_kinds()["Task"].framework, ""):
    job_kinds()["Task"].framework = framework
    program = made.generate(Draw(Random(1), "Task"))
    tasks, kueue = program.setup.environment.components
    queued = {bool(each["metadata"]["labels"]) for each in manifests(program) if each["kind"] == "Task"}
    print(tasks.name, "Task" in made.features, "externalFrameworks" in kueue.overrides, *queued)
"""
    command = [sys.executable, "-c", code, HERE.parents[1] / "examples/tasks/tasks_extension.py"]
    said = subprocess.check_output(command, cwd=HERE, text=True)
    assert said.splitlines() == ["tasks True True True", "tasks True False False"]


@pytest.mark.parametrize("way", needs.WAYS)
def test_each_way_of_asking_comes_to_the_amount(way):
    for seed in range(12):
        site = Site(Draw(Random(seed), ""), ["limits-alone"], [])
        (spec,) = pod_specs(site.template(300, way))
        world = {each.args[0]["kind"]: each.args[0] for each in site.world}
        spec["overhead"] = world.get("RuntimeClass", {}).get("overhead", {}).get("podFixed")
        assert spec != pod_template(cpu="300m")["spec"] | {"overhead": None}
        assert charged(pod_requests(spec, world.get("LimitRange")), needs.RESOURCES) == {"cpu": parse_quantity("300m")}


def test_room_follows_borrowing_and_lending_limits():
    tree = Tree()
    tree.add(Member("Cohort", "root", {"f": Share(1)}))
    tree.add(Member("Cohort", "branch", {"f": Share(0, borrow=2)}, "root"))
    tree.add(Member("ClusterQueue", "deep", {"f": Share(1)}, "branch"))
    miser = tree.add(Member("ClusterQueue", "miser", {"f": Share(4, lend=2)}, "root"))
    assert (tree.room("deep"), tree.room("miser")) == (3, 6)
    miser.share.held = 4
    assert (tree.room("deep"), tree.room("miser")) == (2, 2)
