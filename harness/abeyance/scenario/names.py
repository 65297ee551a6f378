"""The names in a user's manifests, made one scenario's own wherever they stand."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from abeyance.environments.references import KUBERNETES, Reference
from abeyance.environments.system import systems
from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Ref

#: Of a namespace's name or a label's value, and of any other name.
_LIMITS = (63, 253)


class Mention(NamedTuple):
    reference: Reference
    name: str
    path: tuple[str | int, ...]


def unique(tag: str, name: str) -> str:
    """`name` behind the tag. One that was within a limit on lengths stays so."""
    if name.startswith(tag):
        return name
    full = f"{tag}-{name}"
    for limit in _LIMITS:
        if len(name) <= limit < len(full):
            return f"{full[: limit - 7].rstrip('.-')}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return full


def mentions(obj: Obj) -> list[Mention]:
    """Each place where the object names a cluster-wide one."""
    return [mention for mention, _ in _find(obj["kind"], obj)]


class Names:
    """A reference is renamed whether or not its target exists, so the two may be applied in either order."""

    def __init__(self, kube: Kube, tag: str) -> None:
        self._kube, self._tag = kube, tag
        #: The cluster-wide objects that the scenario has applied, by kind and original name.
        self.own: set[tuple[str, str]] = set()

    def namespace(self, name: str | None) -> str:
        return self._tag if not name or name == "default" else unique(self._tag, name)

    def follow(self, kind: str, body: Obj | list[Obj]) -> None:
        """Edit the references in an object of this kind, or in a merge patch or a JSON patch of one."""
        if isinstance(body, dict):
            found = list(_find(kind, body))
        else:
            found = [each for op in body if "value" in op for each in _find_in(kind, op, "value", _dotted(op), ())]
        for mention, replace in found:
            replace(self.meant(mention))

    def meant(self, mention: Mention) -> str:
        reference, name, _ = mention
        if reference.to == "Namespace":
            return self.namespace(name)
        if reference.shared and (reference.to, name) not in self.own and self._exists(reference, name):
            return name
        return unique(self._tag, name)

    def _exists(self, reference: Reference, name: str) -> bool:
        try:
            return bool(self._kube.get(Ref(reference.shared, reference.to, name)))
        except ApiError as error:
            return error.code != 404


_Found = Iterator[tuple[Mention, Callable[[str], None]]]


def _find(kind: str, body: Obj) -> _Found:
    return _find_in(kind, [body], 0, "", ())


def _find_in(kind: str, holder: Any, slot: Any, dotted: str, path: tuple[str | int, ...]) -> _Found:
    references = [*KUBERNETES, *(each for system in systems() for each in system.references)]

    def visit(holder: Any, slot: Any, dotted: str, path: tuple[str | int, ...]) -> _Found:
        value = holder[slot]
        if isinstance(value, list):
            for index in range(len(value)):
                yield from visit(value, index, dotted, (*path, index))
        elif isinstance(value, dict) and not (dotted == ".roleRef" and value.get("kind") == "Role"):
            for key in value:
                # A selector's expression has the label's key beside its values.
                yield from visit(value, key, f"{dotted}.{value.get('key') if key == 'values' else key}", (*path, key))
        elif value and isinstance(value, str):
            reference = next((each for each in references if each.matches(kind, dotted)), None)
            if reference:
                yield Mention(reference, value, path), lambda name: holder.__setitem__(slot, name)

    return visit(holder, slot, dotted, path)


def _dotted(operation: Obj) -> str:
    steps = [each for each in str(operation.get("path", "")).split("/")[1:] if not each.isdigit() and each != "-"]
    return "".join(f".{each.replace('~1', '/').replace('~0', '~')}" for each in steps)
