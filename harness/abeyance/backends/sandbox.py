"""Running a program under bubblewrap, for one that insists on a fixed path or on listening on every interface."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from abeyance.artifacts import Artifacts, commands
from abeyance.errors import SetupError

_RELAY = (sys.executable, "-m", "abeyance.network.sandbox")
_REMEDY = (
    "use --backend kind, or allow unprivileged user namespaces "
    "(on Ubuntu 24.04: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
)


def launcher(
    name: str,
    artifacts: Artifacts,
    mounts: Mapping[str, Path],
    *,
    reach: int | None = None,
    serve: int | None = None,
    listens: int | None = None,
) -> list[str]:
    """The words to put before the command of `name`. Raises SetupError if this machine can make no sandbox.

    `mounts` gives what it finds at each path; all else in that path's top folder is hidden, except in /tmp. With
    `reach` it has a network of its own, in which it reaches that port of this machine's and offers its port `serve`.
    If it `listens` on another, that one is offered as `serve`.
    """
    why = f"{name} needs {' and '.join([*mounts, *['a network of its own'] * bool(reach)])}, so it runs in a sandbox"
    if sys.platform != "linux":
        raise SetupError(f"{why}, which only Linux has; use --backend kind")
    # The system's own comes first: a distribution that restricts namespaces may exempt it.
    words = [shutil.which("bwrap") or artifacts.conda("bubblewrap") / "bwrap"]
    # Only root may add to the real root folder, so the sandbox has a new one with the same entries.
    targets = {Path(inside).resolve(): source for inside, source in mounts.items()}
    hidden = {Path(*each.parts[:2]) for each in targets} - {Path("/tmp")}
    for entry in sorted(set(Path("/").iterdir()) - hidden):
        words += ["--symlink", entry.readlink(), entry] if entry.is_symlink() else ["--dev-bind-try", entry, entry]
    for target, source in targets.items():
        words += ["--bind", source, target]
    if reach:
        words += ["--unshare-user-try", "--unshare-net"]
    try:
        commands.run("make one", [*words, "true"])
    except SetupError as error:
        raise SetupError(f"{why}, and {error}\n  {_REMEDY}") from None
    if reach:
        outside, inside = [f"reach.sock={reach}"], [f"{reach}=reach.sock"]
        if serve:
            outside, inside = [*outside, f"{serve}=serve.sock"], [*inside, f"serve.sock={listens or serve}"]
        words = [*_RELAY, *outside, "--", *words, *_RELAY, *inside, "--"]
    return list(map(str, words))
