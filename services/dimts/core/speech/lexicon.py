"""What a language model knows of whole words: how each is spelled, how common it is, and which follow which."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import COUNT, spell
from dimts.core.speech.compiled import kernel, wide
from dimts.core.speech.corpus import END, Corpus
from dimts.core.speech.ngram_counts import Nodes
from dimts.core.speech.ngrams import Bytes

UNKNOWN = -1
EMPTY_KEY = np.uint64(0xCBF29CE484222325)

_MOST_WORDS, _MOST_PAIRS = 1_000_000, 5_000_000  # the rarest go first
_DISCOUNT = 0.85  # of a pair's count
_FLATTENING = 0.6  # a word's count to this power stands for how many different words it follows
_OPEN_SHARE = 0.45  # of what the pairs leave, for the phoneme model; the rest is for known words


class WordTable(NamedTuple):
    """Words are numbered by falling count, after `END`."""

    keys: NDArray[np.uint64]  # a hash of each word's phonemes
    slots: Nodes  # open addressing, from a key to its word
    counts: Nodes
    alone: NDArray[np.float32]  # a word's probability where the word before tells nothing
    first_pair: Nodes  # a word's followers end where the next word's begin
    followers: Nodes  # in rising order
    pair_counts: NDArray[np.uint16]
    unspent: NDArray[np.float32]  # the probability that a word is followed by none of its followers in particular


class _Pairs(NamedTuple):
    before: Nodes
    after: Nodes
    counts: NDArray[np.integer[Any]]


class Lexicon:
    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self._sounds, self._spellings = stored["sounds"], stored["spellings"]
        self._spelling_ends = np.flatnonzero(self._spellings == 0).astype(np.int32)
        first_pair = np.append(0, np.cumsum(_from_planes(stored["pairs"]))).astype(np.int32)
        followers, counts = _from_planes(stored["follower_gaps"]), _from_planes(stored["counts"])
        pair_counts = _from_planes(stored["pair_counts"]).astype(np.uint16)
        unspent = _link(first_pair, followers, pair_counts, counts)
        alone = counts.astype(np.float32) ** _FLATTENING
        alone /= max(alone.sum(), 1)
        keys, slots = _index(self._sounds, len(counts))
        self.table = WordTable(keys, slots, counts, alone, first_pair, followers, pair_counts, unspent)

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        pairs = np.roll(corpus.words, 1).astype(np.int64)
        pairs <<= 32
        pairs |= corpus.words
        pairs, counts = np.unique(pairs, return_counts=True)
        unusual = [
            written if written != spell(sound) else ""
            for sound, written in zip(corpus.sounds, corpus.spellings, strict=True)
        ]
        halves = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        return cls._packed(corpus.sounds, unusual, corpus.counts, _Pairs(*halves, counts))

    def merged(self, other: Self) -> Self:
        """As if from both texts together. A word is spelled as in the text that uses it more."""
        spellings, counts = list(self._unusual_spellings()), self.table.counts.tolist()
        numbers = {sound: number for number, sound in enumerate(self._all_sounds())}
        moved = np.array([numbers.setdefault(sound, len(numbers)) for sound in other._all_sounds()], np.int32)
        spellings += [""] * (len(numbers) - len(counts))
        counts += [0] * (len(numbers) - len(counts))
        for number, count, written in zip(moved, other.table.counts.tolist(), other._unusual_spellings(), strict=True):
            if count > counts[number]:
                spellings[number] = written
            counts[number] += count
        theirs = other._pairs()
        columns = zip(self._pairs(), (moved[theirs.before], moved[theirs.after], theirs.counts), strict=True)
        both: list[Any] = [np.concatenate(column) for column in columns]
        return self._packed(list(numbers), spellings, np.array(counts), _Pairs(*both))

    def __len__(self) -> int:
        return len(self.table.counts) - 1

    def number(self, sound: bytes) -> int:
        return int(_number(self.table, np.frombuffer(sound, np.uint8)))

    def count(self, sound: bytes) -> int:
        number = self.number(sound)
        return 0 if number == UNKNOWN else int(self.table.counts[number])

    def pair_count(self, first: bytes, second: bytes) -> int:
        return int(pair_count(self.table, self.number(first), self.number(second)))

    def spelling(self, sound: bytes) -> str | None:
        """The usual one, for a known word."""
        if (number := self.number(sound)) <= END:
            return None
        start, end = self._spelling_ends[number - 1 : number + 1]
        return bytes(self._spellings[start + 1 : end]).decode() or spell(sound)

    def phoneme_shares(self) -> NDArray[np.float64]:
        """How common each phoneme is, in the commonest words. None is rarer than one in a thousand."""
        counts = np.bincount(self._sounds[:50_000], minlength=COUNT)
        return np.asarray(np.maximum(counts / counts.sum(), 0.001))

    def stored(self) -> dict[str, NDArray[Any]]:
        return _stored(self._sounds, self._spellings, self.table.counts, self._pairs())

    def _pairs(self) -> _Pairs:
        before = np.repeat(np.arange(len(self) + 1, dtype=np.int32), np.diff(self.table.first_pair))
        return _Pairs(before, self.table.followers, self.table.pair_counts)

    def _all_sounds(self) -> list[bytes]:
        return bytes(self._sounds).split(b"\0")[:-1]

    def _unusual_spellings(self) -> Iterator[str]:
        return iter(bytes(self._spellings).decode().split("\0")[:-1])

    @classmethod
    def _packed(cls, sounds: Sequence[bytes], spellings: Sequence[str], counts: NDArray[Any], pairs: _Pairs) -> Self:
        # Among words of one count, those that begin alike lie together, which compresses well.
        order = np.array(sorted(range(1, len(sounds)), key=sounds.__getitem__), np.int32)
        order = np.append(END, order[np.argsort(-counts[order], kind="stable")][:_MOST_WORDS])
        place = np.full(len(sounds), UNKNOWN, np.int32)
        place[order] = np.arange(len(order))
        keys = place[pairs.before].astype(np.int64) << 32 | place[pairs.after]
        known = keys >= 0
        keys, inverse = np.unique(keys[known], return_inverse=True)
        seen = np.bincount(inverse, pairs.counts[known])
        if len(keys) > _MOST_PAIRS:
            common = seen > np.partition(seen, -_MOST_PAIRS - 1)[-_MOST_PAIRS - 1]
            keys, seen = keys[common], seen[common]
        said = np.frombuffer(b"".join(sounds[word] + b"\0" for word in order.tolist()), np.uint8)
        written = np.frombuffer("".join(spellings[word] + "\0" for word in order.tolist()).encode(), np.uint8)
        kept = _Pairs((keys >> 32).astype(np.int32), keys.astype(np.int32), np.minimum(seen, 65_535).astype(np.int32))
        return cls(_stored(said, written, counts[order], kept))


def _stored(sounds: Bytes, spellings: Bytes, counts: NDArray[Any], pairs: _Pairs) -> dict[str, NDArray[Any]]:
    gaps = np.where(np.diff(pairs.before, prepend=-1) == 0, np.diff(pairs.after, prepend=0), pairs.after)
    numbers = {
        "counts": counts,
        "pairs": np.bincount(pairs.before, minlength=len(counts)),
        "follower_gaps": gaps,
        "pair_counts": pairs.counts,
    }
    return {"sounds": sounds, "spellings": spellings} | {name: _planes(column) for name, column in numbers.items()}


def _planes(numbers: NDArray[Any]) -> Bytes:
    """All the low bytes, then all the next: small numbers compress far better so."""
    needed = max(1, (int(numbers.max(initial=0)).bit_length() + 7) // 8)
    return np.ascontiguousarray(numbers.astype("<i4").view(np.uint8).reshape(-1, 4).T[:needed])


def _from_planes(planes: Bytes) -> Nodes:
    numbers = np.zeros((planes.shape[1], 4), np.uint8)
    for place, plane in enumerate(planes):
        numbers[:, place] = plane
    return numbers.view("<i4")[:, 0]


@kernel
def extended_key(key: np.uint64, value: int) -> np.uint64:
    key = (key ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ (key >> np.uint64(32))


@kernel
def find_word(table: WordTable, key: np.uint64) -> int:
    slot = wide(key >> np.uint64(1)) & (len(table.slots) - 1)
    while table.slots[slot] != UNKNOWN and table.keys[table.slots[slot]] != key:
        slot = (slot + 1) & (len(table.slots) - 1)
    return int(table.slots[slot])


@kernel
def pair_count(table: WordTable, before: int, word: int) -> int:
    if before == UNKNOWN or word == UNKNOWN:
        return 0
    low, high = table.first_pair[before], table.first_pair[before + 1]
    while low < high:
        middle = (low + high) // 2
        if table.followers[middle] == word:
            return int(table.pair_counts[middle])
        low, high = (middle + 1, high) if table.followers[middle] < word else (low, middle)
    return 0


@kernel
def word_chance(table: WordTable, before: int, word: int, by_phonemes: float) -> float:
    """The probability of a word after another, by a bigram model that backs off to the phoneme model."""
    unpaired = _OPEN_SHARE * by_phonemes + (0.0 if word == UNKNOWN else (1 - _OPEN_SHARE) * table.alone[word])
    if before == UNKNOWN:
        return float(unpaired)
    direct = max(pair_count(table, before, word) - _DISCOUNT, 0.0) / max(table.counts[before], 1)
    return float(direct + table.unspent[before] * unpaired)


@njit(cache=True, nogil=True)
def _number(table: WordTable, sound: Bytes) -> int:
    key = EMPTY_KEY
    for phoneme in sound:
        key = extended_key(key, phoneme)
    return find_word(table, key)


@njit(cache=True, nogil=True)
def _index(sounds: Bytes, words: int) -> tuple[NDArray[np.uint64], Nodes]:
    size = 4
    while size < 2 * words:
        size *= 2
    keys, slots = np.empty(words, np.uint64), np.full(size, UNKNOWN, np.int32)
    word, key = 0, EMPTY_KEY
    for phoneme in sounds:
        if phoneme:
            key = extended_key(key, phoneme)
            continue
        slot = wide(key >> np.uint64(1)) & (size - 1)
        while slots[slot] != UNKNOWN:
            slot = (slot + 1) & (size - 1)
        keys[word], slots[slot] = key, word
        word, key = word + 1, EMPTY_KEY
    return keys, slots


@njit(cache=True, nogil=True)
def _link(first_pair: Nodes, gaps: Nodes, pair_counts: NDArray[np.uint16], counts: Nodes) -> NDArray[np.float32]:
    """Turn the gaps into followers, in place, and return what each word leaves unspent."""
    unspent = np.empty(len(counts), np.float32)
    for word in range(len(counts)):
        follower, spent = 0, 0.0
        for pair in range(first_pair[word], first_pair[word + 1]):
            follower += gaps[pair]
            gaps[pair] = follower
            spent += pair_counts[pair] - _DISCOUNT
        unspent[word] = 1 - spent / max(counts[word], 1)
    return unspent
