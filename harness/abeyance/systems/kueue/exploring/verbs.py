"""Steps that only Kueue's programs have."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from abeyance.explore.verb import Skipped, Verb
from abeyance.history import dig
from abeyance.kube import ApiError, Ref
from abeyance.scenario.handle import Handle


class Answer(Verb):
    """As an admission check's controller, set its state on a job's Workload: Ready, Retry or Rejected."""

    name = "answer"

    def run(self, target: str, state: str = "Ready", index: int = 0, **fields: Any) -> None:
        workload = self.find(target, workload=not target.startswith("Workload/"))
        status = workload.read().get("status") or {}
        if not status.get("admission") or not dig(status, "admissionChecks", index):
            raise Skipped("its Workload awaits no such check")
        workload.patch(_answer(index, state, fields), status=True)

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, state: str = "Ready", index: int = 0, **fields: Any) -> str:
        kind, _, name = target.partition("/")
        uid = f"$({kubectl} get {shlex.quote(target)} -o jsonpath='{{.metadata.uid}}')"
        found = f"$({kubectl} get workloads -o name -l kueue.x-k8s.io/job-uid={uid})"
        body = shlex.quote(json.dumps(_answer(index, state, fields)))
        workload = f"workload/{shlex.quote(name)}" if kind == "Workload" else found
        return f"{kubectl} patch {workload} --subresource=status --type=json -p {body}"


def _answer(index: int, state: str, fields: dict[str, Any]) -> list[dict[str, Any]]:
    at = f"/status/admissionChecks/{index}"
    return [{"op": "add", "path": f"{at}/{key}", "value": value} for key, value in {"state": state, **fields}.items()]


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
