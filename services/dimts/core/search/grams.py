"""Short runs of phonemes, across word boundaries. A misheard phrase still shares many with the true one."""

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import FIRST_VOWEL

_PHONEMES, _CONSONANTS = 4, 3


class Grams:
    """All the grams of a long run of phonemes, of which any stretch can be taken as text."""

    def __init__(self, phonemes: bytes) -> None:
        sounds = np.frombuffer(phonemes, np.uint8)
        self._consonant_places = np.flatnonzero(sounds < FIRST_VOWEL)
        self._whole = _runs(sounds, _PHONEMES)
        self._consonants = _runs(sounds[self._consonant_places], _CONSONANTS)

    def between(self, first: int, end: int) -> str:
        """Those that start there, each followed by a space."""
        low, high = self._consonant_places.searchsorted((first, end)).tolist()
        whole = self._whole[first * (_PHONEMES + 1) : end * (_PHONEMES + 1)]
        return whole + self._consonants[low * (_CONSONANTS + 1) : high * (_CONSONANTS + 1)]


def grams_of(phonemes: bytes) -> list[str]:
    return Grams(phonemes).between(0, len(phonemes)).split()


def _runs(sounds: NDArray[np.uint8], length: int) -> str:
    text = np.full((max(0, len(sounds) - length + 1), length + 1), ord(" "), np.uint8)
    for place in range(length):
        text[:, place] = sounds[place : place + len(text)] + ord("@")
    return text.tobytes().decode("ascii")
