"""A program leaves out what all pods have, so that it is short, and shrinking cannot take it away.

A container with no image gets it back when it is played.
"""

import copy
from collections.abc import Iterator
from typing import Any, TypeVar

from abeyance.backends import POD_IMAGE
from abeyance.history import Obj
from abeyance.scenario.pods import usual_container, usual_spec

T = TypeVar("T")


def bare(manifest: T) -> T:
    """The reverse of `dressed`."""
    manifest, of_spec, of_container = copy.deepcopy(manifest), usual_spec(), usual_container()
    for spec, containers in _pods(manifest):
        usual = [each for each in containers if each.keys() >= of_container.keys() and each["image"] == POD_IMAGE]
        if usual and spec.keys() >= of_spec.keys():
            for holder, defaults in [(spec, of_spec), *((each, of_container) for each in usual)]:
                for key in [key for key, value in defaults.items() if holder[key] == value]:
                    del holder[key]
    return manifest


def dressed(manifest: T, *, obedient: bool = True) -> T:
    """Pods that need not obey a step that ends them get only an image and a command."""
    manifest = copy.deepcopy(manifest)
    for spec, containers in _pods(manifest):
        for container in (each for each in containers if "image" not in each):
            _fill(container, usual_container() if obedient else {"image": POD_IMAGE, "command": ["sleep", "3600"]})
            _fill(spec, usual_spec() if obedient else {"restartPolicy": "Never"})
    return manifest


def _fill(holder: Obj, defaults: Obj) -> None:
    for key, value in defaults.items():
        holder.setdefault(key, value)


def _pods(part: Any) -> Iterator[tuple[Obj, list[Obj]]]:
    if isinstance(part, dict) and isinstance(part.get("containers"), list):
        yield part, [*part["containers"], *(part.get("initContainers") or ())]
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _pods(each)
