"""One build of the cluster's index: its three OpenSearch indexes, and what is written to them.

Each index has an alias of its own, which writers use, so that a write meant for one build never lands in another.
"""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from dimts.core.backends import opensearch_schema as schema
from dimts.core.backends import opensearch_vocabulary as vocabulary
from dimts.core.backends.opensearch_client import LONG_SECONDS, WRITE_SECONDS, Change, Client, Json, MissingIndexError
from dimts.core.backends.opensearch_schema import PARTS, PASSAGES, RECORDINGS, VOCABULARY
from dimts.core.domain.errors import OutageError
from dimts.core.search.index import Entry

FORMAT = 1
BUILDS = "build."
COMMIT = "last commit"  # a document in the vocabulary; no word has a space

_ENTRIES_A_BATCH, _WORDS_A_BATCH, _SENDERS = 16, 5000, 2
_TALLIED_TOKENS = 1_000_000  # bounds the memory of a rebuild
_PAUSES = (1, 2, 4, 8, 15)  # so that a hiccup does not undo hours of work
_DEEPEST_PAGE = 100_000_000

Refusals = dict[str, str]  # recording id: why
_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")


class Build:
    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self.name = name
        self.indexes = {part: f"{client.prefix}{BUILDS}{name}.{part}" for part in PARTS}
        self._aliases = {part: f"{index}.writing" for part, index in self.indexes.items()}

    def fill(self, entries: Iterable[Entry], analyser: str, shards: int) -> Refusals:
        """Make it, and leave it ready to be searched."""
        kinds = (schema.RECORDING_MAPPINGS, schema.PASSAGE_MAPPINGS, vocabulary.MAPPINGS)
        for part, mappings in zip(PARTS, kinds, strict=True):
            sizes = {"number_of_shards": 1 if part == VOCABULARY else shards, "max_result_window": _DEEPEST_PAGE}
            self._client.create_index(self.indexes[part], self._aliases[part], mappings, **sizes)
        refused = self._add_all(entries)
        self._client.refresh(*self.indexes.values(), seconds=LONG_SECONDS)
        self.write([], list(refused), analyser)
        return refused

    def write(self, entries: Sequence[Entry], dropped_ids: Sequence[str], analyser: str) -> Refusals:
        """In an order that lets a second attempt finish whatever the first left undone."""
        ids, tally = [entry.recording.id for entry in entries], vocabulary.Tally()
        counted = self._counted(ids)
        tallied = [(entry, tally.add(entry, counted)) for entry in entries]
        self._add_words(list(tally.changes()))
        refused = self._add(tallied)
        gone = [*(one for one in dropped_ids if one not in ids), *refused]
        self._client.bulk(self._aliases[RECORDINGS], [Change("delete", {"_id": one}) for one in gone])
        self._client.refresh(*self._aliases.values())
        kept = [schema.edition(entry) for entry in entries if entry.recording.id not in refused]
        stale = {"bool": {"filter": schema.among("id", ids + gone), "must_not": schema.among("edition", kept)}}
        path = f"{self._aliases[PASSAGES]}/_delete_by_query"
        self._client.call("POST", path, {"query": stale}, seconds=WRITE_SECONDS, refresh="true")
        self._commit(analyser)
        return refused

    def _add_all(self, entries: Iterable[Entry]) -> Refusals:
        """The next batch is analysed while the last is sent."""
        tally, is_first, source = vocabulary.Tally(), True, iter(entries)
        sent: list[Future[Refusals]] = []
        with ThreadPoolExecutor(_SENDERS) as senders:
            while batch := [(entry, tally.add(entry)) for entry in islice(source, _ENTRIES_A_BATCH)]:
                if len(sent) >= _SENDERS:
                    sent[-_SENDERS].result()
                sent.append(senders.submit(_patiently, self._add, batch))
                if len(tally) > _TALLIED_TOKENS:
                    self._add_all_words(tally.changes(are_first=is_first))
                    tally, is_first = vocabulary.Tally(), False
            self._add_all_words(tally.changes(are_first=is_first))
        return {one: why for sending in sent for one, why in sending.result().items()}

    def _add(self, tallied: Sequence[tuple[Entry, list[str]]]) -> Refusals:
        changes = {
            PASSAGES: [(entry, change) for entry, _ in tallied for change in schema.passage_changes(entry)],
            RECORDINGS: [(entry, schema.recording_change(entry, digests)) for entry, digests in tallied],
        }
        refused: dict[str, str] = {}
        for part, owned in changes.items():
            outcomes = self._client.bulk(self._aliases[part], [change for _, change in owned])
            refused |= {e.recording.id: one.refusal for (e, _), one in zip(owned, outcomes, strict=True) if one.refusal}
        return refused

    def _add_all_words(self, changes: Iterator[Change]) -> None:
        while batch := list(islice(changes, _WORDS_A_BATCH)):
            _patiently(self._add_words, batch)

    def _add_words(self, changes: Sequence[Change]) -> None:
        for outcome in self._client.bulk(self._aliases[VOCABULARY], changes):
            if not outcome.is_done:
                raise OutageError(outcome.refusal or "too many indexers are writing the vocabulary at once")

    def _counted(self, ids: Sequence[str]) -> set[str]:
        body = {"query": schema.among("id", ids), "size": len(ids), "docvalue_fields": ["tallied"]}
        hits = self._client.search(self._aliases[RECORDINGS], body)["hits"]["hits"]
        return {digest for hit in hits for digest in hit["fields"]["tallied"]}

    def _commit(self, analyser: str) -> None:
        """Which is how readers know to look again."""
        commit: Json = {"format": FORMAT, "analyser": analyser, "id": uuid.uuid4().hex}
        self._add_words([Change("index", {"_id": COMMIT}, {"commit": commit})])


def build_of(index: str) -> str:
    return index.split(".")[-2]


def _patiently(send: Callable[[_Batch], _Result], batch: _Batch) -> _Result:
    for pause in _PAUSES:
        try:
            return send(batch)
        except MissingIndexError:
            raise
        except OutageError:
            time.sleep(pause)
    return send(batch)
