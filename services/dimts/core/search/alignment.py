"""Aligns a probe to lattice rows, as laid out in a sheet. Importing this loads numba, which takes a moment.

State j is "the first j phonemes have been said". A row moves a path on by one phoneme or keeps it where it is, and
a phoneme may be dropped between rows. Starting or ending inside a word of the transcript costs a little.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.domain.transcript import ABSENT, CHOICES, COST_STEPS_PER_NAT
from dimts.core.search.probe import NEVER, Probe, gaps, typed_probe
from dimts.core.search.sheet import AFTER_PAUSE, ENDS_WORD, ROW_BYTES

_INSIDE_WORD = 2.0
_HEAD_START, _PACE = 13.0, 2.2  # a path is given up once it costs more than this, plus this for each phoneme
_WORST_PACE = 6.0
_MOST_IN_A_PASSAGE = 4
_CHOICE_COSTS = np.where(np.arange(256) == ABSENT, NEVER, np.arange(256) / COST_STEPS_PER_NAT).astype(np.float32)

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Numbers = NDArray[np.int64]


class Alignment(NamedTuple):
    passage: int
    first_row: int  # within the passage
    end_row: int
    cost: float


def align(
    probe: Probe, buffer: Bytes, offsets: Numbers, row_counts: Numbers, limit: float, most: int
) -> list[Alignment]:
    """The cheapest places that cost at most `limit`, cheapest first."""
    bounds = np.minimum(limit, _HEAD_START + _PACE * np.arange(len(probe.sound) + 1)).astype(np.float32)
    places, costs = _scan(buffer, offsets, row_counts, probe.hearing, probe.dropping, gaps(), bounds)
    best = np.argsort(costs, kind="stable")[:most]
    return [Alignment(*row) for row in zip(*places[best].T.tolist(), costs[best].tolist(), strict=True)]


def word_costs(probe: Probe, buffer: Bytes, offsets: Numbers, row_counts: Numbers) -> Floats:
    """For each word of a probe and each stretch of rows: the least that the word alone costs there, by phoneme."""
    found = np.full((len(probe.word_ends), len(offsets)), _WORST_PACE, np.float32)
    for cheapest, (first, end) in zip(found, pairwise((0, *probe.word_ends)), strict=True):
        bounds = np.full(end - first + 1, _WORST_PACE * (end - first), np.float32)
        hearing, dropping = probe.hearing[first:end], probe.dropping[first:end]
        places, costs = _scan(buffer, offsets, row_counts, hearing, dropping, gaps(), bounds)
        np.minimum.at(cheapest, places[:, 0], costs / (end - first))
    return found


def warm_up() -> None:
    none = np.zeros(0, np.int64)
    align(typed_probe([b"\1"]), np.frombuffer(b"", np.uint8), none, none, 0, 0)


@njit(cache=True, nogil=True, fastmath=True)
def _scan(
    buffer: Bytes,
    offsets: Numbers,
    row_counts: Numbers,
    hearing: Floats,
    dropping: Floats,
    adding: Floats,
    bounds: Floats,
) -> tuple[Numbers, Floats]:
    size = len(dropping)
    places = np.empty((len(offsets) * _MOST_IN_A_PASSAGE, 3), np.int64)
    costs = np.empty(len(places), np.float32)
    cost, start = np.empty(size + 1, np.float32), np.zeros(size + 1, np.int64)
    found = 0
    for passage in range(len(offsets)):
        first_found, alive = found, 0
        for row in range(row_counts[passage]):
            at = np.uint64(offsets[passage] + row * ROW_BYTES)
            flags = buffer[at + np.uint64(CHOICES)]
            if row == 0 or flags & AFTER_PAUSE:
                cost[:], cost[0], start[0], alive = NEVER, 0, row, 0
            p0, p1, p2, p3 = buffer[at], buffer[at + np.uint64(1)], buffer[at + np.uint64(2)], buffer[at + np.uint64(3)]
            c1 = _CHOICE_COSTS[buffer[at + np.uint64(5)]]
            c2 = _CHOICE_COSTS[buffer[at + np.uint64(6)]]
            c3 = _CHOICE_COSTS[buffer[at + np.uint64(7)]]
            idle = min(adding[p0], c1 + adding[p1], c2 + adding[p2], c3 + adding[p3])
            edge = np.float32(0 if flags & ENDS_WORD else _INSIDE_WORD)

            before, before_start = cost[0], start[0]  # the state below, as it was before this row
            below, below_start = min(edge, before + idle), row + 1  # and as it is after it
            cost[0], start[0] = below, below_start
            reach, alive = alive + 1, 0
            for state in range(1, size + 1):
                heard = hearing[state - 1]
                saying = min(heard[p0], c1 + heard[p1], c2 + heard[p2], c3 + heard[p3])
                best, best_start = cost[state] + min(saying, idle), start[state]
                if before + saying < best:
                    best, best_start = before + saying, before_start
                if below + dropping[state - 1] < best:
                    best, best_start = below + dropping[state - 1], below_start
                before, before_start = cost[state], start[state]
                if best <= bounds[state]:
                    alive = state
                else:
                    best = np.float32(NEVER)
                cost[state], start[state] = below, below_start = best, best_start
                if state >= reach and alive < state:
                    break

            if cost[size] + edge <= bounds[size]:
                place = (passage, start[size], row + 1)
                found = _keep(places, costs, first_found, found, place, cost[size] + edge)
    return places[:found], costs[:found]


@njit(cache=True, nogil=True)
def _keep(places: Numbers, costs: Floats, first: int, found: int, place: tuple[int, int, int], cost: float) -> int:
    """Of places that overlap, only the cheapest stays."""
    slot = found
    if found > first and place[1] < places[found - 1, 2]:
        slot = found - 1
    elif found - first == _MOST_IN_A_PASSAGE:
        slot = first + int(np.argmax(costs[first:found]))
    if slot == found or cost < costs[slot]:
        places[slot, 0], places[slot, 1], places[slot, 2] = place
        costs[slot] = cost
    return max(found, slot + 1)
