"""Kueue's visibility server: running it as a process, and knowing that the API server has taken it up."""

import shutil
import sys
import time
from pathlib import Path

from abeyance.backends.host_pod import HostPod
from abeyance.errors import SetupError
from abeyance.history import Obj, is_true
from abeyance.kube import Kube, Ref
from abeyance.supply import Supply, commands

GATE = "VisibilityOnDemand"
GROUP = "visibility.kueue.x-k8s.io"

_PORT = 8082
_CERTIFICATES = Path("/visibility")
_WHY = f"Kueue's visibility server must write to {_CERTIFICATES}, so it runs in a private mount namespace"
_REMEDY = (
    "use --backend kind, or allow unprivileged user namespaces "
    "(on Ubuntu 24.04: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
)


def serve(pod: HostPod, supply: Supply) -> Obj:
    """Fit the process to serving the API on loopback. Returns the settings that Kueue needs for it."""
    folder = pod.path(str(_CERTIFICATES))
    folder.mkdir(parents=True, exist_ok=True)
    pod.launcher = _sandbox(folder, supply)
    pod.set_flag("--kubeconfig", pod.kubeconfig)  # The visibility server does not read KUBECONFIG.
    pod.serve_apis()
    pod.changes.append(f"a private mount namespace gives it {_CERTIFICATES}")
    return {"visibilityServer": {"bindAddress": "127.0.0.1", "bindPort": pod.port(_PORT)}}


def available(kube: Kube) -> bool:
    services = kube.list(Ref("apiregistration.k8s.io/v1", "APIService"))[0]
    waiting = [each for each in services if each["spec"].get("group") == GROUP and not is_true(each, "Available")]
    for each in waiting:  # The API server tries again after a change, and otherwise backs off for up to 30 s.
        kube.patch(Ref.of(each), {"metadata": {"annotations": {"abeyance.dev/nudge": str(int(time.time()))}}})
    return not waiting and bool(kube.request("GET", f"/apis/{GROUP}/v1beta2"))


def _sandbox(folder: Path, supply: Supply) -> list[str]:
    """Only root may add to the real root folder, so the sandbox has a new one with the same entries."""
    if sys.platform != "linux":
        raise SetupError(f"{_WHY}, which only Linux has; use --backend kind")
    # The system's own comes first: a distribution that restricts namespaces may exempt it.
    words = [shutil.which("bwrap") or supply.conda("bubblewrap") / "bwrap", "--bind", folder, _CERTIFICATES]
    for entry in sorted(set(Path("/").iterdir()) - {_CERTIFICATES}):
        words += ["--symlink", entry.readlink(), entry] if entry.is_symlink() else ["--dev-bind-try", entry, entry]
    try:
        commands.run("make one", [*words, "true"])
    except SetupError as error:
        raise SetupError(f"{_WHY}, and {error}\n  {_REMEDY}") from None
    return list(map(str, words))
