"""Gauges of the whole collection. They are counted in the background, so that a scrape never waits for the catalog."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client import REGISTRY
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from dimts.core.domain.address import Address, Lane, Outcome
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import OutageError
from dimts.core.domain.host import Host
from dimts.core.domain.ports import Table
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import State
from dimts.core.domain.store import Store
from dimts.core.domain.text import printable
from dimts.core.runtime.monitoring.yields import SourceYield, Yielding, source_yields

log = logging.getLogger(__name__)

_EVERY_SECONDS = 15
_MOST_BUSY_SHARE = 0.05  # of the time; a collection that takes long to count is counted less often
_LONGEST_PAUSE_SECONDS = 300  # past this, the alerts would be blind
_NAMED_SOURCES = 20
_NAME_LETTERS = 80


class Census(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._gauges: list[GaugeMetricFamily] = []

    def collect(self) -> list[GaugeMetricFamily]:
        return self._gauges

    async def keep_counting(self) -> None:
        """Until cancelled. When a count fails, the last one stands, and its timestamp shows its age."""
        REGISTRY.register(self)
        took = 0.0
        try:
            while True:
                started_at, pause = time.monotonic(), 0.0
                try:
                    await asyncio.to_thread(self.count, time.time())
                    # One slow count, such as the first or one in a stall, says nothing of the collection's size.
                    before, took = took, time.monotonic() - started_at
                    pause = min(min(before, took) / _MOST_BUSY_SHARE, _LONGEST_PAUSE_SECONDS)
                except OutageError as error:
                    log.debug("the collection could not be counted: %s", error)
                except Exception:
                    log.exception("the collection could not be counted")
                await asyncio.sleep(max(_EVERY_SECONDS, pause))
        finally:
            REGISTRY.unregister(self)

    def count(self, now: float) -> None:
        yields = source_yields(self._store, now)
        paused = {one.source.id for one in yields if one.source.paused}
        self._gauges = [
            *self._work(paused, now),
            *self._holdings(),
            *_sources(yields),
            GaugeMetricFamily("dimts_census_timestamp_seconds", "When the collection was last counted.", now),
        ]

    def _work(self, paused: set[str], now: float) -> Iterator[GaugeMetricFamily]:
        tables: dict[Stage, Table[Any]] = {Stage.CRAWL: self._store.catalog.table(Host)}
        tables |= dict.fromkeys((Stage.DETECT, Stage.TRANSCRIBE, Stage.INDEX), self._store.recordings)
        waiting, dead, oldest = {}, {}, {}
        malformed = self._store.catalog.table(BadMessage).count({}, by="stage")
        for stage, table in tables.items():
            counts = table.count({"stage": stage}, by="dead")
            waiting[stage], dead[stage] = counts.get(False, 0), counts.get(True, 0) + malformed.get(stage, 0)
            first = table.scan({"stage": stage, "dead": False}, order_by="due", up_to=now, limit=1)
            oldest[stage] = now - first[0].due if first and first[0].due else 0
        waiting[Stage.CRAWL] = sum(
            count
            for lane in (Lane.PAGES, Lane.DOWNLOADS)
            for source_id, count in self._store.catalog.table(Address).count({"lane": lane}, by="source_id").items()
            if source_id not in paused
        )
        yield _gauge("dimts_backlog", "Recordings, or for crawl addresses, that wait or are in hand.", "stage", waiting)
        yield _gauge("dimts_backlog_oldest_seconds", "How long the oldest job has been due.", "stage", oldest)
        yield _gauge("dimts_dead_letters", "Jobs that are set aside until someone retries them.", "stage", dead)

    def _holdings(self) -> Iterator[GaugeMetricFamily]:
        states = self._store.recordings.count({}, by="state")
        outcomes = self._store.catalog.table(Address).count({}, by="outcome")
        lengths = self._store.recordings.count({"state": State.SEARCHABLE}, by="state", adding="duration_ms")
        yield _gauge("dimts_recordings", "Recordings.", "state", {one: states.get(one, 0) for one in State})
        yield _gauge("dimts_addresses", "Addresses and files.", "outcome", {o: outcomes.get(o, 0) for o in Outcome})
        yield GaugeMetricFamily("dimts_searchable_audio_seconds", "All searchable audio.", sum(lengths.values()) / 1000)


def _sources(yields: list[SourceYield]) -> Iterator[GaugeMetricFamily]:
    states = Counter(one.state for one in yields)
    yield _gauge("dimts_sources", "Sources.", "state", {state: states[state] for state in Yielding})
    quiet = GaugeMetricFamily(
        "dimts_source_quiet_seconds", "Since a quiet source's last find.", labels=["source", "id"]
    )
    # Those that fell quiet last, or the long dead would hide them.
    latest = sorted((one for one in yields if one.state == Yielding.QUIET), key=lambda one: one.silent_seconds)
    for one in latest[:_NAMED_SOURCES]:
        quiet.add_metric([printable(one.source.name)[:_NAME_LETTERS], one.source.id], one.silent_seconds)
    yield quiet


def _gauge(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([str(key)], value)
    return gauge
