"""`abeyance doctor`."""

import typer

from abeyance.cli.console import say
from abeyance.cli.options import with_settings
from abeyance.settings import Settings


@with_settings(without=("queues", "profile", "out", "strict", "seed"))
def doctor(settings: Settings) -> None:
    """Say what this machine lacks, and how to get it. Changes nothing; ends with 3 if anything is lacking.

    With --kubeconfig: what that cluster lacks for LMEvalJobs to be held and queued.
    """
    from abeyance.backends import backend_named
    from abeyance.environments.system import systems

    if settings.kubeconfig and settings.backend != "existing":
        diagnoses = [line for system in systems() for line in system.diagnose(settings)]
    else:
        diagnoses = backend_named(settings.backend).diagnose(settings)
    for each in diagnoses:
        say(f"{'LACKS' if each.remedy else 'ok':5}  {each.subject}: {each.found}")
        if each.remedy:
            say(f"       fix: {each.remedy}")
    raise typer.Exit(3 if any(each.remedy for each in diagnoses) else 0)
