"""What the turns at all hosts share."""

import time

from aiohttp.abc import AbstractResolver

from dimts.core.domain.source import Source
from dimts.core.domain.store import Store
from dimts.crawler.intake import Gate
from dimts.crawler.limits import Limits
from dimts.crawler.web.client import Client
from dimts.crawler.web.ledger import Ledger
from dimts.crawler.web.reader import Reader

_TRUST_SECONDS = 5


class Web:
    """Make it inside the running loop."""

    def __init__(self, store: Store, limits: Limits, gate: Gate, resolver: AbstractResolver | None) -> None:
        self.store = store
        self.limits = limits
        self.gate = gate
        self.client = Client(limits, resolver)
        self.reader = Reader(limits)
        self.ledger = Ledger(store)
        self._trusted: dict[str, Source] = {}
        self._trusted_at = 0.0

    def refresh_guard(self, in_use: list[Source]) -> None:
        is_known = all(one.id in self._trusted and self._trusted[one.id].options == one.options for one in in_use)
        if not is_known or time.monotonic() > self._trusted_at + _TRUST_SECONDS:
            sources = {source.id: source for source in self.store.every(Source, {})}
            self.client.guard.trust(sources.values())
            self._trusted, self._trusted_at = sources, time.monotonic()

    async def close(self) -> None:
        await self.client.close()
        await self.reader.close()
        await self.ledger.count_links()
        self.ledger.close()
