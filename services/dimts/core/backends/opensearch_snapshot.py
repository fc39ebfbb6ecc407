"""Reads the cluster's index, as of one commit or later.

Nothing is held open on the server, where every commit's view would pin its segments for as long as anyone might turn
a page. Instead a snapshot keeps to the transcript that it first saw of each recording, and its later pages leave out
the recordings that came after it.
"""

import math
import threading
import uuid
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from dimts.core.backends import opensearch_vocabulary as vocabulary
from dimts.core.backends.opensearch_client import Client, Json, MissingIndexError, QueryTooWideError
from dimts.core.backends.opensearch_schema import (
    PASSAGE_HEAD,
    PASSAGES,
    RECORDINGS,
    VOCABULARY,
    among,
    any_of,
    coarse,
    compiled,
    filtered,
)
from dimts.core.domain.errors import OutageError
from dimts.core.search.index import Hit
from dimts.core.search.sheet import ROW_BYTES, Sheet
from dimts.core.search.tree import Among, Field, Filter, Node, Order

_SORTING = {
    Order.RELEVANCE: {"_score": "desc"},
    Order.NEWEST: {"published": "desc"},
    Order.OLDEST: {"published": "asc"},
    Order.ADDED: {"searchable": "asc"},
    Order.LAST_ADDED: {"searchable": "desc"},
}
_SHEETS_A_REQUEST = 100
_WORDS_REMEMBERED = 5000
_COUNTING: Json = {"size": 0, "track_total_hits": True}
_NO_HITS: Json = {"hits": {"hits": [], "total": {"value": 0}}}


def live_alias(client: Client, part: str) -> str:
    return f"{client.prefix}search.{part}"


