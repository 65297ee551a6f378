"""Steps that only Kueue's programs have."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from abeyance.explore.verb import Skipped, Verb, named
from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Ref
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.invariants.features.provisioning import REQUEST
from abeyance.systems.kueue.scenario.autoscaler import answered


class Answer(Verb):
    """As an admission check's controller, set its state on a job's Workload: Ready, Retry or Rejected."""

    name = "answer"

    def run(self, target: str, state: str = "Ready", check: str = "check-1", **fields: Any) -> None:
        workload, name = self.find(target, workload=True), self.cluster.unique(check)
        status = workload.read().get("status") or {}
        names = [each["name"] for each in status.get("admissionChecks") or ()]
        if not status.get("admission") or name not in names:
            raise Skipped("its Workload awaits no such check")
        at = f"/status/admissionChecks/{names.index(name)}"
        workload.patch([{"op": "test", "path": f"{at}/name", "value": name}, *_sets(at, state, fields)], status=True)

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, state: str = "Ready", check: str = "check-1", **fields: Any) -> str:
        body = shlex.quote(json.dumps(_sets("/status/admissionChecks/0", state, fields)))
        command = f"{kubectl} patch {named(kubectl, target, workload=True)} --subresource=status --type=json -p {body}"
        return f"# If the Workload has several checks, put the position of {check} for the 0.\n{command}"


def _sets(at: str, state: str, fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"op": "add", "path": f"{at}/{key}", "value": value} for key, value in {"state": state, **fields}.items()]


class Provision(Verb):
    """As the autoscaler, answer a job's ProvisioningRequest: Provisioned, Failed, BookingExpired or CapacityRevoked."""

    name = "provision"

    def run(self, target: str, answer: str = "Provisioned") -> None:
        workload = self.find(target, workload=not target.startswith("Workload/"))
        if not (requests := self.world().owned_by(self.cluster.name, workload.uid, REQUEST)):
            raise Skipped(f"its Workload has no {REQUEST}")
        Handle(self.cluster, requests[-1].object).patch(_told(answer), status=True)

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, answer: str = "Provisioned") -> str:
        body = shlex.quote(json.dumps(_told(answer)))
        command = f"{kubectl} patch provisioningrequest NAME --subresource=status --type=merge -p {body}"
        return f"# With the name of the request that the Workload of {target} owns:\n# {command}"


def _told(answer: str) -> Obj:
    """Only what has been provisioned can expire or be revoked."""
    return answered(*dict.fromkeys([answer] if answer == "Failed" else ["Provisioned", answer]))


class LoseNode(Verb):
    """Delete a node, and end its pods as the pod garbage collector would a minute later."""

    name = "lose_node"

    def run(self, target: str) -> None:
        node = self.find(target)
        self.stage.begin((self.name, node.uid), self._swept(node.name))
        node.delete()
        self._sweep(node.name)

    @contextmanager
    def _swept(self, node: str) -> Iterator[None]:
        """The scheduler may yet bind a pod to it, which no kubelet would let go."""
        try:
            yield
        finally:
            self._sweep(node)

    def _sweep(self, node: str) -> None:
        kube = self.cluster.kube
        for pod in kube.list(Ref("v1", "Pod", namespace=self.cluster.namespace))[0]:
            if dig(pod, "spec", "nodeName") == node:
                stranded = Handle(self.cluster, pod | {"apiVersion": "v1", "kind": "Pod"})
                with suppress(ApiError):
                    if dig(pod, "status", "phase") != "Succeeded":
                        kube.patch(stranded.ref, {"status": {"phase": "Failed"}}, status=True)
                    kube.request("DELETE", kube.path(stranded.ref), query={"gracePeriodSeconds": "0"})

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str) -> str:
        on_it = shlex.quote(f"spec.nodeName={target.partition('/')[2]}")
        return f"{kubectl} delete {shlex.quote(target)}\n{kubectl} delete pods --force --field-selector {on_it}"
