"""A host's queues of addresses, as the catalog holds them."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from dimts.core.domain.address import NEVER, Address, Lane
from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.core.domain.store import Store

BATCH = 32


@dataclass(frozen=True, slots=True)
class Queues:
    store: Store
    host_id: str
    source_ids: Collection[str]  # those that are followed just now

    def due(self, lane: Lane) -> list[Address]:
        """Of revisits the latest to fall due come first, or old pages would hold up the feeds."""
        return self._first(lane, BATCH, up_to=time.time(), descending=lane is Lane.RESTING)

    def next_due(self, lane: Lane) -> float:
        return min((address.due for address in self._first(lane, 1)), default=NEVER)

    def _first(self, lane: Lane, limit: int, *, up_to: float | None = None, descending: bool = False) -> list[Address]:
        """One scan, though a podcast host serves hundreds of sources. More only if a paused one is in the way."""
        where, table = {"lane": lane, "host": self.host_id}, self.store.catalog.table(Address)
        scan = partial(table.scan, order_by="due", up_to=up_to, descending=descending, limit=limit)
        found = scan(where)
        if (ours := [address for address in found if address.source_id in self.source_ids]) or len(found) < limit:
            return ours
        return [address for source_id in self.source_ids for address in scan({"source_id": source_id, **where})]


def finished_turn(host: Host, wakes_seen: int, due: float) -> Host:
    if host.wakes != wakes_seen:
        return host.queued(Stage.CRAWL)
    return host.queued(Stage.CRAWL, not_before=due) if due < NEVER else host.queued(Stage.DONE)
