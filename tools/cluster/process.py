"""A program that can be started, killed and started again, with its output in a file."""

import os
import random
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_given: set[int] = set()
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    """Below those that the system gives to outgoing connections, so that it stays free while its server is down."""
    while True:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _given:
                _given.add(port)
                return port


def fetch(url: str, data: bytes | None = None, method: str | None = None) -> bytes:
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
    with _direct.open(request, timeout=30) as reply:
        return reply.read()


class Process:
    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        probe: Callable[[], object],
        *,
        variables: Mapping[str, str] | None = None,
        **options: object,
    ) -> None:
        """`probe` raises `OSError` until the program is ready. `options` are Popen's."""
        self.log = log
        self._command = command
        self._probe = probe
        self._options = {"env": {**os.environ, **(variables or {})}, **options}
        self._running: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        return self._running.pid

    @property
    def alive(self) -> bool:
        return bool(self._running) and self._running.poll() is None

    def launch(self) -> None:
        """In a process group of its own, so that Ctrl-C reaches only us, and we stop things in order."""
        with self.log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._running = subprocess.Popen(self._command, process_group=0, **streams, **self._options)

    def wait_until_ready(self, seconds: float = 600) -> None:
        deadline = time.monotonic() + seconds
        while self.alive and time.monotonic() < deadline:
            with suppress(OSError):
                self._probe()
                return
            time.sleep(0.3)
        raise RuntimeError(f"{self.log.stem} did not start. {self.log} ends:\n{self.output()[-3000:]}")

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def send(self, number: int) -> None:
        if self._running:
            self._running.send_signal(number)

    def stop(self, number: int = signal.SIGTERM, seconds: float = 60) -> int | None:
        """Returns the exit status."""
        self.send(number)
        if not self._running:
            return None
        with suppress(subprocess.TimeoutExpired):
            self._running.wait(seconds)
        self._running.kill()
        return self._running.wait()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def output(self) -> str:
        return self.log.read_text(errors="replace")
