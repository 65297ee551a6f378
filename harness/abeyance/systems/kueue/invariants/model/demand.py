"""What the pod sets of a Workload ask for, once its namespace's defaults are applied."""

from collections.abc import Iterator
from typing import NamedTuple

from abeyance.history import Change, Obj, dig
from abeyance.judge.quantity import format_quantity
from abeyance.judge.requests import Amounts, amounts, pod_requests
from abeyance.systems.kueue.invariants.charges import charged
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.state import State
from abeyance.systems.kueue.kinds import workload

#: Kueue counts in 64 bits, and CPU in thousandths. Near that limit it may refuse what would fit.
_HUGE = 2**62


class Demand(NamedTuple):
    pod_set: Obj
    pods: int
    #: What each pod asks of its node, and what it is charged in quota.
    requests: Amounts
    charged: Amounts

    @property
    def pod(self) -> Obj:
        return _pod(self.pod_set)

    def shrunk(self) -> "Demand":
        """At the smallest size that partial admission allows."""
        return self._replace(pods=min(self.pods, self.pod_set.get("minCount", self.pods)))


def demands(state: State, wl: Change) -> list[Demand]:
    """Raises Undecided."""
    found = []
    for pod_set in wl.object["spec"]["podSets"]:
        if "minCount" in pod_set and dig(state.config, "featureGates", "PartialAdmission") is False:
            raise Undecided("it has a minCount from before PartialAdmission was switched off")
        pods = workload.pods_needed(wl.object, pod_set["name"])
        requests = pod_requests(_with_overhead(state, _pod(pod_set)), _limit_range(state, wl))
        cost = charged(requests, dig(state.config, "resources", default={}))
        for name, amount in (*requests.items(), *cost.items()):
            if not 0 <= amount * (pods or 1) * (1000 if name == "cpu" else 1) < _HUGE:
                raise Undecided("a request is negative or huge")
        found.append(Demand(pod_set, pods, requests, cost))
    return found


def limit_objection(state: State, wl: Change) -> str:
    """Why Kubernetes would refuse the Workload's pods, or the empty string. Raises Undecided."""
    limit_range = _limit_range(state, wl)
    rules = dig(limit_range, "spec", "limits", default=())
    return next((each for pod_set in wl.object["spec"]["podSets"] for each in _breaches(_pod(pod_set), rules)), "")


def same_defaults(wl: Change, old: Obj, new: Obj) -> bool:
    """Whether two LimitRanges fill the same requests and limits into the Workload's containers."""

    def filled(limit_range: Obj) -> list[Amounts]:
        rules = dig(limit_range, "spec", "limits", default=())
        rule: Obj = next((each for each in rules if each["type"] == "Container"), {})
        return [
            amounts(rule.get(default)) | amounts(dig(container, "resources", part))
            for pod in map(_pod, wl.object["spec"]["podSets"])
            for container in (*dig(pod, "initContainers", default=()), *dig(pod, "containers", default=()))
            for default, part in (("defaultRequest", "requests"), ("default", "limits"))
        ]

    return filled(old) == filled(new)


def _pod(pod_set: Obj) -> Obj:
    pod: Obj = dig(pod_set, "template", "spec", default={})
    return pod


def _limit_range(state: State, wl: Change) -> Obj | None:
    if not state.recorded("LimitRange"):
        raise Undecided("LimitRanges are not recorded")
    ranges = [
        each.object
        for each in state.all("LimitRange", wl.namespace)
        if any(rule["type"] in ("Container", "Pod") for rule in dig(each.object, "spec", "limits", default=()))
    ]
    if len(ranges) > 1:
        raise Undecided("its namespace has several LimitRanges")
    return ranges[0] if ranges else None


def _with_overhead(state: State, pod: Obj) -> Obj:
    if pod.get("resourceClaims"):
        raise Undecided("the model lacks resource claims")
    if pod.get("overhead") or not pod.get("runtimeClassName"):
        return pod
    if not (runtime := state.get("RuntimeClass", pod["runtimeClassName"])):
        raise Undecided("its RuntimeClass is not recorded")
    return pod | {"overhead": dig(runtime.object, "overhead", "podFixed")}


def _breaches(pod: Obj, rules: list[Obj]) -> Iterator[str]:
    each_container: Obj = next((each for each in rules if each["type"] == "Container"), {})
    if pod.get("resources") and rules:
        raise Undecided("the model lacks pod-level resources under a LimitRange")
    if pod.get("resources"):
        yield from _out_of_bounds("a pod", *_resources(pod, {}), {})
    for container in (*dig(pod, "initContainers", default=()), *dig(pod, "containers", default=())):
        yield from _out_of_bounds("a container", *_resources(container, each_container), each_container)
    for rule in rules:
        if rule["type"] == "Pod":
            requests = pod_requests(pod, {"spec": {"limits": rules}})
            yield from _out_of_bounds("a pod", requests, {}, rule)
            if pod.get("overhead") or pod.get("runtimeClassName"):
                raise Undecided("the model lacks overhead under a LimitRange for pods")


def _resources(holder: Obj, defaults: Obj) -> tuple[Amounts, Amounts]:
    """Requests and limits."""
    requests, limits = (amounts(dig(holder, "resources", part)) for part in ("requests", "limits"))
    default = amounts(defaults.get("defaultRequest"))
    if any(default.get(name, limit) != limit for name, limit in limits.items() if name not in requests):
        raise Undecided("Kueue and Kubernetes default its requests differently")
    limits = amounts(defaults.get("default")) | limits
    return limits | default | requests, limits


def _out_of_bounds(who: str, requests: Amounts, limits: Amounts, rule: Obj) -> Iterator[str]:
    for name, limit in limits.items():
        if requests[name] > limit:
            yield f"{who} requests {format_quantity(requests[name])} {name}, over its limit of {format_quantity(limit)}"
    for name, most in amounts(rule.get("max")).items():
        if (amount := limits.get(name, requests.get(name, most))) > most:
            yield f"{who} may use {format_quantity(amount)} {name}, and the LimitRange allows {format_quantity(most)}"
    for name, least in amounts(rule.get("min")).items():
        if name not in requests:
            raise Undecided("it does not request what its LimitRange has a minimum for")
        if requests[name] < least:
            yield f"{who} requests less than the LimitRange's minimum of {format_quantity(least)} {name}"
    if rule.get("maxLimitRequestRatio"):
        raise Undecided("the model lacks maxLimitRequestRatio")
