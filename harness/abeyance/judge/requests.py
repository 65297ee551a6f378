"""What one pod asks for, by Kubernetes' rules."""

from collections import defaultdict
from fractions import Fraction

from abeyance.history import Obj, dig
from abeyance.judge.quantity import parse_quantity

Amounts = dict[str, Fraction]


def amounts(resources: Obj | None) -> Amounts:
    return {name: parse_quantity(text) for name, text in (resources or {}).items()}


def pod_requests(spec: Obj, limit_range: Obj | None = None) -> Amounts:
    """The pod's peak demand. A missing request comes from the container's limit, or else from the LimitRange."""
    limits = dig(limit_range, "spec", "limits", default=())
    defaults: Obj = next((each for each in limits if each["type"] == "Container"), {})
    running: Amounts = defaultdict(Fraction)
    starting: Amounts = {}
    for container in spec.get("initContainers") or ():
        for name, amount in _requests(container, defaults).items():
            starting[name] = max(starting.get(name, amount), running[name] + amount)
            if container.get("restartPolicy") == "Always":
                running[name] += amount
    for container in spec.get("containers") or ():
        for name, amount in _requests(container, defaults).items():
            running[name] += amount
    total = {name: max(amount, starting.get(name, amount)) for name, amount in running.items()} | _requests(spec, {})
    for name, amount in amounts(spec.get("overhead")).items():
        total[name] = total.get(name, 0) + amount
    return total


def _requests(holder: Obj, defaults: Obj) -> Amounts:
    return (
        amounts(defaults.get("default"))
        | amounts(defaults.get("defaultRequest"))
        | amounts(dig(holder, "resources", "limits"))
        | amounts(dig(holder, "resources", "requests"))
    )
