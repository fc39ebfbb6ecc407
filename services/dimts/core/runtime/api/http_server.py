"""Serves an ASGI application inside the running event loop. Signals are left to whoever owns that loop."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from dimts.core.runtime.api.listening import GRACE_SECONDS
from dimts.core.runtime.api.tls import Tls

_MAX_HEAD_BYTES = 128 * 1024
HEAD_SECONDS = 30


class _Protocol(H11Protocol):
    """Cuts off a connection that is slow to ask. uvicorn's own timer stops at a request's first byte."""

    _patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        self._stop_waiting()
        self._patience = self.loop.call_later(HEAD_SECONDS, self._close_unless_answering)

    def _stop_waiting(self) -> None:
        if self._patience:
            self._patience.cancel()

    def _close_unless_answering(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()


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
        http=_Protocol,  # httptools is quicker, but would hold a header of any length in memory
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
