"""Serves an ASGI application inside the running event loop. Signals are left to whoever owns that loop."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import uvicorn
from starlette.types import ASGIApp

from dimts.core.runtime.api.listening import GRACE_SECONDS
from dimts.core.runtime.api.tls import Tls

_MAX_HEAD_BYTES = 128 * 1024


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()


@asynccontextmanager
async def serving_http(
    app: ASGIApp, listener: socket.socket, tls: Tls | None, *, access_log: bool
) -> AsyncIterator[None]:
    """On leaving, requests in hand get a few seconds to finish."""
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # it warns of every malformed request
    logging.getLogger("uvicorn.access").setLevel(logging.INFO if access_log else logging.WARNING)
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        http="h11",  # httptools is quicker, but would hold a header of any length in memory
        h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
        log_config=None,
        access_log=access_log,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running
