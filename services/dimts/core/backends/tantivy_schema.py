"""Entries as Tantivy's documents, and the query tree as its queries. No text goes through its query parser."""

import math
import zlib
from collections.abc import Sequence
from pathlib import Path

import tantivy
from tantivy import Document, FieldType, Occur, Query, Schema

from dimts.core.domain.recording import Recording
from dimts.core.search.index import Entry
from dimts.core.search.tree import POSITIONAL, AllOf, Among, AnyOf, BestOf, Chosen, Field, Filter, Flat, Node, Run

_FEW_TOKENS = 128
_UNDATED = 1e15  # sorts after every date


def _filterable() -> tantivy.SchemaBuilder:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("source", tokenizer_name="raw", index_option="basic")
    for name in ("published", "duration_ms", "searchable"):
        builder.add_float_field(name, fast=True)
    return builder.add_unsigned_field("at", fast=True).add_unsigned_field("size", fast=True)  # in the file of sheets


def _recording_schema() -> Schema:
    builder = _filterable().add_float_field("newest", fast=True).add_float_field("oldest", fast=True)
    for field in Field:
        option = "position" if field in POSITIONAL else "basic"
        builder.add_text_field(field, tokenizer_name="whitespace", index_option=option)
    return builder.build()


# "whitespace" is built in, so a reopened index has it; unlike the default, it drops no long word.
RECORDINGS = _recording_schema()
PASSAGES = (
    _filterable()
    .add_unsigned_field("first_row", fast=True)
    .add_text_field("grams", tokenizer_name="whitespace", index_option="freq")
    .build()
)


def create(folder: Path, schema: Schema) -> tantivy.Index:
    folder.mkdir(parents=True)
    return tantivy.Index(schema, str(folder))


def recording_document(entry: Entry, sheet_at: int) -> Document:
    document = _document(entry.recording, sheet_at, len(entry.sheet))
    # Tantivy would break ties by where a document lies, which a merge changes between one page and the next.
    published, own = entry.recording.published_at, zlib.crc32(entry.recording.id.encode())
    document.add_float("oldest", _UNDATED + own if published is None else published + own / 2**32)
    document.add_float("newest", _UNDATED + own if published is None else own / 2**32 - published)
    for field, values in entry.fields.items():
        for value in values:
            document.add_text(field, value)
    return document


def passage_document(recording: Recording, grams: str, first_row: int, rows_at: int, row_count: int) -> Document:
    document = _document(recording, rows_at, row_count)
    document.add_unsigned("first_row", first_row)
    document.add_text("grams", grams)
    return document


def _document(recording: Recording, at: int, size: int) -> Document:
    document = Document()
    document.add_text("id", recording.id)
    document.add_text("source", recording.source_id)
    if recording.published_at is not None:
        document.add_float("published", recording.published_at)
    document.add_float("duration_ms", recording.duration_ms)
    document.add_float("searchable", recording.searchable_at)
    document.add_unsigned("at", at)
    document.add_unsigned("size", size)
    return document


def compiled(node: Node) -> Query:
    match node:
        case Run(field, (token,), weight):  # a phrase of one word would panic
            return Query.boost_query(Query.term_query(RECORDINGS, field, token, "freq"), weight)
        case Run(field, tokens, weight):
            return Query.boost_query(Query.phrase_query(RECORDINGS, field, list(tokens)), weight)
        case Among(field, tokens, score):
            return Query.const_score_query(among(RECORDINGS, field, tokens), score)
        case Chosen(scores):
            ids_by_score: dict[float, list[str]] = {}
            for recording_id, score in scores.items():
                ids_by_score.setdefault(score, []).append(recording_id)
            return any_of([Query.const_score_query(among(RECORDINGS, "id", ids), s) for s, ids in ids_by_score.items()])
        case Flat(part, score):
            return Query.const_score_query(compiled(part), score)
        case AnyOf(parts):
            return any_of([compiled(part) for part in parts])
        case BestOf(parts):
            return Query.disjunction_max_query([compiled(part) for part in parts])
        case AllOf(required, preferred, excluded):
            clauses = [(Occur.Must, compiled(part)) for part in required] or [(Occur.Must, Query.all_query())]
            clauses += [(Occur.Should, compiled(part)) for part in preferred]
            return Query.boolean_query(clauses + [(Occur.MustNot, compiled(part)) for part in excluded])


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def among(schema: Schema, field: str, tokens: Sequence[str]) -> Query:
    if len(tokens) > _FEW_TOKENS:  # a set is slow to build, and then quick
        return Query.term_set_query(schema, field, tokens)
    return any_of([Query.term_query(schema, field, token, "basic") for token in tokens])


def filtered(schema: Schema, query: Query, where: Filter) -> Query:
    lists = {"id": where.recording_ids, "source": where.source_ids}
    tests = [among(schema, field, ids) for field, ids in lists.items() if ids]
    ranges = {"published": where.published, "duration_ms": where.duration_ms, "searchable": where.searchable}
    for field, (low, high) in ranges.items():
        if low is not None or high is not None:
            bounds = (-math.inf if low is None else float(low), math.inf if high is None else float(high))
            tests.append(Query.range_query(schema, field, FieldType.Float, *bounds, include_upper=False))
    if not tests:
        return query  # a bare union lets Tantivy skip whole blocks of poor documents
    return Query.boolean_query([(Occur.Must, query), *((Occur.Must, Query.const_score_query(t, 0)) for t in tests)])
