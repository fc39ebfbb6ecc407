"""Small searchable collections, made from text and taken through the real indexer."""

import asyncio
import hashlib

from dimts.core.amharic.spoken import spell_out
from dimts.core.backends.tantivy_index import TantivyIndex
from dimts.core.domain import keys
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.transcript import Origin, Transcript, Word
from dimts.core.speech.lattices import spelled_lattice
from dimts.indexer.handler import Indexer
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import SearchRequest

WORD_MS = 500


def timed(text, confidence=1.0):
    return tuple(Word(word, n * WORD_MS, (n + 1) * WORD_MS, confidence) for n, word in enumerate(text.split()))


def written(text):
    """As a publisher's captions."""
    return Transcript(timed(text), spelled_lattice(timed(text)), Origin.PUBLISHER)


def misheard(text, as_text):
    """The recogniser wrote `as_text`, while its lattice holds `text`. Both must have as many words."""
    pairs = zip(timed(as_text), text.split(), strict=True)
    words = tuple(Word(w.text, w.start_ms, w.end_ms, 0.99 if w.text == said else 0.3) for w, said in pairs)
    return Transcript(words, spelled_lattice(timed(spell_out(text))))


class Collection:
    def __init__(self, store, data, index=None):
        self.store = store
        self.index = index or TantivyIndex(data / "index")
        self.searcher = Searcher(store, self.index)

    def submit(self, name, said, **facts):
        """Store a recording as the recogniser leaves it, and return its id."""
        transcript = written(said) if isinstance(said, str) else said
        facts = {"title": name, "duration_ms": len(transcript.words) * WORD_MS, **facts}
        record = Recording(id=id_of(name), state=State.TRANSCRIBED, **facts)
        self.store.blobs.write(keys.transcript(record.id), transcript.to_bytes())
        self.store.submit(record.queued(Stage.INDEX))
        return record.id

    def add(self, **sayings):
        for name, said in sayings.items():
            self.submit(name, said)
        self.settle()
        return self

    def settle(self):
        """Index all that waits for it."""

        async def work():
            indexer = Indexer(self.store, self.index)
            waiting = [record for record in self.store.every(Recording, {}) if record.stage == Stage.INDEX]
            changes = await asyncio.gather(*(indexer.handle(record, lambda _: None) for record in waiting))
            self.store.recordings.swap([change(record) for change, record in zip(changes, waiting, strict=True)])

        asyncio.run(work())

    def search(self, query, **options):
        return self.searcher.search(SearchRequest(query=query, **options))

    def titles(self, query, **options):
        """Of the recordings that match in full, best first."""
        reply = self.search(query, **{"page_size": 100, **options})
        return [] if reply.partial else [result.recording.title for result in reply.results]


def id_of(name):
    return hashlib.sha256(name.encode()).hexdigest()[:24]
