"""One worker, and the manager's link to it."""

import json
import math
from contextlib import AbstractContextManager, closing
from functools import cached_property
from urllib.parse import urlsplit

from abeyance.backends.links import Link, open_link
from abeyance.history import Obj, Violation
from abeyance.kube.kubeconfig import kubeconfig
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.scenario.admin import KueueAdmin
from abeyance.systems.kueue.scenario.queues import kueue_object
from abeyance.systems.multikueue.scenario.access import grant_access


class Worker:
    """Its credentials, link and MultiKueueCluster are the scenario's own, and are made on first use."""

    def __init__(self, cluster: Cluster, manager: Cluster) -> None:
        self.cluster, self.name, self._manager = cluster, cluster.name, manager
        self.kueue = KueueAdmin(cluster)
        #: The name by which the manager knows it.
        self.alias = manager.unique(self.name)
        self._link: Link | None = None
        self._cut_at = math.inf

    @cached_property
    def member(self) -> Handle:
        """Its MultiKueueCluster on the manager."""
        return self.join(self.kubeconfig())

    @property
    def cuttable(self) -> bool:
        return self._link is not None

    def make_cuttable(self) -> None:
        """Have the manager reach it through a link that `cut` can drop. Raises NotRun where the backend has none."""
        if not self._link and "member" in vars(self):
            raise RuntimeError(f"{self.name} has joined already, without a link that can be cut")
        self._link = self._link or self._open_link()

    def kubeconfig(self, *, dead: bool = False) -> Obj:
        """What the manager needs to reach it. With `dead`, the address is one that refuses connections."""
        endpoint, link = self.cluster.session.lease.backend.endpoint(self.name), self._link
        if dead:
            link = self._open_link()
            link.cut()
        config = kubeconfig(self.name, link.server if link else endpoint.server, endpoint.ca_pem, self._token)
        if link:
            config["clusters"][0]["cluster"]["tls-server-name"] = urlsplit(endpoint.server).hostname
        return config

    def join(self, config: Obj) -> Handle:
        """Give the manager this kubeconfig for it. Returns the MultiKueueCluster, which may not be active."""
        package = self._manager.session.lease.packages["kueue"]
        namespace = next(each for each in package.objects if each["kind"] == "Deployment")["metadata"]["namespace"]
        metadata = {"name": self.alias, "namespace": namespace}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, **_holding(config)}
        self._secret = self._manager.create(secret)
        source = {"kubeConfig": {"locationType": "Secret", "location": self.alias}}
        return self._manager.create(kueue_object("MultiKueueCluster", self.alias, clusterSource=source))

    def replace_kubeconfig(self, config: Obj) -> None:
        """Give the manager another kubeconfig for it."""
        # Not the handle's own patch, which would put the token in the history.
        self._manager.patch(f"replace the kubeconfig in {self._secret}", self._secret.ref, _holding(config))

    def cut(self) -> AbstractContextManager[None]:
        """Cut the manager off from it for the block. The scenario still reaches both, and others are not disturbed."""
        manager, session, link = self._manager, self.cluster.session, self._link
        if not link:
            raise RuntimeError("a scenario that cuts a link must make its queue with cuttable=True")

        def inflict() -> None:
            manager.disturbed()
            link.cut()

        def heal() -> None:
            manager.disturbed()
            link.heal()

        self._cut_at, victim = session.recording.now(), f"the link to {self.name}"
        return session.fault(self.name, f"cut {victim}", victim, inflict, heal, kind="cut")

    def lost_for_under(self, seconds: float) -> AbstractContextManager[None]:
        """For a "never" that is promised only this long after the last cut: if it breaks later, it is inconclusive.

        A starved machine, or the manager's own back-off, can stretch a brief cut past any timeout.
        """

        def too_late(violation: Violation) -> str:
            lost = max((line.t for line in violation.evidence), default=violation.t) - self._cut_at
            if violation.check != "never" or lost < seconds:
                return ""
            return (
                f'"never {violation.claim}" is promised for {seconds:g} s after a cut, '
                f"but the manager had not reached {self.name} again after {lost:.1f} s"
            )

        return self.cluster.session.findings.provided(too_late)

    @cached_property
    def _token(self) -> str:
        return grant_access(self.cluster)

    def _open_link(self) -> Link:
        session = self.cluster.session
        link = open_link(session.lease.backend, self._manager.name, self.name)
        return session.held.enter_context(closing(link))


def _holding(config: Obj) -> Obj:
    return {"stringData": {"kubeconfig": json.dumps(config)}}
