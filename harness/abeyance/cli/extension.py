"""`--extension`, for the commands that start no cluster."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.settings import Settings

ExtensionOption = Annotated[
    Path | None, typer.Option("--extension", metavar="PATH", help=Settings.model_fields["extension"].description)
]


def use_extension(settings: Settings) -> None:
    """Load the one that the option or abeyance.toml names, if any."""
    if file := settings.extension:
        from abeyance.environments.extension import load_extension

        load_extension(file)
