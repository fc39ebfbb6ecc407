"""What a fixed vocabulary does to a text: how much it covers, and which stretches it covers whole."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from dimts.core.speech.corpus import END, Corpus

_SIZES = (1_000, 5_000, 20_000, 65_000, 200_000, 500_000, 1_000_000)


class Coverage(msgspec.Struct):
    vocabulary: int
    text: float  # the share of the text's running words
    held_out: float | None


def ranks(corpus: Corpus) -> NDArray[np.int32]:
    """Each word's place among the commonest, from 1. `END` has 0."""
    places = np.zeros(len(corpus.sounds), np.int32)
    places[1 + np.argsort(-corpus.counts[1:], kind="stable")] = np.arange(1, len(places))
    return places


def coverage(corpus: Corpus, held_out: list[bytes]) -> list[Coverage]:
    distinct = len(corpus.sounds) - 1
    covered = np.cumsum(np.sort(corpus.counts[1:])[::-1]) / corpus.size
    place = dict(zip(corpus.sounds, ranks(corpus).tolist(), strict=True))
    held = np.array([place.get(sound, distinct + 1) for sound in held_out if sound])
    return [
        Coverage(
            size, round(float(covered[size - 1]), 4), round(float(np.mean(held <= size)), 4) if len(held) else None
        )
        for size in (*(size for size in _SIZES if size < distinct), distinct)
    ]


def minimal_blocks(corpus: Corpus, vocabulary: int, shortest: int) -> Corpus:
    """Only the runs of at least `shortest` words that are all among the commonest, each as a sentence."""
    words = np.where((ranks(corpus) <= vocabulary)[corpus.words], corpus.words, END).astype(np.int32)
    lengths = np.diff(np.flatnonzero(words == END), prepend=-1)
    return corpus.with_words(words[np.repeat(lengths > shortest, lengths)])
