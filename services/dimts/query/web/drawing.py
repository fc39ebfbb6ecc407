"""Geometry for the timeline and the chart. They are SVG, because the pages' policy allows no inline style."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from dimts.query.search.values import Mentions
from dimts.query.web.language import day_of

_TIMELINE_STEPS = 200  # finer than a finger can tell apart, and a limit on the markup
_MOST_LABELS = 4


def ticks(starts_ms: Iterable[int], duration_ms: int) -> dict[int, int]:
    """The steps of a timeline that have a match, each with the second at which its first match starts."""
    firsts: dict[int, int] = {}
    for start_ms in sorted(starts_ms):
        firsts.setdefault(
            min(_TIMELINE_STEPS, round(_TIMELINE_STEPS * start_ms / max(1, duration_ms))), start_ms // 1000
        )
    return firsts


@dataclass(frozen=True, slots=True)
class Column:
    first: date
    last: date
    recordings: int
    hours: float
    labelled: bool

    @property
    def rate(self) -> float:
        return self.recordings / self.hours if self.hours else 0.0


@dataclass(frozen=True, slots=True)
class Chart:
    columns: list[Column]
    top: float  # of the scale: a round number at or above the highest rate


def chart(periods: Sequence[Mentions]) -> Chart:
    stride = math.ceil(len(periods) / _MOST_LABELS)
    columns = [
        Column(day_of(one.start), day_of(one.end - 1), one.recordings, one.hours_indexed, place % stride == 0)
        for place, one in enumerate(periods)
    ]
    highest = max((column.rate for column in columns), default=0) or 1
    unit = 10.0 ** math.floor(math.log10(highest))
    return Chart(columns, next(step * unit for step in (1, 2, 3, 4, 6, 8, 10, 20) if step * unit >= highest))
