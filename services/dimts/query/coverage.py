"""What the collection covers: its sources, their recordings and their hours."""

import threading
import time
from dataclasses import dataclass

from dimts.core.domain.recording import State
from dimts.core.domain.store import Store

_KEPT_FOR = 200  # times as long as counting took: a small collection is always fresh, a large one seldom counted


@dataclass(frozen=True, slots=True)
class Covered:
    source_id: str
    name: str
    recordings: int
    duration_ms: int


class CoverageCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sources: list[Covered] = []
        self._stale_at = 0.0
        self._counting = threading.Lock()

    def sources(self) -> list[Covered]:
        """Those with something to search, most hours first. While one caller counts, the others get the last count."""
        if self._counting.acquire(blocking=not self._sources):
            try:
                if not self._sources or time.monotonic() >= self._stale_at:
                    started = time.monotonic()
                    self._sources = self._count()
                    self._stale_at = started + min(300, _KEPT_FOR * (time.monotonic() - started))
            finally:
                self._counting.release()
        return self._sources

    def _count(self) -> list[Covered]:
        table, searchable = self._store.recordings, {"state": State.SEARCHABLE}
        counts = table.count(searchable, by="source_id")
        sources = [
            Covered(one.source_id, one.source_name, int(counts.get(source_id, 0)), int(duration_ms))
            for source_id, duration_ms in table.count(searchable, by="source_id", adding="duration_ms").items()
            for one in table.scan({"source_id": source_id, **searchable}, order_by="duration_ms", limit=1)
        ]
        return sorted(sources, key=lambda source: -source.duration_ms)
