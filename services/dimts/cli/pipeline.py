"""Embedded mode: the detector, the recogniser and the indexer as workers in this process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from dimts.asr.handler import Transcriber, chosen_model
from dimts.core.backends.tantivy_index import TantivyIndex
from dimts.core.domain.recording import Recording
from dimts.core.domain.store import Store
from dimts.core.runtime.cores import available_cores
from dimts.core.runtime.worker import Handler, Worker
from dimts.core.speech.models import BUNDLED, located
from dimts.detector.handler import Detector
from dimts.indexer.handler import Indexer


@asynccontextmanager
async def processing(
    store: Store, data: Path, model: str | None = None, threads: int | None = None
) -> AsyncIterator[Transcriber]:
    """Whatever is queued in the collection is worked on while the block runs."""
    threads = threads or available_cores()
    transcriber = Transcriber(store, threads)
    if model or chosen_model(store) != BUNDLED:  # a model that cannot load stops the command, and fails no recording
        await transcriber.use_model(model and located(model))
    handlers: list[Handler[Recording]] = [
        Detector(store, threads),
        transcriber,
        Indexer(store, TantivyIndex(data / "index")),
    ]
    try:
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(Worker(store, handler).run()) for handler in handlers]
            yield transcriber
            for worker in workers:
                worker.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
