"""`abeyance check`."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.cli.options import ExtensionOption


def check(
    places: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Runs, histories, what kubectl saved, or folders of them; - reads a pipe."),
    ],
    strict: Annotated[bool, typer.Option("--strict", help="Count a known defect as a failure.")] = False,
    extension: ExtensionOption = None,
) -> None:
    """Judge saved histories again, with no cluster, or explain what `kubectl get -o yaml` saved.

    Of queues, jobs, pods and nodes: why each job is not running. Of a Workflow: what became of each task.
    """
    from abeyance.cli.checking import check_places
    from abeyance.environments.extension import load_settings

    settings = load_settings({"extension": extension, "strict": strict})
    raise typer.Exit(check_places(places, strict=settings.strict))
