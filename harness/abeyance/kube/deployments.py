"""Finding one's way in a Deployment."""

from abeyance.history import Obj


def deployments_of(objects: list[Obj]) -> list[Obj]:
    """In a component's manifests the first is the operator's."""
    return [each for each in objects if each["kind"] == "Deployment"]


def pod_of(deployment: Obj) -> Obj:
    spec: Obj = deployment["spec"]["template"]["spec"]
    return spec


def container_of(deployment: Obj, name: str | None = None) -> Obj:
    """By default the first."""
    containers: list[Obj] = pod_of(deployment)["containers"]
    return next(each for each in containers if not name or each["name"] == name)


def flag_values(container: Obj, flag: str) -> list[str]:
    """Each value that it is given, as `--flag=value` or as `--flag value`."""
    words = [*container.get("command", ()), *container.get("args", ())]
    given = [word.partition("=") for word in words]
    after = [*words[1:], ""]
    return [value if equals else after[at] for at, (name, equals, value) in enumerate(given) if name == flag]
