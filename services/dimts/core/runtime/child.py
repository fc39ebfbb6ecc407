"""Runs decoding and recognition in a process of their own, so that a crash or a hang costs one job."""

import asyncio
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, ParamSpec, TypeVar

from dimts.core.domain.errors import DimtsError, TransientError
from dimts.core.runtime.monitoring import logs
from dimts.core.runtime.worker import Progress, current_job

P = ParamSpec("P")
T = TypeVar("T")


class Child:
    """Starts at the first call and stays, so what a function caches (a model) is loaded once."""

    def __init__(self, silence_seconds: float = 300) -> None:
        """A call that reports no progress for `silence_seconds` is taken to hang."""
        self._silence_seconds = silence_seconds
        self._turn = asyncio.Lock()
        self._listener = ThreadPoolExecutor(1)  # its own, so that long calls never use up the loop's threads
        self._running: tuple[BaseProcess, Connection] | None = None

    async def call(
        self, function: Callable[Concatenate[Progress, P], T], progress: Progress, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a module-level function. It gets a progress callback first; `progress` is called on another thread."""
        async with self._turn:
            if not (self._running and self._running[0].is_alive()):
                self._running = _start()
            call = (current_job.get(), function, args, kwargs)
            exchange = asyncio.wrap_future(self._listener.submit(self._exchange, *self._running, call, progress))
            try:
                kind, value = await exchange
            except BaseException:
                self.close()
                raise
        if kind == "error":
            raise value
        result: T = value
        return result

    def close(self) -> None:
        if self._running:
            self._running[0].kill()
            self._running[0].join()
            self._running = None

    def _exchange(self, process: BaseProcess, pipe: Connection, call: object, progress: Progress) -> tuple[str, Any]:
        try:
            pipe.send(call)
            while pipe.poll(self._silence_seconds):
                kind, value = pipe.recv()
                if kind != "progress":
                    return kind, value
                progress(value)
        except (EOFError, OSError) as error:
            process.join(5)
            raise TransientError(f"the process that worked on it died (exit status {process.exitcode})") from error
        raise TransientError(f"the work made no progress for {self._silence_seconds:g} seconds")


def _start() -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def follow_parent() -> None:
    """Make this child process end when its parent does, and not before."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    logs.inherit()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _serve(pipe: Connection) -> None:
    follow_parent()
    sending = threading.Lock()

    def send(kind: str, value: object) -> None:
        with sending:
            pipe.send((kind, value))

    try:
        while True:
            job, function, args, kwargs = pipe.recv()
            current_job.set(job)
            try:
                send("result", function(lambda share: send("progress", share), *args, **kwargs))
            except Exception as error:
                send("error", _portable(error))
    except (EOFError, OSError):
        return


def _portable(error: Exception) -> Exception:
    """Libraries' own errors do not always survive pickling."""
    if isinstance(error, DimtsError):
        return error
    plain = OSError(error.errno, error.strerror) if isinstance(error, OSError) else RuntimeError(repr(error))
    plain.add_note("".join(traceback.format_exception(error)))
    return plain


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
