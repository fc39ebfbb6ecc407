"""Runs the crawler."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp.abc import AbstractResolver

from dimts.core.domain.store import Store
from dimts.core.runtime.monitoring.jobs import metered_worker
from dimts.crawler.handler import Crawler
from dimts.crawler.limits import Limits


@asynccontextmanager
async def crawling(
    store: Store, limits: Limits | None = None, resolver: AbstractResolver | None = None
) -> AsyncIterator[Crawler]:
    """For the length of the block. A fault in the worker ends the block."""
    crawler = Crawler(store, limits, resolver)
    try:
        async with asyncio.TaskGroup() as group:
            worker = group.create_task(metered_worker(store, crawler).run())
            await asyncio.sleep(0)  # once started, it closes the crawler whatever happens
            yield crawler
            worker.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
