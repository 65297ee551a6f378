"""`abeyance doctor`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import say
from abeyance.cli.options import with_settings
from abeyance.errors import InputError, unknown
from abeyance.settings import MAIN, Settings

if TYPE_CHECKING:
    from abeyance.backends.base import Diagnosis


@with_settings(without=("profile", "out", "strict", "seed", "job_kinds"))
def doctor(
    settings: Settings,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SYSTEM]...", help="With --kubeconfig: what to examine. Default: all that is there."),
    ] = None,
) -> None:
    """Say what this machine lacks, and how to get it. Changes nothing; ends with 3 if anything is lacking.

    With --kubeconfig: why each job of that cluster is not running, as `check` says of a dump, and what the cluster
    lacks for each system that is there to hold and queue its jobs.
    """
    from abeyance.backends import backend_named

    if settings.kubeconfig and settings.backend != "existing":
        raise typer.Exit(_examine(settings, names or []))
    if names:
        raise InputError(f"to examine {names[0]}, give --kubeconfig, without --backend existing")
    raise typer.Exit(_tell(backend_named(settings.backend).diagnose(settings)))


def _examine(settings: Settings, names: Sequence[str]) -> int:
    from abeyance.backends.existing import access
    from abeyance.environments.system import systems
    from abeyance.reporting.answer import worst

    known = {each.name: each for each in systems()}
    for name in set(names) - set(known):
        raise InputError(unknown("system", name, known))
    access.check(settings)
    kube = access.connect(access.choose(settings, MAIN))
    statuses = []
    for system in [known[each] for each in names] or [each for each in known.values() if each.installed(kube)]:
        if diagnoses := system.diagnose(settings):
            statuses.append(_tell(diagnoses))
        if inspection := system.inspect_cluster(kube):
            say("\n".join(inspection.lines))
            statuses.append(inspection.status)
    if not statuses:
        raise InputError(f"doctor has nothing to examine of {', '.join(names)}")
    return worst(statuses)


def _tell(diagnoses: Sequence["Diagnosis"]) -> int:
    for each in diagnoses:
        say(f"{'LACKS' if each.remedy else 'ok':5}  {each.subject}: {each.found}")
        if each.remedy:
            say(f"       fix: {each.remedy}")
    return 3 if any(each.remedy for each in diagnoses) else 0
