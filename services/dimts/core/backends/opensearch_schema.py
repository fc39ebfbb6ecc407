"""Entries as OpenSearch's documents, and the query tree as its queries. No text goes through its query parser."""

import struct
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from dimts.core.backends.opensearch_client import Change, Json
from dimts.core.backends.opensearch_vocabulary import LINKED
from dimts.core.domain.recording import Recording
from dimts.core.search.days import day_of
from dimts.core.search.index import Entry
from dimts.core.search.sheet import ROW_BYTES, Sheet
from dimts.core.search.tree import POSITIONAL, AllOf, Among, AnyOf, BestOf, Chosen, Field, Filter, Flat, Node, Run

RECORDINGS, PASSAGES, VOCABULARY = PARTS = ("recordings", "passages", "vocabulary")
PASSAGE_HEAD = struct.Struct("<IH")  # its first row, and the size of the recording's id; then that id, then the rows

_BM25_SCALE = 2.2  # k1 + 1, a factor that Lucene leaves out and the plan's other scores allow for
_NOTHING: Json = {"match_none": {}}
_BINARY = {"type": "binary", "doc_values": True}  # read without unpacking a block of stored fields
_SHARED = {
    "id": {"type": "keyword"},
    "edition": {"type": "keyword"},
    "source": {"type": "keyword"},
    **{name: {"type": "double"} for name in ("published", "duration_ms", "searchable")},
}


def _tokens(kept: str) -> Json:
    return {"type": "text", "analyzer": "whitespace", "index_options": kept, "norms": kept != "docs"}


RECORDING_MAPPINGS: Json = {
    "_source": {"enabled": False},
    "properties": {
        **_SHARED,
        **{one.value: _tokens("positions" if one in POSITIONAL else "docs") for one in Field if one not in LINKED},
        "day": {"type": "long"},
        "sheet": _BINARY,
        "tallied": {"type": "keyword"},
    },
}
PASSAGE_MAPPINGS: Json = {
    "_source": {"enabled": False},
    "properties": {**_SHARED, "grams": _tokens("freqs"), "rows": _BINARY},
}


def edition(entry: Entry) -> str:
    """Names one transcript of one recording."""
    return blake2b(entry.recording.id.encode() + entry.sheet, digest_size=12).hexdigest()


def recording_change(entry: Entry, tallied: Sequence[str]) -> Change:
    published = entry.recording.published_at
    document = {
        **_shared(entry.recording, edition(entry)),
        **{field.value: values for field, values in entry.fields.items() if field not in LINKED},
        "day": None if published is None else day_of(published),
        "sheet": Sheet(entry.sheet).without_rows(),
        "tallied": tallied,
    }
    return Change("index", {"_id": entry.recording.id}, document)


def passage_changes(entry: Entry) -> list[Change]:
    shared, name = _shared(entry.recording, edition(entry)), entry.recording.id.encode()
    rows = memoryview(entry.sheet)[Sheet(entry.sheet).rows_at :]
    changes = []
    for number, (first, end, grams) in enumerate(entry.passages):
        packed = PASSAGE_HEAD.pack(first, len(name)) + name + rows[first * ROW_BYTES : end * ROW_BYTES]
        document = {**shared, "grams": grams, "rows": packed}
        changes.append(Change("index", {"_id": f"{entry.recording.id}/{number}"}, document))
    return changes


def _shared(recording: Recording, its_edition: str) -> Json:
    return {
        "id": recording.id,
        "edition": its_edition,
        "source": recording.source_id,
        "published": recording.published_at,
        "duration_ms": recording.duration_ms,
        "searchable": recording.searchable_at,
    }


def compiled(node: Node) -> Json:
    match node:
        case Run(field, (token,), weight):
            return {"term": {field: {"value": token, "boost": weight * _BM25_SCALE}}}
        case Run(field, tokens, weight):
            phrase = {"query": " ".join(tokens), "boost": weight * _BM25_SCALE}
            return {"match_phrase": {field: phrase}} if all(tokens) else _NOTHING
        case Among(field, tokens, score):
            return _flat(among(field, tokens), score)
        case Chosen(scores):
            ids_by_score: dict[float, list[str]] = {}
            for recording_id, score in scores.items():
                ids_by_score.setdefault(score, []).append(recording_id)
            return any_of(_flat(among("id", ids), score) for score, ids in ids_by_score.items())
        case Flat(part, score):
            return _flat(compiled(part), score)
        case AnyOf(parts):
            return any_of(map(compiled, parts))
        case BestOf(parts):
            rivals = _possible(map(compiled, parts))
            return {"dis_max": {"queries": rivals}} if len(rivals) > 1 else any_of(rivals)
        case AllOf((only,), (), ()):
            return compiled(only)
        case AllOf(required, preferred, excluded):
            musts = [compiled(part) for part in required] or [{"match_all": {}}]
            shoulds, nots = (_possible(map(compiled, parts)) for parts in (preferred, excluded))
            return {"bool": {"must": musts, "should": shoulds, "must_not": nots}}


def coarse(node: Node) -> Node:
    """Matches the same recordings with fewer clauses: a word's forms in one field all score as the best of them."""
    match node:
        case Flat(part, score):
            return Flat(coarse(part), score)
        case AnyOf(parts):
            return AnyOf(tuple(map(coarse, parts)))
        case AllOf(required, preferred, excluded):
            return AllOf(*(tuple(map(coarse, parts)) for parts in (required, preferred, excluded)))
        case BestOf(parts):
            merged: dict[Field, Among] = {}
            for one in parts:
                if isinstance(one, Among):
                    before = merged.get(one.field, Among(one.field, (), 0))
                    merged[one.field] = Among(one.field, before.tokens + one.tokens, max(before.score, one.score))
            return BestOf((*merged.values(), *(coarse(one) for one in parts if not isinstance(one, Among))))
    return node


def any_of(queries: Iterable[Json]) -> Json:
    found = _possible(queries)
    return {"bool": {"should": found}} if len(found) > 1 else found[0] if found else _NOTHING


def among(field: str, tokens: Sequence[str]) -> Json:
    return {"term": {field: tokens[0]}} if len(tokens) == 1 else {"terms": {field: tokens}} if tokens else _NOTHING


def filtered(query: Json, where: Filter) -> Json:
    lists = {"id": where.recording_ids, "source": where.source_ids}
    tests = [among(field, ids) for field, ids in lists.items() if ids]
    ranges = {"published": where.published, "duration_ms": where.duration_ms, "searchable": where.searchable}
    for field, (low, high) in ranges.items():
        if low is not None or high is not None:
            tests.append({"range": {field: {"gte": _finite(low), "lt": _finite(high)}}})
    return {"bool": {"must": query, "filter": tests}} if tests else query


def _finite(bound: float | None) -> float | None:
    """JSON has no infinity."""
    return None if bound is None else min(max(float(bound), -1e300), 1e300)


def _flat(query: Json, score: float) -> Json:
    return query if query is _NOTHING else {"constant_score": {"filter": query, "boost": score}}


def _possible(queries: Iterable[Json]) -> list[Json]:
    return [query for query in queries if query is not _NOTHING]
