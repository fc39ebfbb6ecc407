"""Serves /livez, /readyz and /metrics on a port of their own, from threads, so that a busy process still answers."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http.server import BaseHTTPRequestHandler
from importlib.metadata import version
from socketserver import ThreadingTCPServer

from prometheus_client import REGISTRY, Gauge, disable_created_metrics
from prometheus_client.exposition import choose_encoder

from dimts.core.runtime.api.listening import bound

_STUCK_SECONDS = 120  # an event loop that has not turned for so long never will

_info = Gauge("dimts_info", "Which service this process is.", ["service", "version"])
_ready = Gauge("dimts_ready", "1 while /readyz answers 200.")


class Health:
    def __init__(self) -> None:
        self.started = asyncio.Event()
        self.stopping = asyncio.Event()
        self.turned_at = time.monotonic()

    def why_unready(self) -> str:
        return "stopping" if self.stopping.is_set() else "" if self.started.is_set() else "starting"

    def why_dead(self) -> str:
        return "stuck" if time.monotonic() > self.turned_at + _STUCK_SECONDS else ""


@asynccontextmanager
async def serving_ops(service: str, health: Health, host: str, port: int) -> AsyncIterator[int]:
    """Yields the port."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    _info.labels(service, version("dimts")).set(1)
    _ready.set_function(lambda: not health.why_unready())
    with _Server(health, host, port) as server:
        threading.Thread(target=server.serve_forever, args=(0.2,), name="ops", daemon=True).start()
        turning = asyncio.create_task(_keep_turning(health))
        try:
            yield server.socket.getsockname()[1]
        finally:
            turning.cancel()
            await asyncio.to_thread(server.shutdown)


async def _keep_turning(health: Health) -> None:
    while True:
        health.turned_at = time.monotonic()
        await asyncio.sleep(5)


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, health: Health, host: str, port: int) -> None:
        super().__init__((host, port), _Routes, bind_and_activate=False)
        self.socket.close()
        self.socket = bound(host, port)
        self.health = health


class _Routes(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        health, path = self.server.health, self.path.partition("?")[0]
        if path == "/metrics":
            encode, content_type = choose_encoder(self.headers.get("Accept", ""))
            self._answer(200, encode(REGISTRY), content_type)
        elif path in ("/livez", "/readyz"):
            fault = health.why_dead() if path == "/livez" else health.why_unready()
            self._answer(503 if fault else 200, (fault or "ok").encode())
        else:
            self._answer(404, b"There are /livez, /readyz and /metrics.")

    def handle(self) -> None:
        with suppress(OSError):  # a prober that has given up
            super().handle()

    def log_message(self, *_: object) -> None:
        pass

    def _answer(self, status: int, body: bytes, content_type: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
