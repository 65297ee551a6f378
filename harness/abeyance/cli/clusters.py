"""`abeyance up` and `abeyance down`."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.options import with_settings
from abeyance.errors import Inconclusive
from abeyance.settings import Settings

if TYPE_CHECKING:
    from abeyance.environments import Pool


@with_settings(without=("profile", "out", "strict", "seed"))
def up(
    settings: Settings,
    suites: Annotated[
        list[str] | None, typer.Argument(metavar="SUITE", help="Whose clusters. Default: {suite}.")
    ] = None,
) -> None:
    """Start clusters that later runs use, and print their kubeconfig."""
    from abeyance.environments.system import suite_environment

    environments = [suite_environment(name, settings.job_kinds) for name in suites or [""]]
    with own_pool(settings, None) as pool:
        for environment in environments:
            backend = pool.keep(environment)
            backend.add_nodes()
            say(f"export KUBECONFIG={shlex.quote(backend.kubeconfigs())}")
    complain("later runs use these clusters; `abeyance down` removes them")


def down() -> None:
    """Remove the clusters that `up`, `run --keep-failed` or a killed run left."""
    from abeyance.environments.pool import kept_folder, remove_kept
    from abeyance.environments.run import remove_abandoned, remove_kept_failures
    from abeyance.environments.state import backends_under

    remove_abandoned()
    for folder in (failures := remove_kept_failures()):
        say(f"removed the failure that {folder.name} kept")
    kept = backends_under(kept_folder())
    for folder in kept:
        complain(f"removing {folder.name}, once no run is using it")
        remove_kept(folder, complain)
        say(f"removed {folder.name}")
    if not (kept or failures):
        say("no clusters were up")


@contextmanager
def own_pool(settings: Settings, logs: Path | None) -> Iterator["Pool"]:
    """A run outside pytest."""
    from abeyance.environments import Pool, RunFolder

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run = RunFolder.begin()
    pool = Pool(run.folder, settings, complain, logs)
    try:
        yield pool
    except KeyboardInterrupt:
        raise Inconclusive("interrupted") from None
    finally:
        try:
            pool.close()
        finally:
            run.end()
