"""Shared by the search benchmarks: recognised speech as a collection, queries for it, and the truth about them."""

import argparse
import gzip
import json
import random
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from held_out_speech import Heard

from dimts.core.amharic.letters import fold
from dimts.core.amharic.phonemes import WORD
from dimts.core.backends.embedded import open_store
from dimts.core.backends.tantivy_index import TantivyIndex
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Lattice, Transcript
from dimts.core.search import analysis
from dimts.core.speech.acoustic import FRAME_MS
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.lattices import heard_lattice


@dataclass(frozen=True)
class Programme:
    said: str
    transcript: Transcript

    @cached_property
    def _keys(self) -> list[str]:
        return keys_of(self.said)

    def says(self, query: str) -> bool:
        return f" {' '.join(keys_of(query))} " in f" {' '.join(self._keys)} "

    def might_say(self, query: str) -> bool:
        """Each word has a possible relative here. Judged by letters alone, not by the analyser under test."""
        joined = "".join(self._keys)
        return all(key in joined or any(_related(key, other) for other in self._keys) for key in keys_of(query))


def programmes(clips: Sequence[Heard], decoder: Decoder, clips_each: int) -> list[Programme]:
    made = []
    for first in range(0, len(clips), clips_each):
        group, words, lattices, start_ms = clips[first : first + clips_each], [], [], 0
        for clip in group:
            words += decoder.words(clip.log_probs, start_ms)
            lattices.append(heard_lattice(clip.log_probs, start_ms))
            start_ms += len(clip.log_probs) * FRAME_MS
        made.append(Programme(" ".join(c.said for c in group), Transcript(tuple(words), Lattice.joined(lattices))))
    return made


def record(name: str, transcript: Transcript, **facts: object) -> Recording:
    duration_ms = transcript.words[-1].end_ms if transcript.words else 0
    return Recording(id=name, state=State.SEARCHABLE, duration_ms=duration_ms, searchable_at=time.time(), **facts)


@contextmanager
def collection(folder: Path, made: Sequence[Programme]) -> Iterator[tuple[Store, TantivyIndex]]:
    """A programme's id is its number."""
    shutil.rmtree(folder, ignore_errors=True)
    with open_store(folder) as store:
        records = store.recordings.create([record(str(n), one.transcript) for n, one in enumerate(made)])
        index = TantivyIndex(folder / "index")
        index.rebuild((analysis.entry(r, made[int(r.id)].transcript) for r in records), analysis.VERSION)
        yield store, index


def news(options: argparse.Namespace) -> list[str]:
    with gzip.open(options.corpora / "text/enh-news/articles.jsonl.gz", "rt", encoding="utf-8") as articles:
        return [json.loads(line)["text"] for line in articles]


def queries(texts: Iterable[str], words: int, count: int, min_letters: int) -> list[str]:
    """Single words or neighbouring pairs, each as likely as any other."""
    split = (WORD.findall(text) for text in texts)
    runs = (run for text in split for run in (pairwise(text) if words == 2 else zip(text)))
    distinct = sorted({" ".join(run) for run in runs if min(map(len, run)) >= min_letters})
    return random.Random(0).sample(distinct, min(count, len(distinct)))


def keys_of(text: str) -> list[str]:
    return list(map(fold, WORD.findall(text)))


@cache
def _related(one: str, other: str) -> bool:
    """They share three consonants in a row, and most of the shorter word."""
    rows, other_rows = ([ord(letter) // 8 for letter in word] for word in (one, other))
    if len(set(rows) & set(other_rows)) < 2:
        return False
    shared = SequenceMatcher(None, rows, other_rows, autojunk=False).find_longest_match().size
    return shared >= max(3, 0.6 * min(len(one), len(other)))
