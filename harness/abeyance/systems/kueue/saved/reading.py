"""Reading files, folders and kustomizations."""

import json
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from abeyance.artifacts import Artifacts, commands
from abeyance.artifacts.manifests import KUSTOMIZATIONS, is_kustomization
from abeyance.errors import InputError, SetupError
from abeyance.files import parse_yaml, read_lines, read_pasted
from abeyance.files.manifests import Manifest, manifest_files, parse_manifests
from abeyance.history import dig
from abeyance.systems.kueue.saved.objects import Item, Saved

_ORIGIN = "config.kubernetes.io/origin"
#: A file with none of these is no attempt at a manifest: Helm's values, say.
_MANIFEST = re.compile(r"""^[\s\[{-]*["']?(apiVersion|kind|metadata)["']?\s*:|"apiVersion"\s*:""", re.MULTILINE)
_QUEUE = re.compile(r"""\bkind["']?\s*:\s*["']?(Cluster|Local)Queue(List)?\b""")
_KUEUE = re.compile(r"""kueue\.x-k8s\.io|apiVersion["']?\s*:\s*["']?batch/v1|^NAME.* (COHORT|CLUSTERQUEUE|ADMITTED)""")
_DESCRIBED = re.compile(r"^(API Version:|Name:\s+\S+\n(Namespace|Labels|Roles):|NAME(SPACE)? {2,}[A-Z])", re.MULTILINE)


def holds_queues(path: Path, *, surely: bool) -> bool:
    """Whether a file has queues in it or, if not `surely`, any sign of Kueue. It is not parsed."""
    if path.name in KUSTOMIZATIONS:
        return not surely
    return any((_QUEUE if surely else _KUEUE).search(line) for _, line in read_lines(path))


def read(*paths: Path) -> Saved:
    """The objects of all these files, pipes, folders and kustomizations. Raises InputError."""
    items: list[Item] = []
    ignored: list[Path] = []
    for path in paths:
        if path.name in KUSTOMIZATIONS and path.is_file():
            items += _rendered(path.parent)
        else:
            items += _folder(path, ignored) if path.is_dir() else _file(path, read_pasted(path))
    if not items:
        raise InputError(f"{', '.join(map(str, paths))}: holds no Kubernetes objects")
    return Saved(items, ignored=ignored)


def _file(path: Path, text: str) -> Iterator[Item]:
    if _DESCRIBED.search(text):
        raise InputError(f"{path}: kubectl's tables and descriptions leave out too much; save `kubectl get -o yaml`")
    for each in parse_manifests(text, str(path)):
        yield Item(each.object, each.place, each.origin)


def _folder(folder: Path, ignored: list[Path]) -> Iterator[Item]:
    """A kustomization speaks for its own folder, whose files may be patches."""
    rendered = set()
    for file in manifest_files(folder):
        parents = (each for each in reversed(file.parents) if each.is_relative_to(folder))
        if top := next((each for each in parents if is_kustomization(each)), None):
            yield from () if top in rendered else _rendered(top)
            rendered.add(top)
        elif _MANIFEST.search(text := read_pasted(file)) or _DESCRIBED.search(text):
            yield from _file(file, text)
        else:
            ignored.append(file)
    if folder not in rendered and is_kustomization(folder):
        yield from _rendered(folder)


def _rendered(folder: Path) -> Iterator[Item]:
    """A kustomization around the user's has kustomize say which file each object came from."""
    kustomize = Artifacts({}, lambda text: print(text, file=sys.stderr)).conda("kustomize") / "kustomize"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        wrapper = {"resources": [os.path.relpath(folder.resolve(), scratch)], "buildMetadata": ["originAnnotations"]}
        (scratch / KUSTOMIZATIONS[0]).write_text(json.dumps(wrapper))
        try:
            text = commands.run("render it", [kustomize, "build", scratch])
        except SetupError as error:
            raise InputError(f"{folder}: kustomize {error}") from None
    sources = _Sources(folder)
    for each in parse_manifests(text, str(folder)):
        origin = dig(each.object, "metadata", "annotations", default={}).pop(_ORIGIN, "")
        path = dig(parse_yaml(origin, folder), 0, "path", default="")
        file = Path(os.path.relpath(os.path.normpath(scratch / path), folder.resolve()))
        yield Item(each.object, partial(sources.place, each, Path(os.path.normpath(folder / file))), str(folder))


class _Sources:
    """The files that a kustomization was rendered from, read when a line of one is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, dict[str, list[Manifest]]] = {}
        self._patches: list[Path] | None = None

    def place(self, rendered: Manifest, file: Path, *field: str | int) -> str:
        """In the object's own file, unless the field has its value from a patch beside the kustomization."""
        own, value = self._like(rendered, file), dig(rendered.object, *field)
        if not (field and value) or any(dig(each.object, *field) == value for each in own[:1]):
            return own[0].place(*field) if own else str(file if file.is_file() else self._folder)
        if self._patches is None:
            self._patches = manifest_files(self._folder)
        patches = (each for path in self._patches for each in self._like(rendered, path)[:1])
        found = next((each for each in patches if dig(each.object, *field) == value), own[0] if own else None)
        return found.place(*field) if found else str(self._folder)

    def _like(self, rendered: Manifest, file: Path) -> list[Manifest]:
        """Those that it may have been made from, the likeliest first. Its name may have gained a prefix or suffix."""
        if file not in self._files:
            self._files[file] = defaultdict(list)
            try:
                for each in parse_manifests(read_pasted(file), str(file)):
                    self._files[file][each.object["kind"]].append(each)
            except InputError:  # A JSON patch, or a remote base.
                pass
        name, namespace = (dig(rendered.object, "metadata", key, default="") for key in ("name", "namespace"))
        named = [(dig(each.object, "metadata"), each) for each in self._files[file][rendered.object["kind"]]]
        named = [(meta, each) for meta, each in named if meta.get("name") and meta["name"] in name]
        named.sort(key=lambda pair: (-len(pair[0]["name"]), pair[0].get("namespace") != namespace))
        return [each for _, each in named]
