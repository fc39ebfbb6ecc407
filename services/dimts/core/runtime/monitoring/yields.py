"""Tells which sources have stopped yielding audio, each judged by its own pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Source
from dimts.core.domain.store import Store

_DAY = 86400
_RECENT = 200  # recordings
_PACE_DAYS = 20
_LEAST_DAYS = 3
_GAPS_MISSED = 3


class Yielding(StrEnum):
    YIELDING = "yielding"
    QUIET = "quiet"
    BARREN = "barren"  # too few finds to have a pace
    PAUSED = "paused"


@dataclass(frozen=True, slots=True)
class SourceYield:
    source: Source
    state: Yielding
    silent_seconds: float = 0


def source_yields(store: Store, now: float) -> list[SourceYield]:
    def recent(source: Source) -> list[Recording]:
        where = {"source_id": source.id, "state": State.SEARCHABLE}
        return store.recordings.scan(where, order_by="searchable_at", descending=True, limit=_RECENT)

    return [judged(source, [] if source.paused else recent(source), now) for source in store.every(Source, {})]


def judged(source: Source, recent: Sequence[Recording], now: float) -> SourceYield:
    """The pace comes from the publisher's dates where there are any, since an archive is all found on one day."""
    if source.paused:
        return SourceYield(source, Yielding.PAUSED)
    days = sorted({min(one.published_at or one.first_seen_at, now) // _DAY for one in recent})[-_PACE_DAYS:]
    if len(days) < _LEAST_DAYS:
        return SourceYield(source, Yielding.BARREN)
    usual_gap = _DAY * (days[-1] - days[0]) / (len(days) - 1)
    silent = now - max(one.first_seen_at for one in recent)
    return SourceYield(source, Yielding.QUIET if silent > _GAPS_MISSED * usual_gap else Yielding.YIELDING, silent)
