"""Every pipeline, through the real SDK. `tox -e pipelines` has it."""

import json

import pytest

from abeyance import POD_IMAGE
from abeyance.errors import InputError
from abeyance.systems.kfp.scenario.compiling import SOURCES, build, compile_pipeline

pytest.importorskip("kfp.kubernetes")

from kfp import components


def compiled(tmp_path, pipeline, **options):
    package = tmp_path / "pipeline.yaml"
    compile_pipeline(pipeline, package, **{"tag": "ab-123456", "image": None, "selector": {}} | options)
    return package, [json.loads(each) for each in package.read_text().split("\n---\n")]


@pytest.mark.parametrize("name", sorted(each.stem for each in SOURCES.glob("*.py")))
def test_each_compiles_and_installs_nothing(tmp_path, name):
    package, (spec, _) = compiled(tmp_path, build(name), selector={"own": "node"})

    assert components.load_component_from_file(str(package)).name == f"ab-123456-{name.replace('_', '-')}"
    containers = [each["container"] for each in spec["deploymentSpec"]["executors"].values()]
    assert {each["image"] for each in containers} == {POD_IMAGE}
    assert "pip " not in json.dumps(containers)


def test_scenarios_nodes_and_image_join_the_tasks_own_settings(tmp_path):
    pipeline = build("one_step", selector={"pool": "a"}, queue="q")

    _, (spec, platform) = compiled(tmp_path, pipeline, image="example.invalid/shell:1", selector={"own": "node"})

    assert spec["deploymentSpec"]["executors"]["exec-work"]["container"]["image"] == "example.invalid/shell:1"
    executor = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]["exec-work"]
    assert executor["nodeSelector"]["labels"] == {"pool": "a", "own": "node"}
    assert executor["podMetadata"]["labels"] == {"kueue.x-k8s.io/queue-name": "q"}


def test_misspelt_pipeline_names_the_nearest():
    with pytest.raises(InputError, match="two_steps"):
        build("two_step")
