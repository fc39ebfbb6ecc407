"""Makes a lattice from what a model heard or, where there are only words, from those."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK, pronounce_words
from dimts.core.amharic.spoken import spell_out
from dimts.core.domain.transcript import ABSENT, CHOICES, COST_STEPS_PER_NAT, Lattice, Word
from dimts.core.speech.acoustic import FRAME_MS, LogProbs

_WIDEST_NATS = 7.9
_SURELY_BLANK_NATS = 4.5  # a frame is left out when its best phoneme is this far below the blank


def heard_lattice(log_probs: LogProbs, start_ms: int) -> Lattice:
    return timed_lattice(log_probs, start_ms + FRAME_MS * np.arange(len(log_probs)))


def timed_lattice(log_probs: LogProbs, times_ms: NDArray[np.integer]) -> Lattice:
    frames = np.flatnonzero(log_probs[:, BLANK] - log_probs[:, 1:].max(axis=1) < _SURELY_BLANK_NATS)
    choices = np.argsort(-log_probs[frames], axis=1)[:, :CHOICES]
    chosen = np.take_along_axis(log_probs[frames], choices, axis=1)
    below = chosen[:, :1] - chosen
    costs = np.where(below > _WIDEST_NATS, ABSENT, np.rint(below * COST_STEPS_PER_NAT))
    return Lattice(times_ms[frames].astype(np.int32), choices.astype(np.uint8), costs.astype(np.uint8))


def spelled_lattice(words: Sequence[Word]) -> Lattice:
    """Each word's phonemes, certain, and spread evenly over its time. A blank row keeps a doubled phoneme apart."""
    times: list[int] = []
    said = bytearray()
    for word in words:
        sounds = b"".join(pronounce_words(spell_out(word.text)))
        for number, phoneme in enumerate(sounds):
            row = bytes([BLANK, phoneme]) if said and said[-1] == phoneme else bytes([phoneme])
            said += row
            times += [word.start_ms + (word.end_ms - word.start_ms) * number // len(sounds)] * len(row)
    choices, costs = np.zeros((len(said), CHOICES), np.uint8), np.full((len(said), CHOICES), ABSENT, np.uint8)
    choices[:, 0], costs[:, 0] = said, 0
    return Lattice(np.maximum.accumulate(np.array(times, np.int32)), choices, costs)
