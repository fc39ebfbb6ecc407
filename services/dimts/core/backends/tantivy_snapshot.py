"""Reads one commit of the embedded index."""

import mmap
import sys
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import cast

import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import DocAddress, Query

from dimts.core.backends.tantivy_schema import PASSAGES, RECORDINGS, among, any_of, compiled, filtered
from dimts.core.search.days import day_of
from dimts.core.search.index import Hit
from dimts.core.search.sheet import ROW_BYTES, Sheet
from dimts.core.search.tree import Field, Filter, Node, Order

MOST_POSTINGS = 600_000  # read to find passages

_LEAST_GRAMS = 3
_SORTING = {
    Order.RELEVANCE: (None, tantivy.Order.Desc),
    Order.NEWEST: ("newest", tantivy.Order.Asc),
    Order.OLDEST: ("oldest", tantivy.Order.Asc),
    Order.ADDED: ("searchable", tantivy.Order.Asc),
    Order.LAST_ADDED: ("searchable", tantivy.Order.Desc),
}


def map_sheets(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if sys.platform != "win32":
        mapped.madvise(mmap.MADV_RANDOM)
    return mapped


@dataclass(frozen=True, slots=True)
class _Candidates:
    buffer: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    row_counts: NDArray[np.int64]
    searcher: tantivy.Searcher
    addresses: list[DocAddress]

    def origin(self, number: int) -> tuple[str, int]:
        address = self.addresses[number]
        return _id(self.searcher, address), _numbers(self.searcher, "first_row", [address])[0]


@dataclass(frozen=True, slots=True, eq=False)
class TantivySnapshot:
    analyser: str
    _recordings: tantivy.Searcher
    _passages: tantivy.Searcher
    _sheets: mmap.mmap

    @property
    def recording_count(self) -> int:
        return self._recordings.num_docs

    @property
    def passage_count(self) -> int:
        return self._passages.num_docs

    def search(self, node: Node, where: Filter, order: Order, offset: int, limit: int) -> tuple[list[Hit], int]:
        field, direction = _SORTING[order]
        query = filtered(RECORDINGS, compiled(node), where)
        # Tantivy panics at a limit of 0, and sets memory aside for all that it is asked for.
        room, skipped = max(1, min(limit, self.recording_count)), min(offset, self.recording_count)
        found = self._recordings.search(query, room, order_by_field=field, order=direction, offset=skipped)
        hits = [Hit(_id(self._recordings, address), 0.0 if field else key) for key, address in found.hits[:limit]]
        return hits, found.count  # type: ignore[attr-defined]

    def counts(self, nodes: Sequence[Node], where: Filter) -> list[int]:
        return [self.search(node, where, Order.ADDED, 0, 0)[1] for node in nodes]

    def days(self, node: Node, where: Filter) -> dict[int, tuple[int, float]]:
        query = filtered(RECORDINGS, compiled(node), where)
        addresses = [address for _, address in self._recordings.search(query, self.recording_count + 1).hits]
        dates, lengths = (self._recordings.fast_field_values(name, addresses) for name in ("published", "duration_ms"))
        days: dict[int, tuple[int, float]] = {}
        for date, length in zip(dates, lengths, strict=True):
            if date is not None:
                count, total_ms = days.get(day := day_of(date), (0, 0.0))
                days[day] = (count + 1, total_ms + (length or 0))
        return days

    def passages(self, grams: Sequence[str] | None, where: Filter, limit: int) -> _Candidates:
        terms = [Query.term_query(PASSAGES, "grams", gram, "freq") for gram in self._rarest(grams or ())]
        query = filtered(PASSAGES, Query.all_query() if grams is None else any_of(terms), where)
        addresses = [address for _, address in self._passages.search(query, limit, count=False).hits]
        offsets, counts = (_numbers(self._passages, name, addresses) for name in ("at", "size"))
        self._prefetch((at, rows * ROW_BYTES) for at, rows in zip(offsets, counts, strict=True))
        buffer = np.frombuffer(self._sheets, np.uint8)
        return _Candidates(buffer, np.array(offsets, np.int64), np.array(counts, np.int64), self._passages, addresses)

    def sheets(self, recording_ids: Sequence[str]) -> dict[str, Sheet]:
        places = self.places(recording_ids)
        self._prefetch((at, 1) for at, _ in places.values())
        sheets = {one: Sheet(self.stored(*place)) for one, place in places.items()}
        for one, (at, size) in places.items():  # all but the lattice
            self._prefetch([(at, sheets[one].rows_at), (at + sheets[one].text_at, size - sheets[one].text_at)])
        return {one: sheet for one, sheet in sheets.items() if sheet.word_count}

    def places(self, recording_ids: Sequence[str]) -> dict[str, tuple[int, int]]:
        """Where each sheet starts, and its size."""
        found = self._recordings.search(among(RECORDINGS, "id", recording_ids), len(recording_ids) + 1, count=False)
        addresses = [address for _, address in found.hits]
        places = zip(*(_numbers(self._recordings, name, addresses) for name in ("at", "size")), strict=True)
        return {
            _id(self._recordings, address): (at, size) for address, (at, size) in zip(addresses, places, strict=True)
        }

    def stored(self, at: int, size: int) -> memoryview:
        return memoryview(self._sheets)[at : at + size]

    def frequencies(self, field: Field, tokens: Sequence[str]) -> dict[str, int]:
        return {token: count for token in tokens if (count := self._recordings.doc_freq(field, token))}

    def starting(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[tuple[str, int]]]:
        return [self._recordings.terms_with_prefix(field, prefix, limit=limit) for prefix in prefixes]

    def _rarest(self, grams: Sequence[str]) -> list[str]:
        """In thousands of hours the commonest grams take most of the time, and tell least."""
        ranked = sorted((self._passages.doc_freq("grams", gram), gram) for gram in grams)
        totals = list(accumulate(count for count, _ in ranked))
        return [gram for _, gram in ranked[: max(_LEAST_GRAMS, bisect(totals, MOST_POSTINGS))]]

    def _prefetch(self, stretches: Iterable[tuple[int, int]]) -> None:
        """Asked for together, scattered pages come from a cold disk many times sooner than one by one."""
        if sys.platform != "win32":
            for at, size in stretches:
                if size:
                    self._sheets.madvise(mmap.MADV_WILLNEED, at - at % mmap.PAGESIZE, size + at % mmap.PAGESIZE)


def _id(searcher: tantivy.Searcher, address: DocAddress) -> str:
    return str(searcher.doc(address).get_first("id"))


def _numbers(searcher: tantivy.Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return cast(list[int], searcher.fast_field_values(field, addresses))
