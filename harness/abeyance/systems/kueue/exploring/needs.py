"""The ways in which a pod can say that it needs a given amount."""

from typing import Any

from abeyance.history import Obj
from abeyance.systems.kueue.exploring.sketch import Sketch
from abeyance.systems.kueue.scenario.jobs import pod_template

WAYS = (
    *("limits-alone", "limits-above", "containers", "init-containers", "sidecars"),
    *("limit-range", "overhead", "pod-level", "transformed"),
)
#: What a LimitRange, a RuntimeClass or a lesser container accounts for.
PART = 20
#: Under `RESOURCES`, each byte of it is charged as a thousandth of a CPU.
_TRANSFORMED = "ephemeral-storage"
RESOURCES = {
    "excludeResourcePrefixes": ["memory"],
    "transformations": [{"input": _TRANSFORMED, "strategy": "Replace", "outputs": {"cpu": "1m"}}],
}


def quantity(resource: str, amount: int) -> str:
    return f"{amount}{ {'cpu': 'm', 'memory': 'Mi'}.get(resource, '') }"


def limit_range(name: str, **rule: Any) -> Obj:
    limits = [{"type": "Container", **rule}]
    return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": name}, "spec": {"limits": limits}}


def runtime_class(name: str, overhead: dict[str, str]) -> Obj:
    body = {"handler": "runc", "overhead": {"podFixed": overhead}}
    return {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": name}, **body}


def template(sketch: Sketch, resource: str, amount: int, besides: dict[str, str], way: str, **options: Any) -> Obj:
    """A pod that is charged `amount` of `resource`, in one of `WAYS` or plainly. `options` go to `pod_template`."""

    def of(part: int) -> dict[str, str]:
        return {resource: quantity(resource, part)}

    def main(part: int) -> Obj:
        return pod_template(resources={"requests": of(part) | besides}, **options)

    def container(name: str, part: int, **more: Any) -> Obj:
        field = "limits" if sketch.on("limits-alone", 0.5) else "requests"
        return {**main(0)["spec"]["containers"][0], "name": name, "resources": {field: of(part)}, **more}

    def init(part: int) -> Obj:
        made = container("init", part, command=["true"])
        del made["readinessProbe"]
        return made

    pod = main(amount - PART if way in ("containers", "sidecars", "limit-range", "overhead") else amount)
    spec = pod["spec"]
    resources = spec["containers"][0]["resources"]
    match way:
        case "limits-alone":
            resources["limits"] = {resource: resources["requests"].pop(resource)}
        case "limits-above":
            resources["limits"] = of(2 * amount)
        case "containers":
            spec["containers"].append(container("second", PART))
        case "init-containers":
            # The larger of the two counts.
            larger = sketch.chance(0.7)
            resources["requests"] |= of(PART if larger else amount)
            spec["initContainers"] = [init(amount if larger else PART)]
        case "sidecars":
            # A sidecar runs beside the init containers that come after it.
            sidecar = container("sidecar", PART, restartPolicy="Always")
            spec["initContainers"] = sketch.pick([[sidecar], [init(amount), sidecar], [sidecar, init(amount - PART)]])
            if len(spec["initContainers"]) > 1:
                resources["requests"] |= of(PART)
        case "limit-range":
            sketch.have(limit_range("defaults", defaultRequest=of(PART)))
            spec["containers"].append(container("second", PART, resources={}))
        case "overhead":
            sketch.have(runtime_class("sandbox", of(PART)))
            spec["runtimeClassName"] = "sandbox"
        case "pod-level":
            # A limit stands for the pod's request only if no container has one.
            field = sketch.pick(["requests", "requests", "limits"])
            spec["resources"] = {field: of(amount)}
            resources["requests"] = besides | (of(PART) if field == "requests" and sketch.chance() else {})
        case "transformed":
            # Not beside a request for the output: kueue-13990 would then change the charge at random.
            resources["requests"] = besides | {_TRANSFORMED: str(amount), "memory": "1Mi"}
    return pod
