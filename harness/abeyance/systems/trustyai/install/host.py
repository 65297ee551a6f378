"""Running the operator as a process: its program, out of an image if need be, and the file that it expects of a pod."""

import hashlib
from pathlib import Path

from abeyance.artifacts import Artifacts, cache
from abeyance.artifacts.images.archive import read_image
from abeyance.artifacts.images.pull import pull, resolve
from abeyance.artifacts.images.unpack import extract
from abeyance.backends.host_pod import HostPod
from abeyance.errors import SetupError
from abeyance.files import write_private
from abeyance.systems.trustyai.install.build import HOW_TO_SUPPLY

_NAMESPACE_VARIABLE = "APPLICATIONS_NAMESPACE"
#: Releases read their namespace from here, and from nowhere else.
_NAMESPACE_FILE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"


def program_of(image: str, path: str, artifacts: Artifacts, *, fixed: bool) -> Path:
    """The program at `path` in an image or its archive. A name that is not `fixed` is looked up again: tags move."""
    saved = read_image(Path(image)) if Path(image).is_file() else None

    def fill(folder: Path) -> None:
        if not saved:
            artifacts.progress(f"pulling {image}")
        whole = saved or pull(image, folder / "image.tar", artifacts)
        extract(whole, path, folder / "manager", artifacts)
        (folder / "image.tar").unlink(missing_ok=True)

    try:
        if not (saved or fixed):
            image = f"{image}@{resolve(image, artifacts)}"
        key = hashlib.sha256((saved.digest if saved else f"{image} {artifacts.settings.mirror}").encode()).hexdigest()
        return cache.entry(f"tools/trustyai-{key[:16]}", fill, artifacts.progress) / "manager"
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
