"""KFP's manifests, rendered from its source tree and Argo's."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from abeyance.artifacts import Artifacts, Source
from abeyance.artifacts.manifests import unpacked
from abeyance.artifacts.pins import pins
from abeyance.errors import InputError
from abeyance.files import read_text
from abeyance.history import Obj

HOW_TO_SUPPLY = "supply the sources with --use kfp.manifests=DIR_OR_TARBALL and --use kfp.argo=DIR_OR_TARBALL"

_TREE = "manifests/kustomize"
_OVERLAYS = ("cluster-scoped-resources", "env/platform-agnostic")
#: kustomize would clone these with git at each run.
_REMOTE_BASE = re.compile(
    r"https://github\.com/argoproj/argo-workflows/+manifests(?P<path>[^?\s]*)\?ref=(?P<ref>[^&\s]+)\S*"
)


def release_of(source: Source) -> str:
    """KFP's tags have no v."""
    return (source.release or pins().published["kfp"].default).removeprefix("v")


def shipped(artifacts: Artifacts) -> list[Obj]:
    """From a source tree, its manifests/kustomize, a tarball of either, or one YAML file that holds all."""
    source = artifacts.source("kfp")
    given = source.manifests or source.checkout
    place = unpacked(str(given), HOW_TO_SUPPLY) if given else _release(artifacts, "kfp", release_of(source), _TREE)
    if place.is_file():
        return artifacts.manifests(str(place), ".")
    top = place / _TREE if (place / _TREE).is_dir() else place
    if lacking := [each for each in _OVERLAYS if not (top / each).is_dir()]:
        raise InputError(f"{given}: not KFP's source: it has no {_TREE}/{lacking[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        tree, argo = Path(scratch, "kfp"), Path(scratch, "argo")
        shutil.copytree(top, tree, copy_function=shutil.copyfile)
        for file in tree.glob("third-party/argo/**/kustomization.yaml"):
            _point_at(argo, file, artifacts)
        return [each for overlay in _OVERLAYS for each in artifacts.manifests(str(tree / overlay), ".")]


def _point_at(argo: Path, file: Path, artifacts: Artifacts) -> None:
    """Have a kustomization take Argo's bases from a copy at `argo`, which is made if it is absent."""

    def local(base: re.Match[str]) -> str:
        if not argo.exists():
            given = artifacts.source("kfp").extra.get("argo")
            tree = unpacked(given, HOW_TO_SUPPLY) if given else _release(artifacts, "argo", base["ref"], "manifests")
            if not (tree / "manifests").is_dir():
                raise InputError(f"--use kfp.argo={given}: not Argo's source: it has no folder named manifests")
            shutil.copytree(tree / "manifests", argo, copy_function=shutil.copyfile)
        return os.path.relpath(argo, file.parent) + base["path"]

    file.write_text(_REMOTE_BASE.sub(local, read_text(file)))


def _release(artifacts: Artifacts, project: str, tag: str, part: str) -> Path:
    address = f"{pins().published[project].archives}/{tag}.tar.gz"
    return artifacts.release_tree(project, address, part, HOW_TO_SUPPLY)
