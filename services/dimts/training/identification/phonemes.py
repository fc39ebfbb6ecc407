"""Counts the tables of `core.speech.phonotactics`: python -m dimts.training.identification.phonemes CORPORA"""

import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import COUNT, pronounce
from dimts.core.speech.phonotactics import STEPS_PER_NAT, TABLES, Table
from dimts.training.identification.text import AMHARIC_FILES, TIGRINYA_FILES, lines_of, news_lines

_SMOOTHING = 2  # made-up counts for each different phoneme that follows a context
_LEAST_NATS = -4


def count(text_folder: Path, target: Path) -> None:
    amharic, tigrinya = lines_of(text_folder, AMHARIC_FILES), lines_of(text_folder, TIGRINYA_FILES)
    everything = amharic + news_lines(text_folder, every=3)
    anywhere = _chances(everything, 1)

    def table(lines: list[str], order: int) -> Table:
        nats = np.log(_chances(lines, order) / anywhere)
        return np.asarray(np.rint(np.clip(nats, _LEAST_NATS, 15) * STEPS_PER_NAT), np.int8)

    np.savez_compressed(
        target, amharic=table(everything, 4), amharic_rival=table(amharic, 3), tigrinya=table(tigrinya, 3)
    )


def _chances(lines: list[str], order: int) -> NDArray[np.float64]:
    """Witten-Bell n-grams that run across words, since speech does not show where those end."""
    phonemes = np.frombuffer(b"".join(map(pronounce, lines)), np.uint8)
    chances = np.full(COUNT, 1 / COUNT)
    for length in range(1, order + 1):
        shape = (COUNT,) * length
        places = np.ravel_multi_index(tuple(sliding_window_view(phonemes, length).T), shape)
        counts = np.bincount(places, minlength=COUNT**length).reshape(shape)
        made_up = _SMOOTHING * np.maximum(1, np.count_nonzero(counts, axis=-1, keepdims=True))
        chances = (counts + made_up * chances) / (counts.sum(axis=-1, keepdims=True) + made_up)
    return chances


if __name__ == "__main__":
    count(Path(sys.argv[1]) / "text", TABLES)
