"""Reading Kubernetes objects, which are plain dicts everywhere in Abeyance."""

from typing import Any

Obj = dict[str, Any]


def dig(obj: Any, *path: str | int, default: Any = None) -> Any:
    """The value at `path`, or `default` where any part of it is absent or null."""
    for key in path:
        try:
            obj = obj[key]
        except (KeyError, IndexError, TypeError):
            return default
    return default if obj is None else obj


def condition(obj: Obj | None, type_: str) -> Obj | None:
    """The status condition of that type, if there is one."""
    return next((each for each in dig(obj, "status", "conditions", default=()) if each["type"] == type_), None)


def is_true(obj: Obj | None, type_: str) -> bool:
    return bool(dig(condition(obj, type_), "status") == "True")


def owner_uids(obj: Obj) -> list[str]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences") or ()]
