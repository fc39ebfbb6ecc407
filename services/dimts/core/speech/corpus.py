"""Sentences as numbered words, small enough to hold for tens of millions of words."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import WORD, pronounce
from dimts.core.speech.ngram_counts import Nodes

END = 0  # the word with no phonemes, which follows each sentence


@dataclass(frozen=True, slots=True, eq=False)
class Corpus:
    """A word is its phonemes: ዓለም and አለም are one word, with the spelling that the text uses more."""

    sounds: list[bytes]
    spellings: list[str]
    words: Nodes

    @classmethod
    def of(cls, sentences: Iterable[str]) -> Self:
        forms, written = {"": END}, array("i")
        for sentence in sentences:
            if found := WORD.findall(sentence):
                written.extend([forms.setdefault(form, len(forms)) for form in found])
                written.append(END)
        tokens, spelled = np.frombuffer(written, np.int32), list(forms)
        del forms
        word_of, numbers, spellings = np.zeros(len(spelled), np.int32), {b"": END}, [""]
        for form in np.argsort(-np.bincount(tokens, minlength=len(spelled)), kind="stable").tolist():
            word_of[form] = number = numbers.setdefault(pronounce(spelled[form]), len(numbers))
            if number == len(spellings):
                spellings.append(spelled[form])
        return cls(list(numbers), spellings, word_of[tokens])

    def with_words(self, words: Nodes) -> Self:
        """Another text in the same words, less those that it does not use."""
        used = np.bincount(words, minlength=len(self.sounds)) > 0
        used[END] = True
        sounds, spellings = list(compress(self.sounds, used)), list(compress(self.spellings, used))
        return type(self)(sounds, spellings, (np.cumsum(used, dtype=np.int32) - 1)[words])

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.words, minlength=len(self.sounds))

    @property
    def size(self) -> int:
        """In words."""
        return int(np.count_nonzero(self.words))

    def phonemes(self) -> NDArray[np.uint8]:
        """The text with a boundary after each word, and so with two after each sentence."""
        said = np.frombuffer(b"\0".join([*self.sounds, b""]), np.uint8)
        text: NDArray[np.uint8] = _joined(said, np.append(0, np.flatnonzero(said == 0) + 1), self.words)
        return text


@njit(cache=True, nogil=True)
def _joined(said: NDArray[np.uint8], starts: NDArray[np.int64], words: Nodes) -> NDArray[np.uint8]:
    length = 0
    for word in words:
        length += starts[word + 1] - starts[word]
    text, length = np.empty(length, np.uint8), 0
    for word in words:
        for place in range(starts[word], starts[word + 1]):
            text[length] = said[place]
            length += 1
    return text
