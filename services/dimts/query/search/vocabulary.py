"""The collection's own words, among which a query finds those that it may mean."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from dimts.core.amharic import latin, morphology
from dimts.core.amharic.letters import Token, fold
from dimts.core.amharic.phonemes import CONSONANTS, WORD, pronounce
from dimts.core.amharic.roman import consonants, romanise
from dimts.core.search.analysis import LINK
from dimts.core.search.index import Snapshot
from dimts.core.search.tree import AnyOf, Field, Filter, Run

MAX_STARTING = 1000

_FAMILY_WORDS = 48  # taken for each stem or root, commonest first
_JUDGED = 20  # of the near forms, and of the far ones
_SKELETON_WORDS = 100
_MIN_MENDED_LETTERS, _MIN_LIKENESS, _NEAREST = 3, 0.74, 4
_ORDERS = 8  # letters in a row of the syllabary; the sixth has no vowel


class Relatives(NamedTuple):
    """Forms of a word, with their closeness."""

    near: dict[str, float]  # keep nearly all of its consonants, or five of them
    far: dict[str, float]
    overflowed: bool  # there are more than were judged


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.relatives = lru_cache(2048)(self._relatives)
        self.starting_with = lru_cache(128)(self._starting_with)  # a short start walks much of the dictionary

    def frequency(self, key: str) -> int:
        return self.snapshot.frequency(Field.WORDS, key) or self.snapshot.frequency(Field.TITLE, key)

    def is_present(self, key: str) -> bool:
        """Slower than `frequency`, but it leaves out the words of removed recordings."""
        return self.snapshot.count(AnyOf((Run(Field.WORDS, (key,)), Run(Field.TITLE, (key,)))), Filter()) > 0

    def _relatives(self, key: str, thorough: bool) -> Relatives:
        families = [self.snapshot.tokens(Field.FAMILIES, one + LINK, _FAMILY_WORDS) for one in morphology.families(key)]
        counts = {token.partition(LINK)[2]: count for found in families for token, count in found}
        # A form that shares little more than a root with the typed word is too often a mishearing of something else.
        ours = consonants(romanise(key))
        kept = min(len(ours), max(3, min(5, len(ours) - 1)))
        pattern = re.compile("|".join(ours[at : at + kept] for at in range(len(ours) - kept + 1)))
        near: list[str] = []
        far: list[str] = []
        for word in sorted(counts.keys() - {key}, key=lambda word: (-counts[word], word)):
            (near if pattern.search(consonants(romanise(word))) else far).append(word)
        most = len(counts) if thorough else _JUDGED
        judged = ({w: close for w in some[:most] if (close := morphology.closeness(key, w))} for some in (near, far))
        overflowed = max(len(near), len(far)) > most or any(len(found) == _FAMILY_WORDS for found in families)
        return Relatives(next(judged), next(judged), overflowed)

    def spelled_by(self, typed: str, limit: int) -> dict[str, float]:
        """The words that Latin typing spells best, with their closeness; the best first."""
        found = (w for key in latin.keys_of_typed(typed) for w in self._linked(Field.SKELETONS, key, _SKELETON_WORDS))
        closeness = {word: close for word in found if (close := latin.closeness(typed, word))}
        return {word: closeness[word] for word in sorted(closeness, key=lambda word: -closeness[word])[:limit]}

    def spelling(self, key: str) -> str:
        """As the collection most often writes it."""
        others = self.snapshot.tokens(Field.SPELLINGS, key + LINK, 1)
        if others and 3 * others[0][1] >= self.frequency(key):
            return others[0][0].partition(LINK)[2]
        return key

    def nearest(self, key: str) -> dict[str, float]:
        """Words that are one slip away or differ only in their vowels, with their likeness; the likeliest first."""
        if not _MIN_MENDED_LETTERS <= len(key) <= morphology.MAX_LETTERS:
            return {}
        found = {word for word in _slips(key) if self.snapshot.frequency(Field.WORDS, word)}
        found.update(word for one in latin.keys_of_ethiopic(key) for word in self._linked(Field.SKELETONS, one, 20))
        likeness = {word: fuzz.ratio(pronounce(key), pronounce(word)) / 100 for word in found - {key}}
        alike = sorted(word for word in likeness if likeness[word] >= _MIN_LIKENESS)
        alike.sort(key=lambda word: -likeness[word] * (1 + self.frequency(word)) ** 0.03)
        return {word: likeness[word] for word in alike[:_NEAREST]}

    def _starting_with(self, start: str) -> list[str]:
        """Commonest first. A last letter without a vowel stands for its whole row: ትምህርት starts ትምህርቱ."""
        starts = [start]
        if len(start) > 1 and start[-1] in CONSONANTS:
            starts = [start[:-1] + letter for letter in _row(start[-1])]
        counts: dict[str, int] = {}
        for field in (Field.WORDS, Field.TITLE):
            for one in starts:
                for word, count in self.snapshot.tokens(field, one, MAX_STARTING):
                    counts[word] = counts.get(word, 0) + count
        return sorted(counts, key=lambda word: (-counts[word], word))[:MAX_STARTING]

    def _linked(self, field: Field, key: str, limit: int) -> list[str]:
        return [token[len(key) + 1 :] for token, _ in self.snapshot.tokens(field, key + LINK, limit)]


def starts_of(token: Token) -> list[str]:
    """The keys with which a half-typed word may begin. A last vowel in Latin letters may be no vowel at all: timhi."""
    typed = token.text[: morphology.MAX_LETTERS]
    readings = (latin.to_ethiopic(typed), latin.to_ethiopic(re.sub("(?<=[^aeiou])[ie]$", "", typed)), typed)
    return [start for start in dict.fromkeys(map(fold, readings)) if start]


def _row(letter: str) -> list[str]:
    first = ord(letter) - ord(letter) % _ORDERS
    return [chr(first + order) for order in range(_ORDERS)]


def _slips(key: str) -> Iterator[str]:
    """A letter missing, added or swapped with the next, or one with another vowel or consonant."""
    for at, letter in enumerate(key):
        before, after = key[:at], key[at + 1 :]
        yield before + after
        yield before + after[:1] + letter + after[1:]
        if WORD.match(letter):
            column = [_row(sixth)[ord(letter) % _ORDERS] for sixth in CONSONANTS]
            yield from (before + other + after for other in (*_row(letter), *column))
            yield from (before + letter + sixth + after for sixth in CONSONANTS)


def matching(vocabulary: Vocabulary, start: str, pattern: str) -> list[str]:
    starts = _row(start) if len(start) == 1 and start in CONSONANTS else [start]
    return [word for one in starts for word in vocabulary.starting_with(fold(one)) if re.fullmatch(pattern, word)]
