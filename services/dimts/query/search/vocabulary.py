"""The collection's own words, among which a query finds those that it may mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, compress
from typing import NamedTuple

from rapidfuzz import fuzz

from dimts.core.amharic import latin, morphology, verbs
from dimts.core.amharic.letters import Token, fold
from dimts.core.amharic.phonemes import CONSONANTS, WORD, pronounce
from dimts.core.amharic.roman import VOWELS, consonants, romanise
from dimts.core.amharic.verb_affixes import Form
from dimts.core.search.analysis import LINK
from dimts.core.search.index import Snapshot
from dimts.core.search.tree import AnyOf, Field, Filter, Run

MAX_STARTING = 1000

_FAMILY_WORDS = 48  # taken for each stem or root, commonest first
_JUDGED = 20  # of the near forms, and of the far ones
_SKELETON_WORDS, _SAME_CONSONANTS = 100, 20  # taken for Latin typing, and for a slip
_MIN_MENDED_LETTERS, _MIN_LIKENESS, _NEAREST = 3, 0.74, 4
_LEAST_KEPT, _MOST_KEPT = 3, 5
_SURE_VERB = 1.5  # with more doubt, it is often a noun
_NEGATED = re.compile("'(?:l|(?=[ytn]))(.{3,})m")  # the consonants of አልወሰደም, አይወስድም
_ROUNDING = re.compile(f"(?<=[^{VOWELS}])w(?=a)")  # in ቷ it is a vowel of the ending
_ORDERS = 8  # letters in a row of the syllabary; the sixth has no vowel


class Relatives(NamedTuple):
    """Forms of a word, with their closeness."""

    near: dict[str, float]  # keep most of its consonants
    far: dict[str, float]  # share little more than a root with it
    overflowed: bool  # there are more than were judged


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        # Cached methods would make a cycle, and hold the snapshot's files until the collector came by.
        self.relatives = lru_cache(2048)(partial(_relatives, snapshot))
        self.starting_with = lru_cache(128)(partial(_starting_with, snapshot))  # a short start walks many words

    def frequencies(self, keys: Iterable[str]) -> dict[str, int]:
        """For those that the collection has: in how many recordings. Removed ones may still count."""
        asked = list(dict.fromkeys(keys))
        said = self.snapshot.frequencies(Field.WORDS, asked)
        return said | self.snapshot.frequencies(Field.TITLE, [key for key in asked if key not in said])

    def present(self, keys: Sequence[str]) -> list[str]:
        """Slower than `frequencies`, but it leaves out the words of removed recordings."""
        nodes = [AnyOf((Run(Field.WORDS, (key,)), Run(Field.TITLE, (key,)))) for key in keys]
        return list(compress(keys, self.snapshot.counts(nodes, Filter())))

    def said_together(self, runs: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
        """For the runs of words that were said: in how many recordings."""
        known = self.snapshot.frequencies(Field.WORDS, list({key for run in runs for key in run}))
        possible = [run for run in runs if known.keys() >= set(run)]
        counts = self.snapshot.counts([Run(Field.WORDS, run) for run in possible], Filter())
        return {run: count for run, count in zip(possible, counts, strict=True) if count}

    def spelled_by(self, typings: Sequence[str], limit: int) -> list[dict[str, float]]:
        """For each typing in Latin letters: the words that it spells best, with their closeness; the best first."""
        keys = [latin.keys_of_typed(typed) for typed in typings]
        linked = _linked(self.snapshot, Field.SKELETONS, chain.from_iterable(keys), _SKELETON_WORDS)
        spelled = []
        for typed, its_keys in zip(typings, keys, strict=True):
            found = [
                (word, close) for key in its_keys for word in linked[key] if (close := latin.closeness(typed, word))
            ]
            spelled.append(dict(sorted(found, key=lambda pair: -pair[1])[:limit]))
        return spelled

    def spellings(self, keys: Sequence[str]) -> list[str]:
        """As the collection most often writes each."""
        others = {
            key: other
            for key, found in _linked(self.snapshot, Field.SPELLINGS, keys, 1).items()
            for other in found.items()
        }
        frequencies = self.frequencies(others)
        usual = {key: word for key, (word, count) in others.items() if 3 * count >= frequencies.get(key, 0)}
        return [usual.get(key, key) for key in keys]

    def nearest(self, key: str) -> dict[str, float]:
        """Words that are one slip away or differ only in their vowels, with their likeness; the likeliest first."""
        if not _MIN_MENDED_LETTERS <= len(key) <= morphology.MAX_LETTERS:
            return {}
        counts = self.snapshot.frequencies(Field.WORDS, list(set(_slips(key))))
        for found in _linked(self.snapshot, Field.SKELETONS, latin.keys_of_ethiopic(key), _SAME_CONSONANTS).values():
            counts = found | counts
        likeness = {word: fuzz.ratio(pronounce(key), pronounce(word)) / 100 for word in counts.keys() - {key}}
        alike = sorted(word for word in likeness if likeness[word] >= _MIN_LIKENESS)
        alike.sort(key=lambda word: -likeness[word] * (1 + counts[word]) ** 0.03)
        return {word: likeness[word] for word in alike[:_NEAREST]}


def _relatives(snapshot: Snapshot, key: str, thorough: bool) -> Relatives:
    families = _linked(snapshot, Field.FAMILIES, morphology.families(key), _FAMILY_WORDS).values()
    counts = {word: count for found in families for word, count in found.items()}
    pattern = _telling_consonants(key)
    near: list[str] = []
    far: list[str] = []
    for word in sorted(counts.keys() - {key}, key=lambda word: (-counts[word], word)):
        (near if pattern.search(_consonants(word)) else far).append(word)
    most = len(counts) if thorough else _JUDGED
    judged = ({w: close for w in some[:most] if (close := morphology.closeness(key, w))} for some in (near, far))
    overflowed = max(len(near), len(far)) > most or any(len(found) == _FAMILY_WORDS for found in families)
    return Relatives(next(judged), next(judged), overflowed)


def _starting_with(snapshot: Snapshot, start: str) -> list[str]:
    """Commonest first. A last letter without a vowel stands for its whole row: ትምህርት starts ትምህርቱ."""
    starts = [start]
    if len(start) > 1 and start[-1] in CONSONANTS:
        starts = [start[:-1] + letter for letter in _row(start[-1])]
    counts: dict[str, int] = {}
    for field in (Field.WORDS, Field.TITLE):
        for word, count in chain.from_iterable(snapshot.starting(field, starts, MAX_STARTING)):
            counts[word] = counts.get(word, 0) + count
    return sorted(counts, key=lambda word: (-counts[word], word))[:MAX_STARTING]


def _linked(snapshot: Snapshot, field: Field, keys: Iterable[str], limit: int) -> dict[str, dict[str, int]]:
    """For each key, the commonest words that it leads to, with their frequencies."""
    asked = list(dict.fromkeys(keys))
    found = snapshot.starting(field, [key + LINK for key in asked], limit)
    return {
        key: {token[len(key) + 1 :]: count for token, count in tokens} for key, tokens in zip(asked, found, strict=True)
    }


def _telling_consonants(key: str) -> re.Pattern[str]:
    """Finds what a near form keeps of a word: all but one of its consonants in a row, or five.

    A verb's negation is not counted, and a short past tense is told by three, whatever its voice and subject.
    """
    ours = _consonants(key)
    verb = next((verb for verb in verbs.analyse(romanise(key))[:1] if verb.doubt < _SURE_VERB), None)
    if verb and verb.negative and (negated := _NEGATED.fullmatch(ours)):
        ours = negated[1]
    is_short_past = verb and verb.form is Form.PERFECTIVE and len(ours) <= _MOST_KEPT
    kept = min(len(ours), _LEAST_KEPT if is_short_past else max(_LEAST_KEPT, min(_MOST_KEPT, len(ours) - 1)))
    return re.compile("|".join(ours[at : at + kept] for at in range(len(ours) - kept + 1)))


def _consonants(word: str) -> str:
    return consonants(_ROUNDING.sub("", romanise(word)))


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
