"""The detector, the recogniser and the indexer as workers in this process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from dimts.core.backends.opened import Backends
from dimts.core.domain.errors import DimtsError, InvalidError
from dimts.core.domain.recording import Recording
from dimts.core.runtime.cores import available_cores
from dimts.core.runtime.monitoring.jobs import metered_worker
from dimts.core.runtime.worker import CLUSTER, Handler

if TYPE_CHECKING:
    from dimts.asr.handler import Transcriber


@asynccontextmanager
async def processing(
    backends: Backends, model: str | None = None, threads: int | None = None
) -> AsyncIterator["Transcriber"]:
    """Whatever is queued in the collection is worked on while the block runs."""
    from dimts.asr.handler import Transcriber, chosen_model
    from dimts.core.speech.models import BUNDLED, located
    from dimts.detector.handler import Detector
    from dimts.indexer.handler import Indexer, renew_if_outdated

    _check_choice(backends, model)
    store, threads = backends.store, threads or available_cores()
    transcriber = Transcriber(store, threads)
    if model or chosen_model(store) != BUNDLED:  # a model that cannot load stops the command, and fails no recording
        await transcriber.use_model(model and located(model))
    await asyncio.to_thread(renew_if_outdated, store, index := backends.open_index())
    listening = asyncio.Event()
    handlers: list[Handler[Recording]] = [
        Detector(store, threads, listening.set),
        transcriber,
        Indexer(store, index),
    ]

    async def load_ahead() -> None:
        """While the detector decodes its first file, another core is idle."""
        await listening.wait()
        with suppress(DimtsError):  # the first job will meet it again, and report it
            await transcriber.use_model(None)

    options = CLUSTER if backends.is_cluster else None
    try:
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(metered_worker(store, handler, options).run()) for handler in handlers]
            workers.append(group.create_task(load_ahead()))
            yield transcriber
            for worker in workers:
                worker.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def processing_unless_elsewhere(
    backends: Backends, model: str | None = None, threads: int | None = None
) -> AbstractAsyncContextManager[object]:
    _check_choice(backends, model)
    return nullcontext() if backends.is_cluster else processing(backends, model, threads)


@asynccontextmanager
async def transcribing(
    backends: Backends, model: str | None = None, threads: int | None = None
) -> AsyncIterator["Transcriber"]:
    """A cluster has workers of its own, so there the transcriber only names the models in use."""
    from dimts.asr.handler import Transcriber

    if not backends.is_cluster:
        async with processing(backends, model, threads) as transcriber:
            yield transcriber
        return
    _check_choice(backends, model)
    transcriber = Transcriber(backends.store, threads or available_cores())
    try:
        yield transcriber
    finally:
        await transcriber.close()


def _check_choice(backends: Backends, model: str | None) -> None:
    """That a model loads here does not show that it loads there, where it would fail the whole backlog."""
    if model and backends.is_cluster:
        raise InvalidError("a cluster's model is chosen where it runs: give --model to `dimts service asr`")
