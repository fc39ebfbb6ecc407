"""Counts the n-grams of a text by sorting its positions one symbol deeper for each order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.speech.compiled import kernel, wide

Text = NDArray[np.integer[Any]]
Nodes = NDArray[np.int32]

_MOST_OF_ONE_ORDER = 5_000_000  # beyond this the cut-off rises, which bounds memory however long the text is
_SMALL_ALPHABET = 64


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """A tree of n-grams, ordered by length, then parent, then symbol. Node 0 is the empty n-gram."""

    symbol: Text  # the last one
    count: Nodes
    parent: Nodes  # the n-gram without its last symbol
    suffix: Nodes  # the n-gram without its first symbol
    starts: NDArray[np.int64]  # the n-grams of length n are the nodes from starts[n] up to starts[n + 1]

    @property
    def orders(self) -> list[slice]:
        """The nodes of each length from 1."""
        return [slice(*ends) for ends in pairwise(self.starts[1:])]

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """`kept` must hold the parent and the suffix of all that it holds."""
        place = np.cumsum(kept, dtype=np.int32)
        starts = np.append(0, place[self.starts[1:] - 1])
        place -= 1
        return type(self)(
            self.symbol[kept], self.count[kept], place[self.parent[kept]], place[self.suffix[kept]], starts
        )


def count_ngrams(text: Text, alphabet: int, cutoffs: Sequence[int], *, closing: int = -1) -> Counts:
    """Every symbol of the alphabet, and each n-gram seen at least `cutoffs[n - 2]` times.

    No n-gram runs on past the symbol `closing`, though one may begin with it.
    """
    positions = np.arange(len(text), dtype=np.uint32)
    begins, least = np.zeros(1, np.uint32), 0
    symbols, counts, parents = [np.zeros(1, text.dtype)], [np.array([len(text)], np.int32)], [np.zeros(1, np.int32)]
    starts = [0, 1]
    for depth, cutoff in enumerate([0, *cutoffs]):
        sizes = np.where(symbols[-1] == closing, 0, counts[-1]) if depth > 1 else counts[-1]
        least = max(least, cutoff)
        room = int(np.minimum(sizes, alphabet).sum()) if depth else alphabet
        symbol, count, parent, begins = _split(text, positions, begins, sizes, depth, alphabet, least, room)
        if depth and len(count) > _MOST_OF_ONE_ORDER:
            least = int(np.partition(count, -_MOST_OF_ONE_ORDER - 1)[-_MOST_OF_ONE_ORDER - 1]) + 1
        kept = count >= least
        begins = begins[kept]
        symbols.append(symbol[kept])
        counts.append(count[kept])
        parents.append(parent[kept] + np.int32(starts[-2]))
        starts.append(starts[-1] + len(begins))
    del positions
    symbol, count, parent = (_drained(parts) for parts in (symbols, counts, parents))
    return Counts(symbol, count, parent, _suffixes(symbol, parent), np.array(starts))


def _drained(parts: list[Any]) -> Any:
    whole = np.concatenate(parts)
    parts.clear()
    return whole


@njit(cache=True, nogil=True)
def _split(
    text: Text,
    positions: NDArray[np.uint32],
    begins: NDArray[np.uint32],
    sizes: Nodes,
    depth: int,
    alphabet: int,
    least: int,
    room: int,
) -> tuple[Text, Nodes, Nodes, NDArray[np.uint32]]:
    """Sort each n-gram's positions by the symbol that follows, and list the runs of at least `least`."""
    symbol, count = np.empty(room, text.dtype), np.empty(room, np.int32)
    parent, begin = np.empty(room, np.int32), np.empty(room, np.uint32)
    following = np.empty(sizes.max() if len(sizes) else 0, text.dtype)
    ends, heads = np.empty(alphabet, np.int64), np.empty(alphabet, np.int64)
    found = 0
    for node in range(len(begins)):
        first, size = wide(begins[node]), sizes[node]
        for row in range(size):
            place = positions[first + row] + depth
            following[row] = text[place if place < len(text) else place % len(text)]  # the text is a ring
        if size < 24:
            _sort_by_insertion(following, positions, first, size)
        elif alphabet <= _SMALL_ALPHABET or size > alphabet:
            _sort_by_counting(following, positions, first, size, heads, ends)
        else:
            order = np.argsort(following[:size], kind="mergesort")
            for row, (position, value) in enumerate(zip(positions[first + order], following[order])):  # noqa: B905
                positions[first + row], following[row] = position, value
        row = 0
        while row < size or (depth == 0 and found < alphabet):
            run, value = row, following[row] if depth else found
            while row < size and following[row] == value:
                row += 1
            if row - run >= least:
                symbol[found], count[found], parent[found], begin[found] = value, row - run, node, first + run
                found += 1
    return symbol[:found], count[:found], parent[:found], begin[:found]


@kernel
def _sort_by_insertion(keys: Text, positions: NDArray[np.uint32], first: int, size: int) -> None:
    for row in range(1, size):
        key, position, place = keys[row], positions[first + row], row
        while place and keys[place - 1] > key:
            keys[place], positions[first + place] = keys[place - 1], positions[first + place - 1]
            place -= 1
        keys[place], positions[first + place] = key, position


@kernel
def _sort_by_counting(
    keys: Text, positions: NDArray[np.uint32], first: int, size: int, heads: NDArray[np.int64], ends: NDArray[np.int64]
) -> None:
    """In place: a second copy of the positions would be most of a large build's memory."""
    ends[:] = 0
    for row in range(size):
        ends[keys[row]] += 1
    total = 0
    for key in range(len(ends)):
        heads[key] = total
        total += ends[key]
        ends[key] = total
    for key in range(len(ends)):
        while heads[key] < ends[key]:
            row = heads[key]
            home = heads[keys[row]]
            heads[keys[row]] += 1
            keys[row], keys[home] = keys[home], keys[row]
            positions[first + row], positions[first + home] = positions[first + home], positions[first + row]


@njit(cache=True, nogil=True)
def _suffixes(symbol: Text, parent: Nodes) -> Nodes:
    first = np.zeros(len(parent) + 1, np.int32)
    first[0] = 1
    for node in range(1, len(parent)):
        first[parent[node] + 1] += 1
    for node in range(len(parent)):
        first[node + 1] += first[node]
    suffix = np.zeros(len(parent), np.int32)
    for node in range(first[1], len(parent)):
        low, high = first[suffix[parent[node]]], first[suffix[parent[node]] + 1] - 1
        while low < high:
            middle = (low + high) // 2
            if symbol[middle] < symbol[node]:
                low = middle + 1
            else:
                high = middle
        suffix[node] = low
    return suffix
