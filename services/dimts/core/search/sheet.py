"""A transcript laid out flat, so that a search reads only the few bytes that it needs and decodes nothing.

    header | keys | word of each token | words | lattice rows | text

A key is a token's hash above its position. Sorted, the keys are the recording's own inverted index.
A row is four phonemes, a byte of flags (the best choice always costs nothing), and three costs.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimts.core.domain.transcript import CHOICES, Origin, Transcript

ROW_BYTES = 2 * CHOICES
ENDS_WORD, AFTER_PAUSE = 1, 2

_POSITION_BITS = 24
_POSITIONS = (1 << _POSITION_BITS) - 1
_CLEAR_NATS, _CLEAR_CONFIDENCE = 4.0, 0.6
_PAUSE_MS = 1500  # no word, and no phrase said in one breath, holds a longer silence
_HEADER = struct.Struct("<IIIIII")  # is certain; keys, tokens, words, rows, bytes of text


class SheetWord(NamedTuple):
    start_ms: int
    end_ms: int
    row: int  # its first, in the lattice
    text: int  # where it starts, in bytes
    confidence: float
    strain: float  # how little the sound bears it out, in nats


_WORD = struct.Struct("<iiiiee")
_WORDS = np.dtype([(name, "<" + kind) for name, kind in zip(SheetWord._fields, _WORD.format[1:], strict=True)])


def token_key(token: str) -> int:
    return int.from_bytes(blake2b(token.encode(), digest_size=5).digest()) << _POSITION_BITS


def key_ranges(tokens: Iterable[str]) -> NDArray[np.uint64]:
    """For `Sheet.positions`: the lowest and the highest key that each token can have."""
    return np.array([(key, key + _POSITIONS) for key in map(token_key, tokens)], np.uint64).ravel()


def are_clear(words: NDArray[np.void]) -> NDArray[np.bool_]:
    """`Sheet.is_clear`, for many words at once."""
    clear: NDArray[np.bool_] = (words["strain"] < _CLEAR_NATS) & (words["confidence"] >= _CLEAR_CONFIDENCE)
    return clear


def lay_out(
    transcript: Transcript,
    keys: NDArray[np.uint64],
    word_of_token: NDArray[np.int64],
    first_rows: NDArray[np.int64],
    strains: NDArray[np.float32],
) -> bytes:
    words, lattice = transcript.words, transcript.lattice
    text = " ".join([word.text.replace(" ", "\xa0") for word in words] + [""]).encode()
    table = np.zeros(len(words) + 1, _WORDS)  # the last only says where the others end
    table["start_ms"][:-1] = [word.start_ms for word in words]
    table["end_ms"][:-1] = [word.end_ms for word in words]
    table["confidence"][:-1] = [word.confidence for word in words]
    table["text"][1:] = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(" ")) + 1
    table["row"], table["strain"][:-1] = first_rows, np.minimum(strains, 1000)

    flags = np.zeros(len(lattice.times_ms) + 1, np.uint8)
    flags[table["row"] - 1] = ENDS_WORD
    flags[1:-1][np.diff(lattice.times_ms) > _PAUSE_MS] |= AFTER_PAUSE
    rows = np.concatenate([lattice.phonemes, lattice.costs], axis=1)
    rows[:, CHOICES] = flags[:-1]

    certain = transcript.origin != Origin.MACHINE
    header = _HEADER.pack(certain, len(keys), len(word_of_token), len(words), len(rows), len(text))
    arrays = (np.sort(keys).astype("<u8", copy=False), word_of_token.astype("<i4"), table, rows)
    return b"".join([header, *(array.tobytes() for array in arrays), text])


class Sheet:
    """A view of those bytes. They may be zeroed under it, which makes it empty but does no harm.

    A search reads single numbers from dozens of sheets, which `struct` and `memoryview` do far sooner than numpy.
    """

    def __init__(self, data: bytes | memoryview) -> None:
        self._data = memoryview(data)
        certain, keys, tokens, self.word_count, self.row_count, _ = _HEADER.unpack_from(data)
        self.certain = bool(certain)  # a person wrote the words, so nothing else can have been said
        tokens_at = _HEADER.size + 8 * keys
        self._words_at = tokens_at + 4 * tokens
        self._keys = self._data[_HEADER.size : tokens_at].cast("Q")
        self._word_of_token = self._data[tokens_at : self._words_at].cast("i")
        self.rows_at: int = self._words_at + _WORD.size * (self.word_count + 1)
        self.text_at: int = self.rows_at + ROW_BYTES * self.row_count

    @property
    def table(self) -> NDArray[np.void]:
        """Every `SheetWord`, and one more that only says where the others end."""
        return np.frombuffer(self._data, _WORDS, self.word_count + 1, self._words_at)

    def without_rows(self) -> bytes:
        """For an index that keeps the lattice with the passages, which alone read it."""
        certain, keys, tokens, words, _, text_bytes = _HEADER.unpack_from(self._data)
        header = _HEADER.pack(certain, keys, tokens, words, 0, text_bytes)
        return b"".join([header, self._data[_HEADER.size : self.rows_at], self._data[self.text_at :]])

    def positions(self, ranges: NDArray[np.uint64]) -> dict[int, list[int]]:
        """For each token of `key_ranges` that is here, by its number among them: its positions, in order."""
        bounds = np.frombuffer(self._keys, np.uint64).searchsorted(ranges).tolist()
        return {
            number: [key & _POSITIONS for key in self._keys[first:end]]
            for number, (first, end) in enumerate(zip(bounds[::2], bounds[1::2], strict=True))
            if first < end
        }

    def words(self, first: int, end: int) -> list[SheetWord]:
        stored = self._data[self._words_at + _WORD.size * first : self._words_at + _WORD.size * end]
        return list(map(SheetWord._make, _WORD.iter_unpack(stored)))

    def is_clear(self, position: int) -> bool:
        """Whether the sound bears the token's word out, and the recogniser had no close rival for it."""
        *_, confidence, strain = self._word(self._word_of_token[position])
        return strain < _CLEAR_NATS and confidence >= _CLEAR_CONFIDENCE

    def start_ms(self, position: int) -> int:
        return self._word(self._word_of_token[position])[0]

    def words_of(self, first: int, end: int) -> tuple[int, int]:
        """The first word of these positions, and the end of their words."""
        return self._word_of_token[first], self._word_of_token[end - 1] + 1

    def position_of(self, word: int) -> int:
        """Of the word's first token."""
        return bisect_left(self._word_of_token, word)

    def word_at(self, row: int) -> int:
        firsts = self._data[self._words_at : self.rows_at - _WORD.size].cast("i")[2 :: _WORD.size // 4]
        return max(0, bisect_right(firsts, row) - 1)

    def text(self, first_word: int, end_word: int) -> str:
        first, end = (self.text_at + self._word(min(word, self.word_count))[3] for word in (first_word, end_word))
        return str(self._data[first:end], "utf-8", "ignore").rstrip(" \0")

    def _word(self, number: int) -> tuple[int, int, int, int, float, float]:
        return _WORD.unpack_from(self._data, self._words_at + _WORD.size * number)
