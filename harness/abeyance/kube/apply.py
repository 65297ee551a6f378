"""Applying a whole set of manifests in an order that works, and deleting one."""

from functools import partial

from abeyance.errors import SetupError
from abeyance.history import Obj
from abeyance.kube.client import Kube
from abeyance.kube.ref import Ref
from abeyance.kube.transport import ApiError
from abeyance.waiting import poll, side_by_side

#: These call a program that is not running yet, so whatever they would intercept goes in before them.
CALLERS = {"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"}
_NAMED_BLOCKERS = 8


def apply_all(kube: Kube, objects: list[Obj]) -> None:
    """Apply `objects`, and return once each new kind is served. Raises SetupError naming what was refused."""
    definitions = [each for each in objects if each["kind"] == "CustomResourceDefinition"]
    custom = {each["spec"]["names"]["kind"] for each in definitions}

    def apply(obj: Obj) -> None:
        try:
            kube.apply(obj)
        except ApiError as error:
            raise SetupError(f"could not apply {Ref.of(obj)}: {error.message}") from None

    side_by_side(apply, [each for each in objects if each["kind"] == "Namespace"])
    side_by_side(apply, [each for each in objects if each["kind"] not in {"Namespace", *custom, *CALLERS}])
    for definition in definitions:
        spec = definition["spec"]
        for version in (each["name"] for each in spec["versions"] if each["served"]):
            ref = Ref(f"{spec['group']}/{version}", spec["names"]["kind"])
            poll(f"the API server to serve {ref}", partial(kube.path, ref))
    side_by_side(apply, [each for each in objects if each["kind"] in custom])
    side_by_side(apply, [each for each in objects if each["kind"] in CALLERS])


def delete_all(kube: Kube, refs: list[Ref]) -> None:
    """Delete, and return once all have gone. Raises SetupError naming what stays."""
    left = list(refs)

    def is_there(ref: Ref) -> bool:
        try:
            return bool(kube.get(ref))
        except ApiError as error:
            return error.code != 404

    def gone() -> bool:
        left[:] = filter(is_there, left)
        return not left

    side_by_side(kube.delete, left)
    try:
        poll("our objects to go", gone)
    except SetupError:
        raise SetupError(f"these would not go: {', '.join(map(str, left[:_NAMED_BLOCKERS]))}") from None
