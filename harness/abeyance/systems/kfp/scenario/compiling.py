"""From a pipeline's source to a package that is one scenario's own."""

import json
import runpy
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from abeyance.backends import POD_IMAGE
from abeyance.errors import InputError, unknown
from abeyance.files import parse_yaml
from abeyance.history import Obj
from abeyance.paths import FIXTURES

SOURCES = FIXTURES / "pipelines"


def build(name: str, **options: Any) -> Any:
    """What the function `build` of that source returns for these options."""
    if not (file := SOURCES / f"{name}.py").is_file():
        raise InputError(unknown("pipeline", name, sorted(each.stem for each in SOURCES.glob("*.py"))))
    return runpy.run_path(str(file))["build"](**options)


def compile_pipeline(pipeline: Any, package: Path, *, tag: str, image: str | None, selector: Mapping[str, str]) -> None:
    """Write it with the SDK's compiler, with its executors on the nodes of `selector`.

    Its name gets the tag. That names its Workflows and pods, and keeps its cache entries from every other scenario.
    """
    from kfp.compiler import Compiler

    Compiler().compile(pipeline, str(package))
    spec, *rest = parse_yaml(package.read_text(), package)
    platform: Obj = rest[0] if rest else {}
    spec["pipelineInfo"]["name"] = f"{tag}-{spec['pipelineInfo']['name']}"
    for label, executor in spec["deploymentSpec"]["executors"].items():
        if image and executor.get("container", {}).get("image") == POD_IMAGE:
            executor["container"]["image"] = image
        if selector and "container" in executor:
            place = "platforms", "kubernetes", "deploymentSpec", "executors", label, "nodeSelector", "labels"
            reduce(lambda within, key: within.setdefault(key, {}), place, platform).update(selector)
    package.write_text("\n---\n".join(json.dumps(each) for each in (spec, platform) if each))
