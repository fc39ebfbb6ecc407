"""How well the sound bears out each word of a transcript. A language model can write a word that was hardly heard."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK, COUNT
from dimts.core.domain.transcript import ABSENT, CHOICES, COST_STEPS_PER_NAT, Transcript


def first_rows(transcript: Transcript) -> NDArray[np.int64]:
    """Where each word starts in the lattice, and then where the last one ends."""
    starts = np.maximum.accumulate(np.array([word.start_ms for word in transcript.words], np.int32))
    return np.append(transcript.lattice.times_ms.searchsorted(starts), len(transcript.lattice.times_ms))


def strains(transcript: Transcript, rows: NDArray[np.int64], sounds: Sequence[bytes]) -> NDArray[np.float32]:
    """In nats: what its rows ask for each of a word's phonemes, and for not hearing anything else in them.

    Order is ignored, so that all words are done at once. The rows of a word without sounds go to the next word.
    """
    count, lattice, lengths = len(sounds), transcript.lattice, np.array(list(map(len, sounds)), np.int64)
    owners = np.minimum.accumulate(np.where(lengths, np.arange(count), count - 1)[::-1])[::-1]
    word_of_row, word_of_sound = np.repeat(owners, np.diff(rows)), np.repeat(np.arange(count), lengths)
    said = word_of_sound * COUNT + np.frombuffer(b"".join(sounds), np.uint8)
    foreign = np.full(count * COUNT, ABSENT, np.uint8)
    foreign[said] = foreign[BLANK::COUNT] = 0

    cheapest, unexplained = np.full(count * COUNT, ABSENT, np.uint8), np.full(len(word_of_row), ABSENT, np.uint8)
    for choice in range(CHOICES):
        heard, costs = word_of_row * COUNT + lattice.phonemes[rows[0] :, choice], lattice.costs[rows[0] :, choice]
        np.minimum.at(cheapest, heard, costs)
        np.minimum(unexplained, costs | foreign[heard], out=unexplained)
    steps = np.bincount(word_of_sound, cheapest[said], count) + np.bincount(word_of_row, unexplained, count)
    return (steps / COST_STEPS_PER_NAT).astype(np.float32)
