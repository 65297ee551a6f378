"""A Deployment's container, translated into a process on this machine.

Its arguments, environment and mounted files come from the manifests. Paths move under a folder of its own and ports
move to free loopback ones; what a program keeps in its own configuration, its component moves through this class.
"""

import base64
import copy
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import abeyance
from abeyance.artifacts import Artifacts
from abeyance.backends import ports, sandbox
from abeyance.errors import SetupError
from abeyance.files import parse_yaml, write_private
from abeyance.history import Obj, dig
from abeyance.kube import Kube
from abeyance.kube.deployments import container_of, deployments_of, pod_of

_CERTIFICATE_FILES = ("ca.crt", "ca.key", "tls.crt", "tls.key")


class HostPod:
    """A Deployment's container, to be run as a process. An operator's `on_host` fits it to that."""

    def __init__(
        self, folder: Path, objects: list[Obj], container: str, artifacts: Artifacts, mirrored: bool = False
    ) -> None:
        self.folder, self._artifacts = folder, artifacts
        #: Whether it runs for `abeyance watch`, whose program may wait for it to be elected leader.
        self.mirrored = mirrored
        #: Whether it must hold a Lease to work. Those in its namespace are then deleted before it starts.
        self.elected = False
        #: Holds a token of the Deployment's ServiceAccount once the process starts.
        self.kubeconfig = folder / "kubeconfig"
        deployment = deployments_of(objects)[0]
        #: What to apply. A component may edit it.
        self.objects = copy.deepcopy([each for each in objects if each is not deployment])
        #: What must not be on the cluster, though another configuration may have put it there.
        self.left_out: list[Obj] = []
        #: Tests of readiness to use in place of the package's own.
        self.probes: list[Callable[[Kube], bool]] = []
        self.namespace: str = deployment["metadata"]["namespace"]
        self._name: str = deployment["metadata"]["name"]
        self._spec, self._container = pod_of(deployment), container_of(deployment, container)
        self.service_account: str = self._spec.get("serviceAccountName", "default")
        self.changes = [f"Deployment {self._name} runs as a process, with its mounts in a folder and ports on loopback"]
        #: A program and its arguments that start the operator, such as a sandbox.
        self.launcher: list[str] = []
        self.args: list[str] = [*self._container.get("command", ())[1:], *self._container.get("args", ())]
        self.env = {each["name"]: self._value(each) for each in self._container.get("env", ())}
        shutil.rmtree(self.path("/"), ignore_errors=True)  # Earlier manifests may have mounted other files.
        for mount in self._container.get("volumeMounts", ()):
            self._mount(mount)

    def path(self, inside: str) -> Path:
        """Where a path in the container is on this machine."""
        return self.folder / "root" / inside.lstrip("/")

    def port(self, inside: int) -> int:
        """The loopback port that stands for a port of the container."""
        return ports.reserve(self.folder, inside)

    def flag(self, name: str) -> str | None:
        """The value of `name=value` among the arguments."""
        return next((each.partition("=")[2] for each in self.args if each.startswith(f"{name}=")), None)

    def set_flag(self, name: str, value: object) -> None:
        """Give a flag this value, whether it was written `name=value`, `name value`, bare, or not at all."""
        if name in self.args:
            at = self.args.index(name)
            has_value = at + 1 < len(self.args) and not self.args[at + 1].startswith("-")
            del self.args[at : at + 1 + has_value]
        self.args = [*(each for each in self.args if not each.startswith(f"{name}=")), f"{name}={value}"]

    def read_config(self, file: Path) -> Obj:
        config: Obj = parse_yaml(file.read_text(), file)[0]
        return config

    def serve_webhooks(self, directory: str, *, ca_name: str) -> Path:
        """Make a serving certificate, and point every webhook and conversion at this process.

        The certificate goes into the Secret that is mounted at `directory` too, so that an operator that manages its
        own finds one that it accepts. Returns the directory's place on this machine.
        """
        clients = list(self._webhook_clients())
        services = {f"{each['service']['name']}.{self.namespace}.svc" for each in clients}
        files = self._certificates(ca_name, sorted(services))
        encoded = {name: base64.b64encode(text.encode()).decode() for name, text in files.items()}
        for name, text in files.items():
            write_private(self.path(directory) / name, text)
        mount = next((each for each in self._container["volumeMounts"] if each["mountPath"] == directory), None)
        if mount and (secret := self._find("Secret", dig(self._volume(mount), "secret", "secretName"))):
            secret["data"] = encoded
        for client in clients:
            service = client.pop("service")
            client["url"] = f"https://127.0.0.1:{self.port(self._target_port(service))}{service.get('path', '')}"
            client["caBundle"] = encoded["ca.crt"]
        self.changes.append("webhooks and conversions are called on loopback, with a certificate made for the run")
        return self.path(directory)

    def serve_apis(self) -> None:
        """Point every APIService at this process."""
        references = [each["spec"]["service"] for each in self.objects if each["kind"] == "APIService"]
        for name in {each["name"] for each in references}:
            # Under a new name, because another configuration applies the shipped Service.
            metadata = {"name": f"{name}-loopback", "namespace": self.namespace}
            spec = {"type": "ExternalName", "externalName": "127.0.0.1"}
            self.objects.append({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
        for reference in references:
            reference |= {"port": self.port(self._target_port(reference)), "name": f"{reference['name']}-loopback"}
        self.changes.append("its APIServices are called on loopback")

    def leave_out(self, kind: str) -> None:
        self.left_out += [each for each in self.objects if each["kind"] == kind]
        self.objects = [each for each in self.objects if each["kind"] != kind]

    def isolate(
        self, *, mount: str = "", network: bool = True, serve: int | None = None, listens: int | None = None
    ) -> None:
        """Run it in a sandbox, where it finds `path(mount)` at `mount`. Raises SetupError if this machine has none.

        A `network` of its own is for a server that can be neither bound to loopback nor turned off. From there it
        reaches only its API server, and `serve` is a port of its own to offer on loopback. If it insists on
        another, `listens` names that one.
        """
        # The control plane's folder holds each of its operators' folders.
        api = ports.reserve(self.folder.parent, "api") if network else None
        mounts = {mount: self.path(mount)} if mount else {}
        self.launcher[:0] = sandbox.launcher(
            self._name, self._artifacts, mounts, reach=api, serve=serve, listens=listens
        )
        if network:
            self.env["PYTHONPATH"] = str(Path(abeyance.__file__).parents[1])
            self.changes.append("it runs in a network namespace of its own, since it listens on every interface")

    def _certificates(self, ca_name: str, dns_names: list[str]) -> dict[str, str]:
        """The same each time, so that replacing the operator does not rewrite its large CRDs."""
        from abeyance.backends import pki  # Deferred: only the process that installs needs it.

        kept = self.folder / "certificates.json"
        if not kept.exists():
            ca = pki.authority(ca_name, use_rsa=True)
            server = pki.issue(ca, "webhooks", dns_names)
            texts = ca.certificate_pem, ca.key_pem, server.certificate_pem, server.key_pem
            write_private(kept, dict(zip(_CERTIFICATE_FILES, texts, strict=True)))
        return dict(json.loads(kept.read_text()))

    def _webhook_clients(self) -> Iterator[Obj]:
        for obj in self.objects:
            for hook in [*obj.get("webhooks", ()), dig(obj, "spec", "conversion", "webhook")]:
                if dig(hook, "clientConfig", "service"):
                    yield hook["clientConfig"]

    def _target_port(self, reference: Obj) -> int:
        offered = dig(self._find("Service", reference["name"]), "spec", "ports", default=())
        port = next((each for each in offered if each["port"] == reference.get("port", 443)), None)
        if not port:
            raise SetupError(f"something calls Service {reference['name']}, which the manifests do not offer")
        target = port.get("targetPort", port["port"])
        named = {each.get("name"): each["containerPort"] for each in self._container.get("ports", ())}
        return int(named.get(target, target))

    def _find(self, kind: str, name: str | None) -> Obj | None:
        return next((each for each in self.objects if (each["kind"], each["metadata"]["name"]) == (kind, name)), None)

    def _volume(self, mount: Obj) -> Obj:
        volumes: list[Obj] = self._spec["volumes"]
        return next(each for each in volumes if each["name"] == mount["name"])

    def _mount(self, mount: Obj) -> None:
        inside, config_map = mount["mountPath"], dig(self._volume(mount), "configMap", "name")
        files = dig(self._find("ConfigMap", config_map), "data", default={})
        if mount.get("subPath") in files:
            write_private(self.path(inside), files[mount["subPath"]])
        else:
            self.path(inside).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                write_private(self.path(f"{inside}/{name}"), text)
        self.args = [self._moved(each, inside) for each in self.args]

    def _moved(self, argument: str, mount_path: str) -> str:
        flag, equals, value = argument.rpartition("=")
        mounted = value == mount_path or value.startswith(f"{mount_path}/")
        return f"{flag}{equals}{self.path(value)}" if mounted else argument

    def _value(self, variable: Obj) -> str:
        if reference := dig(variable, "valueFrom", "configMapKeyRef"):
            return str(dig(self._find("ConfigMap", reference["name"]), "data", reference["key"], default=""))
        fields = {"metadata.namespace": self.namespace, "metadata.name": self._name}
        return str(variable.get("value", fields.get(dig(variable, "valueFrom", "fieldRef", "fieldPath"), "")))
