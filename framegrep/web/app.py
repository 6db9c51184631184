"""The application, put together, and the server that runs it."""

import re
import socket
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import anyio
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from framegrep.archive import Archive
from framegrep.video.transcoding import CLIP, PREVIEW
from framegrep.web import api, media, pages
from framegrep.web.access import Access, Gate
from framegrep.web.cache import Cache
from framegrep.web.rendering import problem
from pipeline.errors import FramegrepError, UsageError

CACHE_MEGABYTES = 1024
ENCODERS = {PREVIEW: 2, CLIP: 1}
"""How many may run at once. Each uses several cores, and a long clip must not hold up previews."""
STOPPING_SECONDS = 2
"""A paused player holds its connection open for ever."""
STATIC = {file.name: file for file in Path(__file__).with_name("static").iterdir()}


def create_app(
    archive: Archive,
    access: Access | None = None,
    *,
    root_path: str = "",
    cache_megabytes: int = CACHE_MEGABYTES,
) -> FastAPI:
    """The web app and its API, for any ASGI server. `root_path` is a reverse proxy's prefix."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Private, and gone when the server stops, so no copy of a forgotten video stays behind.
        with tempfile.TemporaryDirectory(prefix="framegrep-", ignore_cleanup_errors=True) as folder:
            app.state.cache = Cache(Path(folder), cache_megabytes * 2**20)
            app.state.encoders = {kind: anyio.CapacityLimiter(n) for kind, n in ENCODERS.items()}
            yield

    app = FastAPI(
        title="framegrep",
        summary="Search the text on screen in a video archive.",
        version=version("framegrep"),
        docs_url=None,  # both viewers load from a CDN
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(
            (FramegrepError, HTTPException, RequestValidationError), _explain
        ),
    )
    app.state.archive = archive
    app.add_middleware(Gate, access=access or Access(), prefix=_prefix(root_path))
    app.add_api_route("/static/{name}", _static, include_in_schema=False)
    for router in (pages.router, api.router, media.router):
        app.include_router(router)
    return app


def serve(
    archive: Archive,
    access: Access | None = None,
    *,
    port: int = 8000,
    root_path: str = "",
    cache_megabytes: int = CACHE_MEGABYTES,
    on_ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Answer until interrupted. Port 0 is any that is free; `on_ready` is told the address."""
    access = access or Access()
    app = create_app(archive, access, root_path=root_path, cache_megabytes=cache_megabytes)
    archive.search(limit=1)  # a missing store is an error now, and the first visitor does not wait
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        listener = socket.create_server((access.host, port), family=family)
    except OSError as error:
        raise FramegrepError(
            f"cannot listen on {access.host}, port {port}: {error.strerror}; try --host or --port"
        ) from error
    # asyncio turns off Nagle's delay only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host = f"[{access.host}]" if family is socket.AF_INET6 else access.host
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=STOPPING_SECONDS,
    )
    with listener:
        on_ready(f"http://{host}:{listener.getsockname()[1]}{_prefix(root_path)}/")
        uvicorn.Server(config).run([listener])


def _prefix(root_path: str) -> str:
    if not re.fullmatch(r"[\w./~-]*", root_path, re.ASCII):
        raise UsageError(f"the root path {root_path!r} is not a path such as /framegrep")
    return f"/{root_path.strip('/')}".rstrip("/")


async def _static(name: str) -> Response:
    if name not in STATIC:
        raise HTTPException(404)
    return FileResponse(STATIC[name], headers={"Cache-Control": "max-age=600"})


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return problem(request, error.status_code, error.detail)
        case RequestValidationError():
            mistakes = (f"{found['loc'][1]}: {found['msg']}" for found in error.errors())
            return problem(request, 422, "; ".join(mistakes))
        case _:
            return problem(request, 400 if isinstance(error, UsageError) else 503, str(error))
