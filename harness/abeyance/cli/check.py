"""`abeyance check`."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.cli.extension import ExtensionOption, use_extension
from abeyance.settings import Settings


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

    settings = Settings.load({"extension": extension, "strict": strict})
    use_extension(settings)
    raise typer.Exit(check_places(places, strict=settings.strict))
