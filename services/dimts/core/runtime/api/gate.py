"""Sheds load: work that would wait too long for its turn is refused at once."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from dimts.core.runtime.api.refusals import overloaded

T = TypeVar("T")

_ALWAYS_ROOM_FOR = 4  # waiting, for each slot; so one slow job does not turn its few neighbours away


class Gate:
    def __init__(self, slots: int, patience_seconds: float) -> None:
        self._slots = slots
        self._patience_seconds = patience_seconds
        self._free = asyncio.Semaphore(slots)
        self._threads = ThreadPoolExecutor(slots, "request")  # its own, so that requests never starve the workers
        self._waiting = 0
        self._usual_seconds = patience_seconds / 20

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        ahead = self._waiting / self._slots
        if ahead >= _ALWAYS_ROOM_FOR and ahead * self._usual_seconds > self._patience_seconds:
            raise overloaded()
        self._waiting += 1
        try:
            await self._free.acquire()
        finally:
            self._waiting -= 1
        start = time.monotonic()
        try:
            yield
        finally:
            self._free.release()
            took = min(time.monotonic() - start, self._patience_seconds)
            self._usual_seconds += (took - self._usual_seconds) / 8

    async def run(self, work: Callable[[], T]) -> T:
        """Do blocking work on a thread. If the caller gives up before its turn, the work is never started."""
        async with self.turn():
            return await asyncio.wrap_future(self._threads.submit(_contained, work))

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)


def _contained(work: Callable[[], T]) -> T:
    try:
        return work()
    except Exception:
        raise
    except BaseException as panic:  # a Rust library's panic is no Exception
        raise RuntimeError("a library panicked") from panic
