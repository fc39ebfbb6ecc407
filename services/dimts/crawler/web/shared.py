"""What the turns at all hosts share."""

import threading
import time
from contextlib import suppress

from aiohttp.abc import AbstractResolver

from dimts.core.admin.lookup import ban_on
from dimts.core.domain.address import Address
from dimts.core.domain.errors import OutageError
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store
from dimts.crawler.intake import Gate
from dimts.crawler.limits import Limits
from dimts.crawler.web.client import Client
from dimts.crawler.web.ledger import Ledger
from dimts.crawler.web.reader import Reader

_RULES_SECONDS = 5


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
        self._bans: list[Ban] = []
        self._refreshed_at = 0.0
        self._refreshing = threading.Lock()

    def refresh_rules(self, in_use: list[Source]) -> None:
        """The guard and the bans: read for all hosts together, every few seconds or when a source has changed."""
        with self._refreshing:
            is_known = all(one.id in self._trusted and self._trusted[one.id].options == one.options for one in in_use)
            if not is_known or time.monotonic() > self._refreshed_at + _RULES_SECONDS:
                sources = {source.id: source for source in self.store.every(Source, {})}
                self.client.guard.trust(sources.values())
                self._bans = list(self.store.every(Ban, {}))
                self._trusted, self._refreshed_at = sources, time.monotonic()

    def bans_on(self, addresses: list[Address]) -> dict[str, Ban]:
        """By address, for itself or for the page that named it. None that has just been lifted."""
        places = ((one.id, url) for one in addresses if not one.accepted_id for url in (one.url, one.lead.page_url))
        found = {address_id: ban for address_id, url in places if url and (ban := ban_on(url, self._bans))}
        standing = self.store.catalog.table(Ban).get([ban.id for ban in found.values()]) if found else {}
        return {address_id: ban for address_id, ban in found.items() if ban.id in standing}

    async def close(self) -> None:
        await self.client.close()
        await self.reader.close()
        with suppress(OutageError):
            await self.ledger.count_links()
        self.ledger.close()
