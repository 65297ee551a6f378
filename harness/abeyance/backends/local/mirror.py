"""Mirrors: the Deployment, pod and endpoints that an operator's process would have, for other people's programs.

Kubernetes' own controllers make the pod and keep the Deployment's status. We do a kubelet's part: the pod's status is
the process's. The pod is on no node, so it takes no room, and nothing that happens to a node touches it.
"""

import datetime
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from abeyance.backends import ports
from abeyance.backends.base import Package, Shortfalls
from abeyance.backends.local.process import Process
from abeyance.errors import SetupError
from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Kube, Ref, Unreachable, delete_all, tolerating
from abeyance.kube.deployments import container_of, deployments_of, pod_of
from abeyance.recorder.markers import MIRROR_LABEL
from abeyance.waiting import poll, repeating, side_by_side

_ADDRESS = "127.0.0.1"
_LOOK_EVERY = 0.5


@contextmanager
def mirrors(operators: Sequence[tuple[Kube, Package, Process]]) -> Iterator[Shortfalls]:
    """Raises SetupError."""
    every = [Mirror(*each) for each in operators if deployments_of(each[1].objects)]
    shortfalls = Shortfalls()
    with ExitStack() as held:
        held.callback(side_by_side, Mirror.remove, every)
        refusals = side_by_side(Mirror.create, every)
        shortfalls.notices += filter(None, refusals)
        shown = [each for each, refusal in zip(every, refusals, strict=True) if not refusal]

        def follow() -> None:
            for each in shown:
                with suppress(ApiError, Unreachable):  # It is tried again, and a lasting cause is found at the end.
                    each.follow()

        held.enter_context(repeating("mirror the operators", _LOOK_EVERY, follow))
        yield shortfalls
        shortfalls.doubts += filter(None, map(Mirror.disturbance, shown))


