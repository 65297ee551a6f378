"""etcd, the API server, the controller manager, the scheduler and kwok for one cluster."""

import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from abeyance.backends import ports
from abeyance.backends.local.process import Process
from abeyance.files import write_private
from abeyance.history import Obj
from abeyance.kube import Kube
from abeyance.kube.access import Access
from abeyance.kube.kubeconfig import kubeconfig
from abeyance.paths import CLUSTERS
from abeyance.recorder import SCENARIO_USER
from abeyance.waiting import poll

#: Each has a token of its own, so that the audit log can tell them apart. `user` is people and their programs.
_USERS = (SCENARIO_USER, "user", "kube-controller-manager", "kube-scheduler", "kwok")
_SERVERS = ("etcd", "kube-apiserver", "kube-scheduler", "kwok", "kube-controller-manager")
#: Scenarios side by side make more requests a second than the defaults allow a controller.
_CLIENT_FLAGS = ("--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=2000")
#: Trades memory, of which a test cluster needs little, for the CPU that collecting garbage takes.
GO_ENV = {"GOGC": "300"}
#: With a thread for every core, a server that has little to do spends a tenth of its time looking for work.
_SERVER_ENV = GO_ENV | {"GOMAXPROCS": str((os.cpu_count() or 1) // 2 or 1)}


@dataclass(frozen=True)
class Programs:
    kubernetes: Path
    etcd: Path
    kwok: Path


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.audit_log = folder / "audit.log"

    @property
    def server(self) -> str:
        return self._url("api")

    def kubeconfig(self, user: str) -> Path:
        return self.folder / f"{user}.kubeconfig"

    def credentials(self, token: str) -> Obj:
        return kubeconfig(self.folder.name, self.server, (self.folder / "ca.crt").read_text(), token)

    def connect(self) -> Kube:
        """As scenarios do."""
        token = json.loads(self.kubeconfig(SCENARIO_USER).read_text())["users"][0]["user"]["token"]
        return Kube(Access.by_token(self.server, (self.folder / "ca.crt").read_text(), token))

    def problem(self) -> str | None:
        started = (Process(self.folder / name) for name in _SERVERS if (self.folder / name / "pid.json").exists())
        return next(filter(None, map(Process.obituary, started)), None)

    def start(self, programs: Programs, stages: str) -> None:
        """Start all but the controller manager, and wait for the API server. `stages` configures kwok."""
        self._write_credentials()
        self._start_etcd(programs.etcd)
        self._start_api_server(programs.kubernetes / "kube-apiserver")
        kube = self.connect()
        poll(f"the API server of cluster {self.folder.name}", lambda: kube.text("/readyz"), problem=self.problem)
        kube.transport.close()
        self._launch_client(programs.kubernetes / "kube-scheduler", *_CLIENT_FLAGS)
        config = write_private(self.folder / "stages.yaml", stages)
        self._launch_client(programs.kwok, "--manage-all-nodes", f"--config={config}")

    def start_controller_manager(self, programs: Programs) -> None:
        """Start or restart it. Its garbage collector looks for new kinds at start, and then only every 30 s."""
        self._launch_client(
            programs.kubernetes / "kube-controller-manager",
            *_CLIENT_FLAGS,
            f"--root-ca-file={self.folder / 'ca.crt'}",
            f"--service-account-private-key-file={self.folder / 'service-accounts.key'}",
            f"--flex-volume-plugin-dir={self.folder / 'plugins'}",
            # Fake nodes send no heartbeats: a starved machine would miss some, and pods would turn unready by chance.
            "--node-monitor-grace-period=8760h",
        )

    def _write_credentials(self) -> None:
        from abeyance.backends import pki  # Deferred: only the process that starts the cluster needs it.

        ca = pki.authority(f"abeyance-{self.folder.name}")
        write_private(self.folder / "ca.crt", ca.certificate_pem)
        for name in ("server", "service-accounts", "aggregator"):
            pair = pki.issue(ca, name)
            write_private(self.folder / f"{name}.crt", pair.certificate_pem)
            write_private(self.folder / f"{name}.key", pair.key_pem)
        tokens = {user: secrets.token_urlsafe(32) for user in _USERS}
        rows = [f"{token},{user},{user},system:masters\n" for user, token in tokens.items()]
        write_private(self.folder / "tokens.csv", "".join(rows))
        for user, token in tokens.items():
            write_private(self.kubeconfig(user), self.credentials(token))

    def _start_etcd(self, program: Path) -> None:
        client, peer = self._url("etcd"), self._url("etcd-peer")
        tls = {"cert-file": "server.crt", "key-file": "server.key", "trusted-ca-file": "ca.crt"}
        self._launch(
            program,
            "--data-dir=data",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            # Loopback is open to every local user, so both ports demand a certificate.
            *(f"--{side}{flag}={self.folder / file}" for side in ("", "peer-") for flag, file in tls.items()),
            "--client-cert-auth",
            "--peer-client-cert-auth",
            "--unsafe-no-fsync",
            "--heartbeat-interval=20",
            "--election-timeout=100",
            "--log-level=warn",
        )

    def _start_api_server(self, program: Path) -> None:
        files = {
            "tls-cert-file": "server.crt",
            "tls-private-key-file": "server.key",
            "client-ca-file": "ca.crt",
            "token-auth-file": "tokens.csv",
            "etcd-cafile": "ca.crt",
            "etcd-certfile": "server.crt",
            "etcd-keyfile": "server.key",
            "service-account-key-file": "service-accounts.crt",
            "service-account-signing-key-file": "service-accounts.key",
            "requestheader-client-ca-file": "ca.crt",
            "proxy-client-cert-file": "aggregator.crt",
            "proxy-client-key-file": "aggregator.key",
            "audit-log-path": self.audit_log.name,
        }
        self._launch(
            program,
            *(f"--{flag}={self.folder / file}" for flag, file in files.items()),
            f"--etcd-servers={self._url('etcd')}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={ports.reserve(self.folder, 'api')}",
            "--endpoint-reconciler-type=none",  # An Endpoints object may not hold a loopback address.
            "--authorization-mode=RBAC",
            # How the server behind an APIService learns who is asking.
            "--requestheader-allowed-names=aggregator",
            "--requestheader-username-headers=X-Remote-User",
            "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            "--enable-admission-plugins=PodNodeSelector",  # Keeps a namespace's pods on its scenario's nodes.
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--audit-policy-file={CLUSTERS / 'audit-policy.yaml'}",
            "--audit-log-maxsize=200",
            "--audit-log-maxbackup=1",
            "--profiling=false",
            # It has no other tenants to be fair to, and a 429 would only make a scenario wait.
            "--enable-priority-and-fairness=false",
            "--max-requests-inflight=0",
            "--max-mutating-requests-inflight=0",
        )

    def _launch_client(self, program: Path, *flags: str) -> None:
        self._launch(program, f"--kubeconfig={self.kubeconfig(program.name)}", *flags)

    def _launch(self, program: Path, *flags: str) -> None:
        Process(self.folder / program.name).launch([program, *flags], _SERVER_ENV)

    def _url(self, purpose: str) -> str:
        return f"https://127.0.0.1:{ports.reserve(self.folder, purpose)}"
