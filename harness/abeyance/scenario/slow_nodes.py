"""Telling a node that is slow to start a pod from an operator that has not done its part."""

from collections.abc import Iterable

from abeyance.history import Change, dig

#: Any other reason, such as an image that cannot be pulled, may be the fault of whoever wrote the pod.
_UNDER_WAY = (None, "ContainerCreating", "PodInitializing")


def still_starting(pods: Iterable[Change]) -> Change | None:
    """A pod that has a node, which has neither started it nor complained of it."""
    for pod in pods:
        status = pod.object.get("status", {})
        containers = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
        placed = dig(pod.object, "spec", "nodeName") and not dig(pod.object, "metadata", "deletionTimestamp")
        calm = all(dig(each, "state", "waiting", "reason") in _UNDER_WAY for each in containers)
        if placed and calm and status.get("phase") == "Pending":
            return pod
    return None
