"""The images that a package's manifests name."""

from collections.abc import Mapping

from abeyance.history import Obj


def rename_images(objects: list[Obj], names: Mapping[str, str]) -> None:
    """Wherever one stands whole: in a container, a variable or an argument."""

    def renamed(value: object) -> object:
        if isinstance(value, dict):
            return {key: renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return names.get(value, value) if isinstance(value, str) else value

    for obj in objects:
        if obj["kind"] == "Deployment":
            obj["spec"] = renamed(obj["spec"])
