"""Finds the records that are ready for one worker: those that messages name, and those that are overdue."""

import logging
import time
from collections.abc import Collection
from typing import Generic

from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.ports import R, Where
from dimts.core.domain.record import Stage
from dimts.core.domain.store import Store

log = logging.getLogger(__name__)

_SOON_SECONDS = 60
_SPARE = 32  # records that a sweep reads beyond those it needs, since some may be in hand or put off


def overdue(store: Store, kind: type[R], stage: Stage, limit: int) -> list[R]:
    """The longest waiting, and the urgent ones however many wait before them."""
    table, now = store.catalog.table(kind), time.time()
    where: Where = {"stage": stage, "dead": False}
    found = table.scan(where, order_by="due", up_to=now, limit=limit)
    if len(found) == limit:
        found += table.scan({**where, "urgent": True}, order_by="due", up_to=now, limit=limit)
    return found


class Inbox(Generic[R]):
    """A message is acknowledged once its record no longer waits at this stage, or not soon.

    So the bus's backlog includes the jobs in hand, a killed worker's jobs and those about to be retried.
    """

    def __init__(self, store: Store, kind: type[R], stage: Stage, idle_seconds: float, busy_seconds: float) -> None:
        """The seconds are those between sweeps."""
        self.has_more = False  # the last look cleared messages away, so another is worth making at once
        self._store = store
        self._kind = kind
        self._stage = stage
        self._idle_seconds = idle_seconds
        self._busy_seconds = busy_seconds
        self._watched: dict[str, float] = {}  # ids, and when to look at each again
        self._unclaimed: set[str] = set()  # of those, the ones that may be ready now
        self._bad: list[BadMessage] = []
        self._swept_at = 0.0
        self._sweep_found_work = False

    def ready(self, room: int, in_hand: Collection[str]) -> list[R]:
        """The most pressing first. There may be more than `room`."""
        for message in self._store.bus.receive(self._stage, max(0, room - len(self._unclaimed) - len(self._bad))):
            if isinstance(message, BadMessage):
                self._bad.append(message)
            else:
                self._watched[message] = 0.0
                self._unclaimed.add(message)
        self.has_more = bool(self._bad)
        self._set_bad_messages_aside()
        found = self.review(in_hand)
        gap = self._busy_seconds if found or self.has_more else 0 if self._sweep_found_work else self._idle_seconds
        if not 0 <= time.time() - self._swept_at < gap:
            found = self._sweep(room, in_hand) | found
        return sorted(found.values(), key=lambda record: (not record.urgent, record.due))

    def review(self, in_hand: Collection[str]) -> dict[str, R]:
        """Look at the watched records whose time has come, and return those that are ready."""
        now = time.time()
        ids = [one for one, at in self._watched.items() if at <= now and one not in in_hand]
        records = self._store.catalog.table(self._kind).get(ids) if ids else {}
        waiting = {
            one.id: one
            for one in records.values()
            if one.stage == self._stage and not one.dead and one.due <= now + _SOON_SECONDS
        }
        self._watched |= {one.id: one.due for one in waiting.values()}
        if over := [one for one in ids if one not in waiting]:
            self._store.bus.acknowledge(self._stage, over)
            for one in over:
                del self._watched[one]
        ready = {one.id: one for one in waiting.values() if one.due <= now}
        self.has_more |= bool(self._unclaimed.intersection(ids) - ready.keys())
        self._unclaimed = set(ready)
        return ready

    def put_off(self, record_id: str, seconds: float) -> None:
        self._watched[record_id] = time.time() + seconds
        self._unclaimed.discard(record_id)

    def _sweep(self, room: int, in_hand: Collection[str]) -> dict[str, R]:
        """Revisits, lost messages, the jobs of dead workers, and what waits behind another replica's long job."""
        records = overdue(self._store, self._kind, self._stage, room + _SPARE)
        self._swept_at = now = time.time()
        found = {one.id: one for one in records if one.id not in in_hand and self._watched.get(one.id, 0) <= now}
        self._sweep_found_work = bool(found)
        return found

    def _set_bad_messages_aside(self) -> None:
        if self._bad:
            for one in self._store.catalog.table(BadMessage).create(self._bad):
                log.warning("A message was set aside (%s): %s", one.place, one.failure)
            self._store.bus.acknowledge(self._stage, [one.id for one in self._bad])
            self._bad = []