class SheetCache:
    """The sheets that were last used, by edition, so that none is ever out of date."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._sheets: OrderedDict[str, bytes] = OrderedDict()
        self._guard = threading.Lock()

    def get(self, edition: str) -> bytes | None:
        with self._guard:
            if edition in self._sheets:
                self._sheets.move_to_end(edition)
            return self._sheets.get(edition)

    def put(self, edition: str, sheet: bytes) -> None:
        with self._guard:
            self._room += len(self._sheets.pop(edition, b"")) - len(sheet)
            self._sheets[edition] = sheet
            while self._room < 0 and self._sheets:
                self._room += len(self._sheets.popitem(last=False)[1])


class Sizes(NamedTuple):
    recordings: int = 0
    passages: int = 0
    last_searchable: float = 0.0


@dataclass(frozen=True, slots=True)
class _Candidates:
    buffer: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    row_counts: NDArray[np.int64]
    packed: list[bytes]

    @classmethod
    def of(cls, packed: list[bytes]) -> "_Candidates":
        sizes = np.array([len(one) for one in packed], np.int64)
        heads = np.array([PASSAGE_HEAD.size + PASSAGE_HEAD.unpack_from(one)[1] for one in packed], np.int64)
        buffer = np.frombuffer(b"".join(packed), np.uint8)
        return cls(buffer, np.cumsum(sizes) - sizes + heads, (sizes - heads) // ROW_BYTES, packed)

    def origin(self, number: int) -> tuple[str, int]:
        first_row, id_size = PASSAGE_HEAD.unpack_from(self.packed[number])
        return self.packed[number][PASSAGE_HEAD.size :][:id_size].decode(), first_row


class OpenSearchSnapshot:
    def __init__(self, client: Client, cache: SheetCache, analyser: str = "") -> None:
        self.analyser = analyser
        self._client = client
        self._cache = cache
        self._preference = uuid.uuid4().hex  # keeps to one copy of each shard, since copies may score differently
        self._editions: dict[str, str] = {}
        self._plain_counts: dict[str, dict[Field, int]] = {}
        self._sizes = self._measure() if analyser else Sizes()

    @property
    def recording_count(self) -> int:
        return self._sizes.recordings

    @property
    def passage_count(self) -> int:
        return self._sizes.passages

    def search(self, node: Node, where: Filter, order: Order, offset: int, limit: int) -> tuple[list[Hit], int]:
        try:
            return self._search(node, where, order, offset, limit)
        except QueryTooWideError:
            return self._search(coarse(node), where, order, offset, limit)

    def counts(self, nodes: Sequence[Node], where: Filter) -> list[int]:
        bodies = [{"query": filtered(compiled(coarse(node)), where), **_COUNTING} for node in nodes]
        return [reply["hits"]["total"]["value"] for reply in self._ask(RECORDINGS, bodies)]

    def days(self, node: Node, where: Filter) -> dict[int, tuple[int, float]]:
        if not self.recording_count:
            return {}
        alias, query = live_alias(self._client, RECORDINGS), filtered(compiled(coarse(node)), where)
        return {day: (count, ms) for day, count, ms in self._client.groups(alias, query, "day", "duration_ms")}

    def passages(self, grams: Sequence[str] | None, where: Filter, limit: int) -> _Candidates:
        query = {"match_all": {}} if grams is None else any_of({"term": {"grams": gram}} for gram in grams)
        hits = self._hits(PASSAGES, filtered(query, where), limit, "rows")
        return _Candidates.of([_binary(hit["rows"]) for hit in hits])

    def sheets(self, recording_ids: Sequence[str]) -> dict[str, Sheet]:
        if unseen := [one for one in recording_ids if one not in self._editions]:
            for hit in self._hits(RECORDINGS, among("id", unseen), len(unseen), "id", "edition"):
                self._editions.setdefault(hit["id"][0], hit["edition"][0])
        editions = {one: self._editions[one] for one in recording_ids if one in self._editions}
        data = {edition: self._cache.get(edition) for edition in editions.values()}
        missing = [edition for edition, sheet in data.items() if sheet is None]
        for first in range(0, len(missing), _SHEETS_A_REQUEST):
            some = missing[first : first + _SHEETS_A_REQUEST]
            for hit in self._hits(RECORDINGS, among("edition", some), len(some), "edition", "sheet"):
                data[hit["edition"][0]] = sheet = _binary(hit["sheet"])
                self._cache.put(hit["edition"][0], sheet)
        sheets = {one: Sheet(found) for one, edition in editions.items() if (found := data[edition])}
        return {one: sheet for one, sheet in sheets.items() if sheet.word_count}

    def frequencies(self, field: Field, tokens: Sequence[str]) -> dict[str, int]:
        if field in vocabulary.PLAIN:
            known = {token: self._plain_counts.get(token) for token in tokens}
            if unknown := [token for token, found in known.items() if found is None]:
                (words,) = self._words([vocabulary.exactly(unknown)], unknown)
                known |= {one.word: one.plain_counts for one in words}
            counts = [(known[token] or {}).get(field, 0) for token in tokens]
        else:
            counts = self.counts([Among(field, (token,)) for token in tokens], Filter())
        return {token: count for token, count in zip(tokens, counts, strict=True) if count}

    def starting(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[tuple[str, int]]]:
        found = self._words([vocabulary.starting(field, prefix, limit) for prefix in prefixes])
        keys = prefixes if field in vocabulary.LINKED else [""] * len(prefixes)
        return [
            [(key + one.word, one.frequency) for one in words if one.frequency]
            for key, words in zip(keys, found, strict=True)
        ]

    def _words(self, bodies: Sequence[Json], else_absent: Sequence[str] = ()) -> list[list[vocabulary.Found]]:
        """What it learns of their frequencies on the way spares later round trips."""
        found = list(map(vocabulary.found, self._ask(VOCABULARY, bodies)))
        if len(self._plain_counts) > _WORDS_REMEMBERED:
            self._plain_counts.clear()
        learnt = {one.word: one.plain_counts for words in found for one in words}
        self._plain_counts.update({word: {} for word in else_absent} | learnt)
        return found

    def _search(self, node: Node, where: Filter, order: Order, offset: int, limit: int) -> tuple[list[Hit], int]:
        query = filtered(compiled(node), where)
        if offset:
            query = filtered(query, Filter(searchable=(None, math.nextafter(self._sizes.last_searchable, math.inf))))
        page = {"from": min(offset, self.recording_count), "size": min(limit, self.recording_count)}
        body = {**_reading(query, "edition"), **page, "sort": [_SORTING[order], "id"], "track_total_hits": True}
        found = self._ask(RECORDINGS, [body])[0]["hits"]
        hits = []
        for hit in found["hits"]:
            key, recording_id = hit["sort"]
            self._editions.setdefault(recording_id, hit["fields"]["edition"][0])
            hits.append(Hit(recording_id, key if order == Order.RELEVANCE else 0.0))
        return hits, found["total"]["value"]

    def _hits(self, part: str, query: Json, limit: int, *fields: str) -> list[Json]:
        body = {**_reading(query, *fields), "size": limit}
        return [hit["fields"] for hit in self._ask(part, [body])[0]["hits"]["hits"]]

    def _ask(self, part: str, bodies: Sequence[Json]) -> list[Json]:
        if not self.recording_count:
            return [_NO_HITS for _ in bodies]
        try:
            return self._client.searches([(live_alias(self._client, part), one) for one in bodies], self._preference)
        except MissingIndexError as error:
            raise OutageError("the index is missing from OpenSearch; `dimts reindex` builds it again") from error

    def _measure(self) -> Sizes:
        requests = [
            (live_alias(self._client, RECORDINGS), {**_COUNTING, "aggs": {"last": {"max": {"field": "searchable"}}}}),
            (live_alias(self._client, PASSAGES), _COUNTING),
        ]
        recordings, passages = self._client.searches(requests, self._preference)
        last = recordings["aggregations"]["last"]["value"] or 0.0
        return Sizes(recordings["hits"]["total"]["value"], passages["hits"]["total"]["value"], last)


def _reading(query: Json, *fields: str) -> Json:
    return {"query": query, "docvalue_fields": fields, "stored_fields": "_none_", "track_total_hits": False}


def _binary(values: list[str]) -> bytes:
    """The server leaves the padding out of its base64. msgspec reads it in half the standard library's time."""
    return msgspec.convert(values[0] + "=" * (-len(values[0]) % 4), bytes)
