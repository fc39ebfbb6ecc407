"""The collection's words as an index of their own, since a stock server cannot list a field's terms by frequency.

A word's document says, for each field, in how many recordings it is, and the keys that lead to it. Counts only rise
until the next rebuild, and rise before the recording is written, so a word that can be found is never missing here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from dimts.core.backends.opensearch_client import Change, Json
from dimts.core.search.analysis import LINK
from dimts.core.search.index import Entry
from dimts.core.search.tree import Field

LINKED = (Field.FAMILIES, Field.SKELETONS, Field.SPELLINGS)
PLAIN = (Field.WORDS, Field.TITLE)
COUNTED = (*PLAIN, *LINKED)

MAPPINGS = {
    "properties": {
        "word": {"type": "keyword"},
        "counts": {"properties": {field: {"type": "integer", "index": False} for field in COUNTED}},
        "keys": {"properties": {field: {"type": "keyword", "doc_values": False} for field in LINKED}},
        "commit": {"type": "object", "enabled": False},
    }
}

_ADDING = """
for (one in params.counts.entrySet()) { ctx._source.counts.merge(one.getKey(), one.getValue(), (a, b) -> a + b) }
ctx._source.keys.putAll(params.keys)
"""
_CONFLICTS = 50  # every writer adds to the commonest words


class Found(NamedTuple):
    frequency: int  # in the field that was asked about
    word: str
    plain_counts: dict[Field, int]  # which a search often asks for next


class Tally:
    """The words of some entries, on their way to the vocabulary."""

    def __init__(self) -> None:
        self._counts: dict[Field, Counter[str]] = {field: Counter() for field in COUNTED}

    def __len__(self) -> int:
        return sum(map(len, self._counts.values()))

    def add(self, entry: Entry, counted: Collection[str] = ()) -> list[str]:
        """Returns a digest of each field. Given back as `counted`, they keep what is unchanged from counting twice."""
        digests = []
        for field, counts in self._counts.items():
            tokens = set(" ".join(entry.fields.get(field, ())).split())
            text = " ".join([entry.recording.id, field, *sorted(tokens)])
            digests.append(blake2b(text.encode(), digest_size=8).hexdigest())
            if digests[-1] not in counted:
                counts.update(tokens)
        return digests

    def changes(self, *, are_first: bool = False) -> Iterator[Change]:
        words: defaultdict[str, tuple[Json, Json]] = defaultdict(lambda: ({}, {}))
        for field, tokens in self._counts.items():
            for token, count in tokens.items():
                key, _, word = token.partition(LINK) if field in LINKED else ("", "", token)
                counts, keys = words[word]
                counts[field] = count
                if field in LINKED:
                    keys.setdefault(field, []).append(key)
        for word, (counts, keys) in words.items():
            document = {"word": word, "counts": counts, "keys": keys}
            if are_first:
                yield Change("index", {"_id": word}, document)
            else:
                adding = {"script": {"source": _ADDING, "params": document}, "upsert": document}
                yield Change("update", {"_id": word, "retry_on_conflict": _CONFLICTS}, adding)


def starting(field: Field, prefix: str, limit: int) -> Json:
    """A search for `Snapshot.starting`. In a linked field the prefix is a whole key."""
    if field in LINKED:
        return _commonest({"term": {f"keys.{field}": prefix.removesuffix(LINK)}}, field, limit)
    return _commonest({"prefix": {"word": prefix}}, field, limit)


def exactly(words: Sequence[str]) -> Json:
    return _commonest({"terms": {"word": words}}, Field.WORDS, len(words))


def found(reply: Json) -> list[Found]:
    keys = (hit["sort"] for hit in reply["hits"]["hits"])
    return [Found(count, word, dict(zip(PLAIN, others, strict=True))) for count, word, *others in keys]


def _commonest(query: Json, field: Field, limit: int) -> Json:
    """All that is wanted comes as sort keys, so the server fetches no document."""
    first, *others = ({f"counts.{one}": {"order": "desc", "missing": 0}} for one in (field, *PLAIN))
    order = [first, {"word": "asc"}, *others]
    return {"query": query, "sort": order, "size": limit, "stored_fields": "_none_", "track_total_hits": False}
