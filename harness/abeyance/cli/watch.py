"""`abeyance watch`."""

import os
import shlex
import shutil
import subprocess
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.clusters import kubeconfigs, own_pool, suite_environment
from abeyance.cli.console import complain, say
from abeyance.cli.options import with_settings
from abeyance.errors import InputError
from abeyance.settings import Settings

if TYPE_CHECKING:
    from abeyance.scenario.session import Session


@with_settings(without=("profile", "seed", "kubeconfig", "context", "allow_install", "allow_nodes", "allow_faults"))
def watch(
    settings: Settings,
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", help="Any program that reads KUBECONFIG.")],
    suite: Annotated[str, typer.Option(help="Whose clusters and components to provide.")] = "kueue",
) -> None:
    """Apply the invariants to what another program does.

    Put `--` before the program. It runs with KUBECONFIG set to our clusters, and all that happens on them is recorded.
    """
    from abeyance.backends import backend
    from abeyance.invariants import Verdict, exit_status
    from abeyance.recorder.scrub import scrub
    from abeyance.reporting import Result, explain, output
    from abeyance.reporting.page import write_page
    from abeyance.reporting.runs import SavedRun
    from abeyance.scenario.session import Session

    environment = suite_environment(suite)
    if backend(settings.backend).borrowed:
        raise InputError("watch records a whole cluster, other people's objects too; use --backend local or kind")
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]}: no such command, or not executable")
    out = output.choose(settings.out)
    output.prepare(out)
    shown = scrub(command)
    again = settings.command("watch", after=(*(("--suite", suite) if suite != "kueue" else ()), "--", *shown))
    complain("preparing the clusters; kept ones are taken once no run is using them")
    with own_pool(settings, out / "logs") as pool, pool.lease(environment, alone=True, markers=False) as stage:
        stage.site.furnish()
        path = out / output.history_path("watch")
        session = Session(stage, f"watch {shlex.join(shown)}", path, again=again, everything=True)
        stage.recorder.find_existing()
        _run(session, command)
        judgement = session.conclude()
    if judgement.verdict is not Verdict.PASSED:
        say(explain(judgement, again))
    exercised = {name: count for name, count in judgement.judged.items() if count}
    say(f"invariants: {len(exercised)} of {len(judgement.judged)} found subjects, {sum(exercised.values())} in all")
    say(f"{judgement.verdict}: {path}")
    header = session.recording.header
    result = Result.of(judgement, header, suite=suite, profile="", history=output.history_path("watch"))
    try:
        write_page([SavedRun(out, [result], again, settings.backend, header.started)], out)
    except InputError as error:  # The verdict stands without it.
        complain(f"no page was written: {error}")
    raise typer.Exit(exit_status([judgement.verdict], strict=settings.strict))


def _run(session: "Session", command: list[str]) -> None:
    from abeyance.scenario.claims import Broken

    try:
        status = subprocess.run(command, env=os.environ | {"KUBECONFIG": kubeconfigs(session.stage.site)}).returncode
    except OSError as error:
        raise InputError(f"{command[0]}: cannot be run: {error.strerror}") from None
    if status:
        ending = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        session.report(Broken("command", "the watched command succeeds", f"{command[0]} {ending}"))
