"""Picks the stretches of a long lattice that are worth aligning, by a glance at each row's best choice."""

from bisect import bisect

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK

STARTS = 600  # of stretches; neighbours overlap, which leaves about a third as many

_USUAL, _FEWEST_STARTS = 15, 120  # past so many phonemes, a sound takes more work a stretch and has fewer rivals
_MARGIN = 3  # phonemes on each side of a stretch
_COMPARED = 100  # phonemes of the sound, whose points then fit in a byte
_BLOCK = 8  # rows


def likeliest_rows(sound: bytes, choices: NDArray[np.uint8]) -> NDArray[np.int64]:
    """In order, the rows of the stretches that are most like the sound. Of equals, the earlier ones."""
    is_new = (choices != BLANK) & (choices != np.roll(choices, 1))
    drift = 1 + len(sound) // 12
    scores = _scores(sound[:_COMPARED], choices.compress(is_new), drift)
    wanted = min(STARTS, max(_FEWEST_STARTS, STARTS * _USUAL**2 // len(sound) ** 2))
    possible = range(1, int(scores.max()) + 1)
    lowest = bisect(possible, -wanted, key=lambda score: -int(np.count_nonzero(scores >= score)))
    firsts = np.flatnonzero(scores >= lowest)
    firsts = np.sort(firsts[np.argsort(~scores[firsts], kind="stable")[:wanted]])

    heard_by_block = np.cumsum(np.bitwise_count(np.packbits(is_new)), dtype=np.int64)
    ends = _BLOCK * (1 + heard_by_block.searchsorted(firsts + len(sound) + drift + _MARGIN))
    ends = np.minimum(ends, len(choices))
    starts = np.maximum(_BLOCK * heard_by_block.searchsorted(firsts - drift - _MARGIN), np.append(0, ends[:-1]))
    lengths = ends - starts
    kept: NDArray[np.int64] = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    return kept


def _scores(sound: bytes, heard: NDArray[np.uint8], drift: int) -> NDArray[np.uint16]:
    """For each start: how many pairs of the sound's phonemes, adjacent or one apart, lie within `drift` of there."""
    padded, size = np.pad(heard, (drift, len(sound) + drift + 1)), len(heard) + 2 * drift + 1
    found = {phoneme: (padded == phoneme).view(np.uint8) for phoneme in set(sound)}
    in_place = [found[phoneme][at : at + size] for at, phoneme in enumerate(sound)]
    points = np.zeros(size, np.uint8)
    for apart in (1, 2):
        for one, other in zip(in_place, in_place[apart:], strict=False):
            points += one & other
    scores = points[2 * drift :].astype(np.uint16)
    for shift in range(2 * drift):
        scores += points[shift : shift + len(scores)]
    return scores
