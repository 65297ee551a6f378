"""What `apply` returns: handles, by the names in the user's manifests."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

from abeyance.errors import unknown
from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.scenario.names import Names
from abeyance.scenario.timeline import Timeline


class Original(NamedTuple):
    kind: str
    #: Empty for a cluster-wide object.
    namespace: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class AppliedHandle(Handle):
    """Its patches may use the original names too."""

    def __init__(self, cluster: Timeline, obj: Obj, names: Names) -> None:
        super().__init__(cluster, obj)
        self._names = names

    def patch(self, body: Obj | list[Obj], *, status: bool = False, api_version: str = "") -> None:
        self._names.follow(self.kind, body := copy.deepcopy(body))
        super().patch(body, status=status, api_version=api_version)


class Applied:
    """Takes `["NAME"]` or `["NAMESPACE/NAME"]`, with the kind first where that is needed: `["Job", "NAME"]`.

    Raises KeyError unless exactly one object is meant. Iterating gives the handles in the order of their creation.
    """

    def __init__(self) -> None:
        self.handles: dict[Original, Handle] = {}

    def __getitem__(self, key: str | tuple[str, str]) -> Handle:
        found = self._matching(key)
        if len(found) > 1:
            raise KeyError(f"{key!r} may mean {' or '.join(repr((each.kind, each.path)) for each in found)}")
        if not found:
            kind, name = ("", key) if isinstance(key, str) else key
            known = {each.path if "/" in name else each.name for each in self.handles if kind in ("", each.kind)}
            raise KeyError(unknown(kind or "object", name, known) if known else f"no {kind or 'object'} was applied")
        return self.handles[found[0]]

    def __contains__(self, key: str | tuple[str, str]) -> bool:
        return bool(self._matching(key))

    def __iter__(self) -> Iterator[Handle]:
        return iter(self.handles.values())

    def __len__(self) -> int:
        return len(self.handles)

    def __repr__(self) -> str:
        return f"Applied({', '.join(f'{each.kind} {each.path}' for each in self.handles)})"

    def _matching(self, key: str | tuple[str, str]) -> list[Original]:
        kind, name = ("", key) if isinstance(key, str) else key
        return [each for each in self.handles if kind in ("", each.kind) and name in (each.name, each.path)]
