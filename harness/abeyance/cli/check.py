"""`abeyance check`."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.cli.extension import ExtensionOption, use_extension
from abeyance.settings import Settings


def check(
    places: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Runs, histories, saved Workflows or folders of them; - reads a pipe."),
    ],
    strict: Annotated[bool, typer.Option("--strict", help="Count a known defect as a failure.")] = False,
    extension: ExtensionOption = None,
) -> None:
    """Judge saved histories again, with no cluster, or tell what became of each task of a saved Workflow."""
    from abeyance.cli.checking import check_places

    settings = Settings.load({"extension": extension, "strict": strict})
    use_extension(settings)
    raise typer.Exit(check_places(places, strict=settings.strict))
