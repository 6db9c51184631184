"""`framegrep serve`: the web app and its JSON API."""

import os
import sys
from typing import Annotated, Any

import typer

from framegrep.cli.options import DEFAULT_STORE, Elasticsearch, IndexName, Store


def _sharing(text: str, **details: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Sharing it", **details)


def command(
    store: Store = DEFAULT_STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    cache_size: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The most disk for previews and clips.")
    ] = 1024,
    host: Annotated[
        str,
        _sharing("Where to listen. Any but loopback needs FRAMEGREP_TOKEN.", metavar="ADDRESS"),
    ] = "127.0.0.1",
    allowed_host: Annotated[
        list[str] | None, _sharing("A name by which people reach the server.", metavar="NAME")
    ] = None,
    root_path: Annotated[
        str, _sharing("A reverse proxy's prefix, such as /framegrep.", metavar="PREFIX")
    ] = "",
    elasticsearch: Elasticsearch = None,
    index_name: IndexName = "framegrep",
) -> None:
    """Search and watch the archive in a browser."""
    from framegrep.archive import Archive
    from framegrep.web import Access, serve
    from framegrep.web.access import TOKEN_VARIABLE

    token = os.environ.get(TOKEN_VARIABLE)
    access = Access(host=host, allowed_hosts=allowed_host or (), token=token and token.strip())

    def announce(url: str) -> None:
        print(f"Serving at {url} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        if allowed_host and token is None:
            print(
                f"Anyone whom your proxy lets in can search; see {TOKEN_VARIABLE}", file=sys.stderr
            )

    serve(
        Archive(store, elasticsearch=elasticsearch, index_name=index_name),
        access,
        port=port,
        root_path=root_path,
        cache_megabytes=cache_size,
        on_ready=announce,
    )
