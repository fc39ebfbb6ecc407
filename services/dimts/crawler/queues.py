"""A host's queues of addresses, as the catalog holds them."""

import time

from dimts.core.domain.address import NEVER, Address, Lane
from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.core.domain.store import Store


def waiting_in(store: Store, source_id: str, lane: Lane, host_id: str, limit: int) -> list[Address]:
    """Those that are due. Of revisits the latest to fall due come first, or old pages would hold up the feeds."""
    where = {"source_id": source_id, "lane": lane, "host": host_id}
    table = store.catalog.table(Address)
    return table.scan(where, order_by="due", up_to=time.time(), descending=lane is Lane.RESTING, limit=limit)


def next_due(store: Store, source_id: str, lane: Lane, host_id: str) -> float:
    where = {"source_id": source_id, "lane": lane, "host": host_id}
    return next((one.due for one in store.catalog.table(Address).scan(where, order_by="due", limit=1)), NEVER)


def finished_turn(host: Host, wakes_seen: int, due: float) -> Host:
    if host.wakes != wakes_seen:
        return host.queued(Stage.CRAWL)
    return host.queued(Stage.CRAWL, not_before=due) if due < NEVER else host.queued(Stage.DONE)
