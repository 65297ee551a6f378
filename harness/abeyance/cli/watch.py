"""`abeyance watch`."""

import shlex
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance import timeouts
from abeyance.cli.clusters import own_pool
from abeyance.cli.console import complain, say
from abeyance.cli.options import with_settings
from abeyance.errors import Inconclusive, InputError
from abeyance.settings import Settings

if TYPE_CHECKING:
    from abeyance.judge import Judgement
    from abeyance.reporting.answer import Conclusion
    from abeyance.scenario.session import Session

_NAMED_STRAGGLERS = 5


@with_settings(without=("profile", "seed", "kubeconfig", "context", "allow_install", "allow_nodes", "allow_faults"))
def watch(
    settings: Settings,
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", help="Any program that reads KUBECONFIG.")],
    suite: Annotated[str, typer.Option("--suite", metavar="SUITE", help="Whose clusters. Default: {suite}.")] = "",
) -> None:
    """Apply the invariants to what another program does.

    Put `--` before the program. It runs with KUBECONFIG set to our clusters, and all that happens on them is recorded.
    """
    from abeyance.backends import backend_named
    from abeyance.environments.system import default_suites, suite_environment
    from abeyance.reporting import output
    from abeyance.reporting.resemblance import resemblances
    from abeyance.scenario.session import Session

    environment = replace(suite_environment(suite, settings.job_kinds), mirrored=True)
    if backend_named(settings.backend).borrowed:
        raise InputError("watch records a whole cluster, other people's objects too; use --backend local or kind")
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]}: no such command, or not executable")
    out = output.choose(settings.out)
    output.check(out, output.OF_WATCH)
    complain("preparing the clusters; kept ones are taken once no run is using them")
    with ExitStack() as finishing, own_pool(settings, out / "logs") as pool:
        with pool.lease(environment, alone=True, markers=False) as lease:
            lease.backend.add_nodes()
            output.prepare(out)
            finishing.callback(output.seal, out)
            path = out / output.history_path("watch")
            shown = lease.redactor.command(command)
            again = settings.command("watch", after=(*(("--suite", suite) if suite else ()), "--", *shown))
            with lease.backend.mirror(list(lease.packages.values())) as shortfalls:
                session = Session(lease, f"watch {shlex.join(shown)}", path, again=again, everything=True)
                lease.recorder.find_existing()
                ended = _run(session, command)
            for doubt in shortfalls.doubts:
                session.report(Inconclusive(doubt))
            judgement = session.conclude(wait=ended)
            judgement.notices += shortfalls.notices
            judgement.notices += [*resemblances(judgement, session.recording.header), *_stranded(session, judgement)]
        answer = _publish(session, judgement, suite or default_suites()[0], out)
    raise typer.Exit(answer.status)


def _run(session: "Session", command: list[str]) -> bool:
    """Return once nothing that the command started is left to write to the clusters: False if it was interrupted."""
    from abeyance.cli.family import Family
    from abeyance.scenario.findings import Broken

    try:
        family = Family(command, {"KUBECONFIG": session.lease.backend.kubeconfigs()})
    except OSError as error:
        raise InputError(f"{command[0]}: cannot be run: {error.strerror}") from None
    try:
        session.rest.accompany(family.ends_within)
        if status := family.head.wait():
            ending = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            session.report(Broken("command", "the watched command succeeds", f"{command[0]} {ending}"))
        if left := family.outlasting(timeouts.STRAGGLERS):
            names = ", ".join(sorted({str(each.info["name"]) for each in left})[:_NAMED_STRAGGLERS])
            cause = f"{command[0]} left processes behind ({names}), which were ended after {timeouts.STRAGGLERS:g} s"
            session.report(Inconclusive(f"{cause}; have it wait for them, or end them"))
    except KeyboardInterrupt:
        session.report(Inconclusive(f"interrupted before {command[0]} and all that it started had ended"))
        return False
    finally:
        family.end()
    return True


def _stranded(session: "Session", judgement: "Judgement") -> list[str]:
    from abeyance.backends import Need
    from abeyance.reporting.stranded import stranded

    fake = Need.CONTAINERS not in session.lease.backend.offers
    failed = any(each.check == "command" for each in judgement.violations)
    recording, world = session.recording, session.rest.judge.world
    return stranded(recording.header, recording.plain, world, expected_pods_to_end=fake and failed)


def _publish(session: "Session", judgement: "Judgement", suite: str, out: Path) -> "Conclusion":
    from abeyance.judge import Verdict
    from abeyance.reporting import Result, explain, output, printable
    from abeyance.reporting.answer import Ending
    from abeyance.reporting.conformance import FILE, write_conformance
    from abeyance.reporting.page import write_page
    from abeyance.reporting.runs import SavedRun
    from abeyance.reporting.text import coverage

    header, settings = session.recording.header, session.lease.backend.settings
    result = Result.of(judgement, header, suite=suite, profile="", history=output.history_path("watch"))
    answer = Ending([result], header.again, settings.strict).answer()
    if judgement.verdict is not Verdict.PASSED:
        say(explain(judgement, header.again))
    for notice in result.notices:
        say(printable(f"notice: {notice}"))
    say(coverage(result.judged, result.undecided))
    say(f"history: {session.recording.path}")
    # The command may have written a file of either name. That stays, and the answer stands without ours.
    try:
        output.check(out, [FILE])
        write_conformance(out / FILE, [result], totals={}, command=header.again, backend=header.backend, answer=answer)
    except InputError as error:
        complain(f"the answer was not stored: {error}")
    try:
        run = SavedRun(out, [result], header.again, header.backend, header.started, stored=answer)
        say(f"page: {write_page([run], out)}")
    except InputError as error:
        complain(f"no page was written: {error}")
    excused = "known defect " if judgement.verdict is Verdict.KNOWN_DEFECT else ""
    say(f"{answer.word}: {excused}{result.headline or 'no invariant was broken'}")
    return answer
