"""`framegrep forget`: remove videos from the store and the index, and keep them out."""

from typing import Annotated

import typer

from framegrep.cli.options import DEFAULT_STORE, Elasticsearch, IndexName, Store
from pipeline.printable import printable


def command(
    videos: Annotated[
        list[str], typer.Argument(metavar="VIDEO", help="Paths, folders or ids of videos.")
    ],
    store: Store = DEFAULT_STORE,
    undo: Annotated[
        bool, typer.Option("--undo", help="Let the next run read these videos again.")
    ] = False,
    elasticsearch: Elasticsearch = None,
    index_name: IndexName = "framegrep",
) -> None:
    """Remove videos' rows, pictures and index entries, and keep them out. No video is deleted."""
    from framegrep.archive import Archive

    archive = Archive(store, elasticsearch=elasticsearch, index_name=index_name)
    for video in archive.readmit(videos) if undo else archive.forget(videos):
        for file in video.files:
            print("readmitted" if undo else "forgot", printable(file.location))
