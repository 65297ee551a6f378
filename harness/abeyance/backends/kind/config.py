"""What kind is told about one cluster."""

import json
import secrets
from pathlib import Path

from abeyance.artifacts.images.reference import endpoint, parse_reference
from abeyance.backends.topology import ClusterPlan
from abeyance.files import write_private
from abeyance.history import Obj
from abeyance.paths import CLUSTERS
from abeyance.recorder import SCENARIO_USER

#: A folder of the cluster's that its API server sees too.
SHARED = "shared"
#: `user` is people and their programs.
_USERS = (SCENARIO_USER, "user")
#: The most that a built-in scenario describes for itself. Topologies of several clusters pay for no spare nodes.
_STANDALONE_NODES = 4
#: containerd before 1.7 does not know `_default`.
_REGISTRIES = ("_default", "docker.io", "gcr.io", "ghcr.io", "quay.io", "registry.k8s.io")


def size(plan: ClusterPlan) -> int:
    """How many nodes the cluster has, counting the control plane, which runs pods too."""
    return max(sum(group.count for group in plan.nodes), _STANDALONE_NODES if plan.role == "standalone" else 1)


def write(folder: Path, plan: ClusterPlan, mirror: str | None) -> dict[str, str]:
    """Write kind.yaml and all that it mounts. Returns each user's token."""
    shared, tokens = folder / SHARED, {user: secrets.token_urlsafe(32) for user in _USERS}
    write_private(
        shared / "tokens.csv", "".join(f"{token},{user},{user},system:masters\n" for user, token in tokens.items())
    )
    write_private(shared / "audit-policy.yaml", (CLUSTERS / "audit-policy.yaml").read_text())
    write_private(shared / "audit.log", "")  # Made by the API server, it would be root's alone.
    mounts = []
    if mirror:
        for registry in _REGISTRIES:
            write_private(folder / "mirrors" / registry / "hosts.toml", _hosts(mirror))
        mounts.append(_mount(folder / "mirrors", "/etc/containerd/certs.d"))
    control_plane = {"role": "control-plane", "extraMounts": [*mounts, _mount(shared, "/abeyance")]}
    config = {
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "kind": "Cluster",
        "networking": {"apiServerAddress": "127.0.0.1"},
        "nodes": [control_plane] + [{"role": "worker", "extraMounts": mounts}] * (size(plan) - 1),
        "kubeadmConfigPatches": [(CLUSTERS / "kind" / name).read_text() for name in ("kubeadm.yaml", "kubelet.yaml")],
    }
    write_private(folder / "kind.yaml", config)
    return tokens


def _mount(outside: Path, inside: str) -> Obj:
    return {"hostPath": str(outside), "containerPath": inside, "selinuxRelabel": True}


def _hosts(mirror: str) -> str:
    """`server` keeps containerd from falling back to the image's own registry."""
    place = endpoint(parse_reference("example.invalid/image"), mirror)
    url = json.dumps(f"{place.scheme}://{place.host}/v2/{place.repository.removesuffix('image')}".rstrip("/"))
    options = 'capabilities = ["pull", "resolve"]\noverride_path = true\n'
    return f"server = {url}\n{options}\n[host.{url}]\n{options}"
