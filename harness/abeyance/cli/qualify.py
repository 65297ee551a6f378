"""`abeyance qualify`."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.cli.options import with_settings
from abeyance.settings import Settings


@with_settings(without=("profile", "out", "strict", "upgrade_from"))
def qualify(
    settings: Settings,
    matrix: Annotated[Path, typer.Argument(metavar="MATRIX", help="A YAML file: what to run on what.")],
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="PATH", help="Where the results go. Default: reports/runs/qualify-NAME."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option("-n", min=0, metavar="N", help="How many scenarios at once, as for `run`.")
    ] = None,
) -> None:
    """Run profiles over versions and backends, and print one table.

    After an interruption, the same command goes on where it stopped.
    """
    from abeyance.cli.matrix import read_cells
    from abeyance.cli.qualification import run_qualification

    cells = read_cells(matrix, settings.model_copy(update={"upgrade_from": {}}))
    out = folder or Path("reports/runs") / f"qualify-{matrix.stem}"
    raise typer.Exit(run_qualification(cells, out, [] if workers is None else [f"-n{workers}"]))
