"""Running the operator as a process: its program, out of an image if need be, and the file that it expects of a pod."""

import hashlib
import mmap
import shutil
import sys
import tempfile
from pathlib import Path

from abeyance.backends.host_pod import HostPod
from abeyance.components.trustyai.build import HOW_TO_SUPPLY
from abeyance.errors import SetupError
from abeyance.files import write_private
from abeyance.supply import Supply, cache, commands, images

_NAMESPACE_VARIABLE = "APPLICATIONS_NAMESPACE"
_NAMESPACE_FILE = "secrets/kubernetes.io/serviceaccount/namespace"
_NO_SANDBOX = (
    "this version of trustyai reads its namespace from a fixed path under /var/run, so the local backend runs it in a "
    "private mount namespace"
)
_REMEDY = (
    "use --backend kind, or allow unprivileged user namespaces "
    "(on Ubuntu 24.04: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
)


def program_of(image: str, path: str, supply: Supply, *, fixed: bool) -> Path:
    """The program at `path` in an image or its archive. A name that is not `fixed` is pulled again: tags move."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def pull() -> images.Image:
            if Path(image).is_file():
                return images.read_image(Path(image))
            supply.progress(f"pulling {image}")
            try:
                return images.pull(image, scratch / "image.tar", mirror=supply.settings.mirror)
            except SetupError as error:
                raise SetupError(f"{error}\n  {HOW_TO_SUPPLY}") from None

        pulled = None if fixed else pull()

        def fill(folder: Path) -> None:
            images.unpack(pulled or pull(), scratch / "root")
            shutil.copy(images.locate(scratch / "root", path), folder / "manager")

        key = hashlib.sha256((pulled.digest if pulled else f"{image} {supply.settings.mirror}").encode()).hexdigest()[
            :16
        ]
        return cache.entry(f"tools/trustyai-{key}", fill, supply.progress) / "manager"


def fit(pod: HostPod, program: Path, supply: Supply) -> None:
    pod.set_flag("--metrics-bind-address", f"127.0.0.1:{pod.port(8080)}")
    pod.set_flag("--health-probe-bind-address", f"127.0.0.1:{pod.port(8081)}")
    pod.set_flag("--leader-elect", "false")
    pod.changes.append("leader election is off, so that a restart does not wait out the lease")
    if _mentions(program, _NAMESPACE_VARIABLE):
        pod.env[_NAMESPACE_VARIABLE] = pod.namespace
        pod.changes.append(f"{_NAMESPACE_VARIABLE} gives it its namespace")
    else:
        pod.launcher = sandbox(write_private(pod.folder / "namespace", pod.namespace), supply)
        pod.changes.append("a private mount namespace gives it the file that names its namespace")


def sandbox(namespace_file: Path, supply: Supply) -> list[str]:
    """The command that runs a program with `namespace_file` where a pod has it. Raises SetupError if none can."""
    if sys.platform != "linux":
        raise SetupError(f"{_NO_SANDBOX}, which only Linux has; use --backend kind")
    # The system's own comes first: a distribution that restricts namespaces may exempt it.
    bwrap = shutil.which("bwrap") or supply.conda("bubblewrap") / "bwrap"
    run = Path("/var/run").resolve()
    words = [bwrap, "--dev-bind", "/", "/", "--tmpfs", run, "--ro-bind", namespace_file, run / _NAMESPACE_FILE]
    try:
        commands.run("make one", [*map(str, words), "true"])
    except SetupError as error:
        raise SetupError(f"{_NO_SANDBOX}, and {error}\n  {_REMEDY}") from None
    return list(map(str, words))


def _mentions(program: Path, text: str) -> bool:
    if not program.stat().st_size:
        return False
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text.encode()) >= 0
