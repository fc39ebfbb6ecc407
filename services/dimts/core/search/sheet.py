"""A transcript laid out flat, so that a search reads only the few bytes that it needs and decodes nothing.

    header | keys | word of each token | words | lattice rows | text

A key is a token's hash above its position. Sorted, the keys are the recording's own inverted index.
A row is four phonemes, a byte of flags (the best choice always costs nothing), and three costs.
"""

import struct
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from dimts.core.domain.transcript import CHOICES, Origin, Transcript

ROW_BYTES = 2 * CHOICES
ENDS_WORD, AFTER_PAUSE = 1, 2
POSITION_BITS = 24

_CLEAR_NATS, _CLEAR_CONFIDENCE = 4.0, 0.6
_PAUSE_MS = 1500  # no word, and no phrase said in one breath, holds a longer silence
_HEADER = struct.Struct("<IIIIII")  # is certain; keys, tokens, words, rows, bytes of text
_WORD = np.dtype(
    [(name, "<i4") for name in ("start_ms", "end_ms", "row", "text")] + [("confidence", "<f2"), ("strain", "<f2")]
)


def token_key(token: str) -> int:
    return int.from_bytes(blake2b(token.encode(), digest_size=5).digest()) << POSITION_BITS


def lay_out(
    transcript: Transcript,
    keys: NDArray[np.uint64],
    word_of_token: NDArray[np.int64],
    first_rows: NDArray[np.int64],
    strains: NDArray[np.float32],
) -> bytes:
    words, lattice = transcript.words, transcript.lattice
    text = " ".join([word.text.replace(" ", "\xa0") for word in words] + [""]).encode()
    table = np.zeros(len(words) + 1, _WORD)  # the last only says where the others end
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
    """A view of those bytes. They may be zeroed under it, which makes it empty but does no harm."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._data = memoryview(data)
        certain, keys, tokens, self.word_count, self.row_count, _ = _HEADER.unpack_from(data)
        self.certain = bool(certain)  # a person wrote the words, so nothing else can have been said
        self._keys = np.frombuffer(data, "<u8", keys, _HEADER.size)
        self._word_of_token = np.frombuffer(data, "<i4", tokens, _HEADER.size + 8 * keys)
        words_at = _HEADER.size + 8 * keys + 4 * tokens
        self.words = np.frombuffer(data, _WORD, self.word_count + 1, words_at)
        self.rows_at: int = words_at + self.words.nbytes
        self._text_at = self.rows_at + ROW_BYTES * self.row_count

    def without_rows(self) -> bytes:
        """For an index that keeps the lattice with the passages, which alone read it."""
        certain, keys, tokens, words, _, text_bytes = _HEADER.unpack_from(self._data)
        header = _HEADER.pack(certain, keys, tokens, words, 0, text_bytes)
        return b"".join([header, self._data[_HEADER.size : self.rows_at], self._data[self._text_at :]])

    def positions(self, keys: NDArray[np.uint64]) -> dict[int, list[int]]:
        """For each of the keys that is here, by its number among them: the positions of its tokens, in order."""
        firsts = self._keys.searchsorted(keys)
        ends = self._keys.searchsorted(keys + (1 << POSITION_BITS) - 1)
        return {
            number: (self._keys[firsts[number] : ends[number]] & (1 << POSITION_BITS) - 1).tolist()
            for number in (ends > firsts).nonzero()[0].tolist()
        }

    def is_clear(self, words: NDArray[np.int32] | slice) -> NDArray[np.bool_]:
        """Whether the sound bears each word out, and the recogniser had no close rival for it."""
        chosen = self.words[words]
        clear: NDArray[np.bool_] = (chosen["strain"] < _CLEAR_NATS) & (chosen["confidence"] >= _CLEAR_CONFIDENCE)
        return clear

    def words_of(self, positions: list[int]) -> NDArray[np.int32]:
        return self._word_of_token[positions]

    def position_of(self, word: int) -> int:
        """Of the word's first token."""
        return int(self._word_of_token.searchsorted(np.int32(word)))

    def text(self, first_word: int, end_word: int) -> str:
        starts = self.words["text"]
        first, end = (starts[min(max(word, 0), self.word_count)] for word in (first_word, end_word))
        return str(self._data[self._text_at + int(first) : self._text_at + int(end)], "utf-8", "ignore").rstrip(" \0")
