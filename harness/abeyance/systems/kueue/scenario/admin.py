"""Kueue as its administrator sets it up."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from abeyance.history import Obj
from abeyance.scenario import claims
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.conditions import has_condition, satisfies
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.scenario.jobs import GPU
from abeyance.systems.kueue.scenario.queues import Quota, Quotas, cluster_queue, kueue_object, resource_groups

Amount = Quota | str | int


class Queue(Handle):
    """A LocalQueue, which is what a job names, with the ClusterQueue behind it."""

    def __init__(self, local: Handle, behind: Handle) -> None:
        super().__init__(local.cluster, local.first.object)
        self.cluster_queue = behind


class KueueAdmin:
    """The `kueue` fixture. Its calls return once Kueue has shown that it knows, where it can; they claim nothing."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.operator = cluster.operator("kueue")
        #: None for a supplied build.
        self.version = cluster.info.components["kueue"].version

    @cached_property
    def default_flavor(self) -> Handle:
        """The flavor of quotas that name none: any of the scenario's nodes."""
        return self.flavor("default")

    def flavor(self, name: str = "", **spec: Any) -> Handle:
        """A ResourceFlavor. The keywords are its spec."""
        return self.cluster.create(kueue_object("ResourceFlavor", name, **spec))

    def queue(
        self,
        quotas: Quotas | None = None,
        *,
        cpu: Amount | None = None,
        gpus: Amount | None = None,
        name: str = "",
        namespace: str = "",
        checks: Sequence[Handle] = (),
        active: bool = True,
        **spec: Any,
    ) -> Queue:
        """A ClusterQueue and a LocalQueue for it. `cpu` and `gpus` are quotas of the default flavor.

        Other keywords go to `cluster_queue`. Pass `active=False` for one that is not expected to become active.
        """
        if checks:
            spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": each.name} for each in checks]}
        behind = self.cluster.create(cluster_queue(self._quotas(quotas, cpu, gpus), name=name, **spec))
        queue = self.local_queue(behind, name=name, namespace=namespace)
        self._known(behind, active)
        return queue

    def local_queue(self, behind: Handle, *, name: str = "", namespace: str = "", **spec: Any) -> Queue:
        """Another LocalQueue for the ClusterQueue `behind`."""
        local = self.cluster.create(kueue_object("LocalQueue", name, namespace=namespace, clusterQueue=behind, **spec))
        claims.eventually(has_condition(local, "Active") | has_condition(local, "Active", False))
        return Queue(local, behind)

    def set_quota(
        self, queue: Queue, quotas: Quotas | None = None, *, cpu: Amount | None = None, gpus: Amount | None = None
    ) -> None:
        """Replace the ClusterQueue's quotas."""
        queue.cluster_queue.patch({"spec": {"resourceGroups": resource_groups(self._quotas(quotas, cpu, gpus))}})
        self._known(queue.cluster_queue, True)

    def cohort(
        self,
        quotas: Quotas | None = None,
        *,
        cpu: Amount | None = None,
        name: str = "",
        parent: Handle | None = None,
        **spec: Any,
    ) -> Handle:
        """A Cohort, with quota of its own if any is given. Kueue does not acknowledge a Cohort."""
        groups = resource_groups(self._quotas(quotas, cpu, None)) or None
        return self.cluster.create(kueue_object("Cohort", name, parentName=parent, resourceGroups=groups, **spec))

    def priority(self, value: int, name: str = "") -> Handle:
        """A WorkloadPriorityClass."""
        body = {"apiVersion": API, "kind": "WorkloadPriorityClass", "metadata": {"name": name}, "value": value}
        return self.cluster.create(body)

    def check(self, name: str = "", *, active: bool = True) -> Handle:
        """An AdmissionCheck whose controller is the scenario: answer it with `answer`."""
        check = self.cluster.create(kueue_object("AdmissionCheck", name, controllerName="abeyance.dev/scenario"))
        if active:
            now = check.first.object["metadata"]["creationTimestamp"]
            state = {"type": "Active", "status": "True", "reason": "Active", "message": "", "lastTransitionTime": now}
            check.patch({"status": {"conditions": [state]}}, status=True)
        return check

    def answer(self, check: Handle, job: Handle, state: str, **fields: Any) -> None:
        """As the check's controller, set its state on the job's Workload: Ready, Retry or Rejected."""
        workload = job if job.kind == "Workload" else job.workload()

        def names(obj: Obj) -> list[str]:
            return [each["name"] for each in obj.get("status", {}).get("admissionChecks", ())]

        claims.eventually(satisfies(workload, f"awaits {check}", lambda obj: check.name in names(obj)))
        at = f"/status/admissionChecks/{names(workload.read()).index(check.name)}"
        changes = [
            {"op": "add", "path": f"{at}/{key}", "value": value} for key, value in {"state": state, **fields}.items()
        ]
        workload.patch([{"op": "test", "path": f"{at}/name", "value": check.name}, *changes], status=True)

    def _quotas(self, quotas: Quotas | None, cpu: Amount | None, gpus: Amount | None) -> Quotas:
        plain: Mapping[str, Amount] = {key: each for key, each in {"cpu": cpu, GPU: gpus}.items() if each is not None}
        return {**({self.default_flavor: plain} if plain else {}), **(quotas or {})}

    def _known(self, queue: Handle, active: bool) -> None:
        claims.eventually(has_condition(queue, "Active", active))