class Mirror:
    def __init__(self, kube: Kube, package: Package, process: Process) -> None:
        self._kube, self._package, self._process = kube, package, process
        self._shipped = deployments_of(package.objects)[0]
        self._ref = Ref.of(self._shipped)
        self._name = f"{package.name} on cluster {process.folder.parent.name}"
        #: Tells its pod from those that a killed run left on kept clusters.
        self._labels = {MIRROR_LABEL: secrets.token_hex(4)}
        self._deployment: Obj = {}
        self._pod: Obj = {}
        self._incarnations: set[str] = set()
        self._shown: tuple[str | None, bool] | None = None

    def create(self) -> str | None:
        """Return once the Deployment is available; or say why the cluster will not have it. Raises SetupError."""
        kube, deployment = self._kube, self.deployment()
        template = deployment["spec"]["template"]
        metadata = template["metadata"] | {"name": self._ref.name, "namespace": self._ref.namespace}
        try:
            tried = kube.create({"apiVersion": "v1", "kind": "Pod", **template, "metadata": metadata}, dry_run=True)
            if dig(tried, "spec", "schedulingGates"):
                return f"{self._name} has no Deployment, since its pod would be held by a scheduling gate"
            delete_all(kube, [self._ref])
            self._deployment = kube.create(deployment)
        except ApiError as error:
            return f"{self._name} has no Deployment, since the cluster refuses it: {error.message}"

        def available() -> object:
            pods = Ref("v1", "Pod", namespace=self._ref.namespace)
            self._pod = self._pod or dig(kube.list(pods, selector=f"{MIRROR_LABEL}={self._labels[MIRROR_LABEL]}")[0], 0)
            if self._pod:
                self.follow()
            return dig(kube.get(self._ref), "status", "availableReplicas")

        poll(f"the Deployment of {self._name} to be available", available, problem=self._process.obituary)
        return None

    def follow(self) -> None:
        """Write the process's state, if it has changed."""
        incarnation = self._process.incarnation()
        ready = bool(incarnation) and not self._process.frozen()
        if self._shown == (incarnation, ready):
            return
        self._incarnations |= {incarnation} if incarnation else set()
        self._kube.patch(Ref.of(self._pod), {"status": self._status(bool(incarnation), ready)}, status=True)
        for each in self.endpoints(ready):
            self._kube.apply(each)
        self._shown = incarnation, ready

    def disturbance(self) -> str | None:
        """A program that restarts or scales the operator through its mirror has not tested what it meant to."""
        with suppress(ApiError, Unreachable):  # Clusters that do not answer are reported by themselves.
            with tolerating(404):
                self._kube.get(Ref.of(self._pod))
                if _version(self._kube.get(self._ref)) == _version(self._deployment):
                    return None
            return (
                f"the command changed the Deployment of {self._name} or deleted its pod; "
                "on this backend they only mirror a process, which was not restarted"
            )
        return None

    def remove(self) -> None:
        """Nothing would keep it true."""
        if self._deployment:
            with suppress(ApiError, Unreachable, SetupError):  # It goes with a cluster that has gone.
                side_by_side(self._kube.delete, [self._ref, *map(Ref.of, self.endpoints(False))])

    def deployment(self) -> Obj:
        """With only what is true of the process: one replica of one container, on its loopback ports."""
        shipped, container = self._shipped, container_of(self._shipped, self._package.container)
        own = _only(container, "name", "image", "securityContext")
        own["ports"] = [
            _only(each, "name", "protocol") | {"containerPort": self._port(each["containerPort"])}
            for each in container.get("ports", ())
        ]
        spec = _only(pod_of(shipped), "serviceAccountName", "securityContext")
        spec |= {"containers": [own], "schedulerName": "abeyance-host"}
        template = {"metadata": self._labelled(shipped["spec"]["template"]["metadata"]), "spec": spec}
        return _only(shipped, "apiVersion", "kind") | {
            "metadata": self._labelled(shipped["metadata"]),
            "spec": {"replicas": 1, "selector": shipped["spec"]["selector"], "template": template},
        }

    def endpoints(self, ready: bool) -> Iterator[Obj]:
        """An EndpointSlice for each Service that selects the pod."""
        labels = self._shipped["spec"]["template"]["metadata"]["labels"]
        container = container_of(self._shipped, self._package.container)
        named = {each.get("name"): each["containerPort"] for each in container.get("ports", ())}
        for service in self._package.objects:
            beside = service["kind"] == "Service" and Ref.of(service).namespace == self._ref.namespace
            if not (beside and (selector := dig(service, "spec", "selector")) and selector.items() <= labels.items()):
                continue
            name, offered = service["metadata"]["name"], service["spec"].get("ports", ())
            targets = [(each, named.get(port := each.get("targetPort", each["port"]), port)) for each in offered]
            own = {"kubernetes.io/service-name": name, "endpointslice.kubernetes.io/managed-by": "abeyance.dev"}
            yield {
                "apiVersion": "discovery.k8s.io/v1",
                "kind": "EndpointSlice",
                "metadata": self._labelled({"name": f"{name}-host", "namespace": self._ref.namespace, "labels": own}),
                # The type for a host that is not on the pods' network. Any IPv4 address would lead off this machine.
                "addressType": "FQDN",
                "endpoints": [{"addresses": [_ADDRESS], "conditions": {"ready": ready}}],
                "ports": [
                    _only(each, "name", "protocol") | {"port": self._port(port)}
                    for each, port in targets
                    if isinstance(port, int)
                ],
            }

    def _status(self, running: bool, ready: bool) -> Obj:
        now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        container = _only(self._pod["spec"]["containers"][0], "name", "image")
        container |= {"ready": ready, "started": running, "restartCount": max(len(self._incarnations) - 1, 0)}
        container["state"] = {"running": {"startedAt": now}} if running else {"waiting": {"reason": "ProcessExited"}}
        conditions = {"Initialized": True, "ContainersReady": ready, "Ready": ready}
        return {
            "phase": "Running",
            "podIP": _ADDRESS,
            "podIPs": [{"ip": _ADDRESS}],
            "conditions": [{"type": k, "status": str(v), "lastTransitionTime": now} for k, v in conditions.items()],
            "containerStatuses": [container],
        }

    def _labelled(self, metadata: Obj) -> Obj:
        return _only(metadata, "name", "namespace") | {"labels": (metadata.get("labels") or {}) | self._labels}

    def _port(self, inside: int) -> int:
        return ports.reserve(self._process.folder, inside)


def _only(obj: Obj, *keys: str) -> Obj:
    return {key: obj[key] for key in keys if key in obj}


def _version(deployment: Obj) -> object:
    """Its generation would also count the controller's own annotation."""
    return deployment["metadata"]["uid"], deployment["spec"]
