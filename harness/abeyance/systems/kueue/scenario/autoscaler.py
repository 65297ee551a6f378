"""The scenario in the place of the cluster autoscaler."""

from typing import Any

from abeyance import timeouts
from abeyance.history import Change, Obj, World
from abeyance.scenario import claims
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Condition
from abeyance.scenario.conditions import has_condition
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.install.provisioning import CLASS
from abeyance.systems.kueue.invariants.features.provisioning import CONFIG, CONTROLLER, REQUEST
from abeyance.systems.kueue.scenario.queues import kueue_object


class Autoscaler:
    """The `autoscaler` fixture, for a scenario on `ProvisioningKueue`. It makes no nodes."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._seen: set[str] = set()

    def check(self, **config: Any) -> Handle:
        """An active AdmissionCheck that Kueue answers. The keywords are the spec of its ProvisioningRequestConfig."""
        settings = self.cluster.create(provisioning_config(**config))
        check = self.cluster.create(provisioning_check(settings.name))
        claims.eventually(has_condition(check, "Active"))
        return check

    def next_request(self, job: Handle, *, within: float = timeouts.CLAIM) -> Handle:
        """Claim that Kueue makes a ProvisioningRequest for the job or Workload, and return it: each time another."""
        workload = job if job.kind == "Workload" else job.workload()
        found: list[Change] = []

        def asked(world: World) -> bool:
            owned = world.owned_by(self.cluster.name, workload.uid, REQUEST)
            found[:] = found or [each for each in owned if each.uid not in self._seen]
            return bool(found)

        wanted = Condition(f"{job} has a new {REQUEST}", (workload,), frozenset([REQUEST]), asked)
        self.cluster.eventually(wanted, within=within)
        self._seen.add(found[0].uid)
        return Handle(self.cluster, found[0].object)

    def answer(self, request: Handle, *conditions: str, message: str = "", **details: str) -> None:
        """Make just these conditions true, such as Provisioned or Failed. The keywords are its class's details."""
        request.patch(answered(*conditions, message=message, **details), status=True)


def provisioning_config(name: str = "", **spec: Any) -> Obj:
    return kueue_object(CONFIG, name, **{"provisioningClassName": CLASS, **spec})


def provisioning_check(config: str, name: str = "") -> Obj:
    parameters = {"apiGroup": "kueue.x-k8s.io", "kind": CONFIG, "name": config}
    return kueue_object("AdmissionCheck", name, controllerName=CONTROLLER, parameters=parameters)


def answered(*conditions: str, message: str = "", **details: str) -> Obj:
    """A patch to a request's status. An autoscaler has accepted whatever it answers."""
    rest = {"status": "True", "message": message, "lastTransitionTime": "2025-01-01T00:00:00Z"}
    listed = [{"type": each, "reason": each, **rest} for each in ("Accepted", *conditions)]
    return {"status": {"conditions": listed, "provisioningClassDetails": details}}
