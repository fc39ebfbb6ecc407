"""A scripted handler, and workers that run it."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.runtime.worker import Worker, WorkerOptions

QUICK = WorkerOptions(max_attempts=3, first_retry_seconds=0.001, outage_seconds=0.001, poll_seconds=0.005)


class Scripted:
    """Raises each of `errors` in turn, then succeeds. All jobs, or those whose ids are `held`, wait for `release`."""

    kind, stage = Recording, Stage.DETECT

    def __init__(self, *errors, held=False, concurrency=2):
        self.errors, self.held, self.concurrency = list(errors), held, concurrency
        self.calls, self.ends, self.release = [], [], asyncio.Event()

    async def handle(self, record, progress):
        self.calls.append(record.id)
        if self.errors:
            raise self.errors.pop(0)
        progress(0.5)
        if self.held is True or record.id in (self.held or ()):
            await self.release.wait()
        return lambda now: replace(now, speech_ms=now.speech_ms + 1).queued(Stage.DONE)

    async def close(self):
        pass


@asynccontextmanager
async def working(store, handler, options=QUICK):
    task = asyncio.create_task(Worker(store, handler, options, handler.ends.append).run())
    try:
        yield task
    finally:
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


async def soon(look, pause=0.005):
    """The first true value that `look` gives."""
    async with asyncio.timeout(120):
        while not (value := await asyncio.to_thread(look)):  # noqa: ASYNC110
            await asyncio.sleep(pause)
    return value


async def until(store, condition, record_id="a"):
    return await soon(lambda: condition(record := store.find(Recording, record_id)) and record)


def submit(store, *ids, **facts):
    for one in ids:
        store.submit(Recording(id=one, **facts).queued(Stage.DETECT))


def is_done(record):
    return record.stage == Stage.DONE
