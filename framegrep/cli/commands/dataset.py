"""`framegrep dataset`: write the archive's confident lines as training data."""

from pathlib import Path
from typing import Annotated

import typer

from framegrep.cli.counting import counting
from framegrep.cli.options import DEFAULT_STORE, Store
from pipeline.errors import UnreadableError
from pipeline.printable import printable


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    store: Store = DEFAULT_STORE,
    confidence: Annotated[float, typer.Option(help="Take lines at least this sure.")] = 0.9,
    augment: Annotated[
        int, typer.Option(metavar="N", help="Add N turned, sheared, blurred and noisy copies.")
    ] = 0,
    models: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The models that the archive was read with, if not the default ones.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
) -> None:
    """Write confident lines as training data, in PaddleOCR's and COCO's formats."""
    from framegrep.archive import Archive
    from framegrep.datasets import write_dataset

    with counting("Labelling videos") as progress:
        report = write_dataset(
            Archive(store),
            folder,
            confidence=confidence,
            augment=augment,
            models=models,
            progress=progress,
        )
    for problem in report.problems:
        typer.echo(f"framegrep: {printable(problem)}", err=True)
    typer.echo(
        f"Wrote {printable(folder)}: images {report.images:,}, crops {report.crops:,}, lines "
        f"{report.lines:,}, words {report.words:,}, characters {report.characters:,}; "
        f"lines marked to be ignored {report.ignored:,}.",
        err=True,
    )
    if report.problems:
        raise typer.Exit(UnreadableError.exit_code)
