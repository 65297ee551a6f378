"""Running the operator as a process: its program, out of an image if need be, and the file that it expects of a pod."""

from pathlib import Path

from abeyance.artifacts import Artifacts, Fetched
from abeyance.artifacts.images import contents
from abeyance.backends.host_pod import HostPod
from abeyance.errors import SetupError
from abeyance.files import write_private
from abeyance.systems.trustyai.install.build import HOW_TO_SUPPLY

_NAMESPACE_VARIABLE = "APPLICATIONS_NAMESPACE"
#: Releases read their namespace from here, and from nowhere else.
_NAMESPACE_FILE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"


def program_of(image: str, path: str, artifacts: Artifacts, *, fixed: bool) -> Fetched:
    try:
        return contents.program_of(image, path, artifacts, fixed=fixed)
    except SetupError as error:
        raise SetupError(f"{error}\n  {HOW_TO_SUPPLY}") from None


def fit(pod: HostPod, program: Path) -> None:
    pod.set_flag("--metrics-bind-address", f"127.0.0.1:{pod.port(8080)}")
    pod.set_flag("--health-probe-bind-address", f"127.0.0.1:{pod.port(8081)}")
    pod.set_flag("--leader-elect", "false")
    pod.changes.append("leader election is off, so that a restart does not wait out the lease")
    if _NAMESPACE_VARIABLE.encode() in program.read_bytes():
        pod.env[_NAMESPACE_VARIABLE] = pod.namespace
        pod.changes.append(f"{_NAMESPACE_VARIABLE} gives it its namespace")
    else:
        write_private(pod.path(_NAMESPACE_FILE), pod.namespace)
        pod.isolate(mount=_NAMESPACE_FILE, network=False)
        pod.changes.append("a private mount namespace gives it the file that names its namespace")
