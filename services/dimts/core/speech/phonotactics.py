"""How well a language's phoneme n-grams fit what was heard, allowing for what else each sound might have been."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK
from dimts.core.speech import bundled
from dimts.core.speech.acoustic import LogProbs

TABLES = bundled.FOLDER / "phonotactics.npz"
STEPS_PER_NAT = 8

_CHOICES = 3
_MISHEARD = 0.05  # the chance that an n-gram says nothing about the language; it limits what one error can cost
_RATIOS = np.exp(np.arange(256, dtype=np.uint8).view(np.int8) / STEPS_PER_NAT).astype(np.float32)

# One axis for each phoneme of an n-gram: how much likelier the last is after the others than anywhere, in steps.
Table = NDArray[np.int8]


@dataclass(frozen=True, slots=True, eq=False)
class Sounds:
    """The phonemes of the best path, each with its likeliest alternatives."""

    choices: NDArray[np.intp]  # sounds, _CHOICES
    chances: NDArray[np.float32]

    @classmethod
    def heard(cls, log_probs: LogProbs) -> Self:
        best = log_probs.argmax(axis=1)
        said = best != BLANK
        starts = np.flatnonzero((np.diff(best, prepend=BLANK) != 0)[said])
        summed = np.add.reduceat(np.exp(log_probs[said, 1:]), starts)
        choices = np.argsort(-summed, axis=1)[:, :_CHOICES]
        chances = np.take_along_axis(summed, choices, axis=1)
        return cls(choices + 1, chances / chances.sum(axis=1, keepdims=True))

    def __len__(self) -> int:
        return len(self.choices)

    def fit(self, table: Table) -> float:
        """The mean log likelihood ratio of the n-grams, against the same phonemes in any order.

        Sound that is too poor to tell gives about 0, where scoring the best path alone would call it foreign.
        """
        grams = len(self) - table.ndim + 1
        if grams < 1:
            return 0.0
        places, chances = np.zeros((grams, 1), np.intp), np.ones((grams, 1), np.float32)
        for offset, size in enumerate(table.shape):
            places = (size * places[:, :, None] + self.choices[offset : offset + grams, None]).reshape(grams, -1)
            chances = (chances[:, :, None] * self.chances[offset : offset + grams, None]).reshape(grams, -1)
        ratios = (chances * _RATIOS[table.view(np.uint8).take(places)]).sum(axis=1)
        return float(np.log(_MISHEARD + (1 - _MISHEARD) * ratios).mean())


@cache
def tables() -> dict[str, Table]:
    """`amharic`, from much text; `tigrinya` and `amharic_rival`, from translations of one text, for a fair contest."""
    with np.load(TABLES) as stored:
        return dict(stored)
