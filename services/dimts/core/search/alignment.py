"""Aligns a probe to lattice rows, as laid out in a sheet.

State j is "the first j phonemes have been said". A row moves a path on by one phoneme or keeps it where it is, and
a phoneme may be dropped between rows. Starting or ending inside a word of the transcript costs a little.

Each state is worked out for all rows at once, in numpy: a compiled loop would take a second to load.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimts.core.domain.transcript import ABSENT, CHOICES, COST_STEPS_PER_NAT
from dimts.core.search.probe import Probe, gaps
from dimts.core.search.sheet import AFTER_PAUSE, ENDS_WORD, ROW_BYTES
from dimts.core.search.sieve import likeliest_rows

ALIGNED_WHOLE = 64_000  # rows, about 40 minutes; more are sieved first

_INSIDE_WORD = 2.0
_WORST_PACE = 6.0
_STAYS = (1, 2, 4)  # by doubling, a path keeps its state for up to 7 rows

# The cost of one row is a byte of steps. A path is its steps, above the count of the rows that it has taken.
_STEPS_PER_NAT, _MOST_STEPS = 8, 127
_ROW_BITS = 11
_WALL = 1 << 27  # more than any path costs

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Numbers = NDArray[np.int64]
Paths = NDArray[np.int32]


class Alignment(NamedTuple):
    passage: int
    first_row: int  # within the passage
    end_row: int
    cost: float
    worst_word: float  # what the word of the probe that fits least costs there alone, by phoneme


def align(
    probe: Probe, buffer: Bytes, offsets: Numbers, row_counts: Numbers, limit: float, most: int
) -> list[Alignment]:
    """The cheapest places that cost at most `limit`, cheapest first. Of places that overlap, only the cheapest."""
    view, ends = buffer.data, offsets + ROW_BYTES * row_counts
    joined = b"".join([view[first:end] for first, end in zip(offsets.tolist(), ends.tolist(), strict=True)])
    rows, starts = np.frombuffer(joined, np.uint8).reshape(-1, ROW_BYTES), np.cumsum(row_counts) - row_counts
    if not len(rows):
        return []
    kept = likeliest_rows(probe.sound, rows[:, 0].copy()) if len(rows) > ALIGNED_WHOLE else np.arange(len(rows))
    passages = starts.searchsorted(kept, "right") - 1
    rows, within = rows.take(kept, axis=0), kept - starts[passages]
    rows[within == 0, CHOICES] |= AFTER_PAUSE

    paths = _Rows(rows, np.diff(kept, prepend=-1) > 1).paths(probe.hearing, probe.dropping)
    lasts = np.flatnonzero(paths >> _ROW_BITS <= limit * _STEPS_PER_NAT)
    places = list(islice(_apart(paths, lasts[np.argsort(paths[lasts], kind="stable")]), most))
    worst_words = _worst_words(probe, [rows[first : last + 1] for first, last, _ in places]) if places else []
    return [
        Alignment(int(passages[first]), int(within[first]), int(within[last]) + 1, cost, worst)
        for (first, last, cost), worst in zip(places, worst_words, strict=True)
    ]


def _apart(paths: Paths, lasts: Numbers) -> Iterator[tuple[int, int, float]]:
    """Of the paths that end at these rows, each that shares no row with an earlier one: first row, last row, cost."""
    taken: set[int] = set()
    for last in map(int, lasts):
        steps, length = divmod(int(paths[last]), 1 << _ROW_BITS)
        if (span := range(last + 1 - length, last + 1)) and taken.isdisjoint(span):
            yield span.start, last, steps / _STEPS_PER_NAT
            taken.update(span)


def _worst_words(probe: Probe, stretches: list[Bytes]) -> list[float]:
    joined, starts = np.concatenate(stretches), np.cumsum([0, *map(len, stretches[:-1])])
    joined[starts, CHOICES] |= AFTER_PAUSE
    rows, paces = _Rows(joined, np.zeros(len(joined), np.bool_)), []
    for first, end in pairwise((0, *probe.word_ends)):
        paths = np.minimum.reduceat(rows.paths(probe.hearing[first:end], probe.dropping[first:end]), starts)
        paces.append((paths >> _ROW_BITS) / _STEPS_PER_NAT / (end - first))
    return list(np.minimum(np.max(paces, axis=0), _WORST_PACE).tolist())


def _steps(nats: Floats) -> Bytes:
    return np.minimum(np.rint(nats * _STEPS_PER_NAT), _MOST_STEPS).astype(np.uint8)


# Tables are for `bytes.translate`, which looks bytes up several times sooner than numpy does.
_CHOICE_COSTS = _steps(np.where(np.arange(256) == ABSENT, np.inf, np.arange(256) / COST_STEPS_PER_NAT)).tobytes()


class _Rows:
    """Stretches of lattice, end to end. No path runs on into a row after a pause, or takes a barred row at all."""

    def __init__(self, rows: Bytes, barred: NDArray[np.bool_]) -> None:
        flags = rows[:, CHOICES]
        self._phonemes = rows[:, :CHOICES].T.tobytes()
        rivals = rows[:, CHOICES + 1 :].T.tobytes().translate(_CHOICE_COSTS)
        self._costs = np.frombuffer(bytes(len(rows)) + rivals, np.uint8)
        self._fresh = np.flatnonzero((flags & AFTER_PAUSE) > 0)
        self._taking = np.ones(len(rows), np.int32)
        self._taking[self._fresh] = self._taking[barred] = 1 + _WALL
        self._edges = ((flags & ENDS_WORD) == 0) * np.int32(int(_INSIDE_WORD * _STEPS_PER_NAT) << _ROW_BITS)
        self._idle = self._hearing(_steps(gaps()).tobytes())

        # To start after a row is free at the end of a word, and for as long as nothing has been said since.
        self._openings = self._edges.copy()
        self._openings[self._fresh] = np.minimum(self._edges[self._fresh], self._idle[self._fresh] - 1 - _WALL)
        _stay(self._openings, _stays(self._idle - 1))

    def paths(self, hearing: Floats, dropping: Floats) -> Paths:
        """For each row, the cheapest path that says all the phonemes and ends with it."""
        after: Paths = self._openings.copy()
        before = np.roll(after, 1)
        before[self._fresh] = -_WALL
        known: dict[bytes, tuple[Paths, list[Paths]]] = {}
        for table, drop in zip(map(bytes, _steps(hearing)), _steps(dropping).tolist(), strict=True):
            if table not in known:
                saying = self._hearing(table)
                known[table] = saying, _stays(np.minimum(saying, self._idle))
            saying, stays = known[table]
            after += drop << _ROW_BITS
            before += saying
            _stay(np.minimum(after, before, out=after), stays)
            before[0], before[1:] = 0, after[:-1]
        after += self._edges
        return after

    def _hearing(self, table: bytes) -> Paths:
        """What it adds to a path to take each row as one phoneme, by the cheapest of the row's choices."""
        costs = np.frombuffer(self._phonemes.translate(table.ljust(256)), np.uint8) + self._costs
        heard: Paths = (costs.reshape(CHOICES, -1).min(axis=0).astype(np.int32) << _ROW_BITS) + self._taking
        return heard


def _stays(costs: Paths) -> list[Paths]:
    """What it costs to stay for 1, 2 and 4 rows, up to each row that has so many before it."""
    sums = [costs[1:]]
    for rows in _STAYS[:-1]:
        sums.append(sums[-1][rows:] + sums[-1][:-rows])
    return sums


def _stay(paths: Paths, stays: list[Paths]) -> None:
    for rows, costs in zip(_STAYS, stays, strict=True):
        np.minimum(paths[rows:], paths[:-rows] + costs, out=paths[rows:])
