"""The crawl stage: a worker leases a host, or a local source, and takes a turn at it."""

import asyncio
import sys
from collections.abc import Callable

from aiohttp.abc import AbstractResolver

from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.core.domain.source import Source
from dimts.core.domain.store import Store
from dimts.core.runtime.worker import Progress
from dimts.crawler.intake import Gate
from dimts.crawler.limits import Limits
from dimts.crawler.local.turn import LocalTurn
from dimts.crawler.web.shared import Web
from dimts.crawler.web.turn import Turn

_LOCAL_TURNS = 2  # more would only make a disk's head jump about


class Crawler:
    """Make it inside the running loop."""

    kind = Host
    stage = Stage.CRAWL

    def __init__(self, store: Store, limits: Limits | None = None, resolver: AbstractResolver | None = None) -> None:
        limits = limits or Limits()
        _allow_open_files(8 * limits.connections)
        self.concurrency = limits.connections
        self.gate = Gate(store, limits)
        self._web = Web(store, limits, self.gate, resolver)
        self._local_turns = asyncio.Semaphore(_LOCAL_TURNS)

    async def handle(self, record: Host, progress: Progress) -> Callable[[Host], Host]:
        web = self._web
        if record.source_ids == (record.id,):
            async with self._local_turns:
                if source := await asyncio.to_thread(web.store.find, Source, record.id):
                    return await LocalTurn(web.store, web.limits, self.gate, source).run(record)
                return lambda now: now.queued(Stage.DONE if now.wakes == record.wakes else Stage.CRAWL)
        return await Turn(web, record).run()

    async def count_links(self) -> None:
        """Bring the recordings' popularity up to date now, rather than in a few minutes."""
        await self._web.ledger.count_links()

    async def close(self) -> None:
        await self._web.close()


def _allow_open_files(count: int) -> None:
    """A terminal on macOS starts with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (count if hard == resource.RLIM_INFINITY else min(count, hard), hard)
            )
