"""Sending a component's witness, for the obligations that stay open."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from abeyance import timeouts
from abeyance.backends import SCENARIO_LABEL, NodeClaim
from abeyance.environments.system import Errand, systems
from abeyance.errors import AbeyanceError, Inconclusive
from abeyance.history import Obj
from abeyance.kube import Ref
from abeyance.recorder.markers import WITNESS_PREFIX
from abeyance.scenario.supervisor import Supervisor


def travel(session: Supervisor, component: str, cleanup: ExitStack) -> Iterator[None]:
    """Yield while the witness is on its way, through each cluster that has the component. Raises Inconclusive.

    Without a witness of its own, a component gets the time that an `eventually` would give it.
    """
    within, now = timeouts.paced(timeouts.CLAIM, session.slowest_write), session.recording.now
    system = next((each for each in systems() if component and each.witnesses == component), None)
    if not system:
        deadline = now() + within
        while now() < deadline:
            yield
        return
    for cluster in (name for name, info in session.lease.clusters.items() if component in info.components):
        try:
            for arrived in system.witness(_errand(session, cluster, cleanup)):
                deadline = now() + within
                while not arrived():
                    if now() > deadline:
                        raise Inconclusive(f"it stood still for {within:g} s")
                    yield
        except AbeyanceError as error:
            raise Inconclusive(f"no witness came from {component} on cluster {cluster}: {error}") from None


def _errand(session: Supervisor, cluster: str, cleanup: ExitStack) -> Errand:
    backend, name = session.lease.backend, f"{WITNESS_PREFIX}{secrets.token_hex(3)}"
    kube = backend.kube(cluster)

    def create(obj: Obj) -> Ref:
        metadata = obj.setdefault("metadata", {})
        metadata["name"] = name
        metadata.setdefault("labels", {})[SCENARIO_LABEL] = session.tag
        if kube.namespaced(Ref.of(obj)):
            metadata["namespace"] = name
        session.lease.fit(cluster, obj, NodeClaim({}, {}))
        cleanup.callback(_remove, kube.delete, Ref.of(obj))
        return Ref.of(kube.create(obj))

    create({"apiVersion": "v1", "kind": "Namespace"})
    return Errand(kube, session.lease.clusters[cluster], name, create)


def _remove(delete: Callable[[Ref], None], ref: Ref) -> None:
    with suppress(AbeyanceError):  # It bears the scenario's label, so the run's last sweep finds it.
        delete(ref)
