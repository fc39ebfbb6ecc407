"""Which words are forms of one another, and how close two forms are.

There is no dictionary, so a word has several possible stems and roots. An index stores `families`; a shared
family makes two words candidates, and `closeness` judges them.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import exp

from dimts.core.amharic import nouns, verbs
from dimts.core.amharic.nouns import ANY_VOWEL, Noun
from dimts.core.amharic.phonemes import WORD
from dimts.core.amharic.roman import consonants, romanise
from dimts.core.amharic.verbs import Verb

CLOSE = 0.3  # forms less close than this are related, but seldom what was meant
MAX_LETTERS = 24  # a longer word is left whole
ROOT_MARK = "√"

_SURE_DOUBT, _SURE_DOUBT_OF_SHORT = 0.145, 0.33
_PREPOSITIONS = re.compile("^(?:(?:[የበለከ]|እንደ|ስለ|ወደ|እስከ)(?=..))+")
_SAME_STEM, _SAME_ROOT = 0.95, 0.8
_OTHER_VOICE, _OTHER_MANNER, _OTHER_FORM, _OTHER_POLARITY = 0.8, 0.9, 0.95, 0.65
_OTHER_SPELLING, _OTHER_VOWELS = 0.8, 0.6
_SPECIFIC_LETTERS = 5
_LONG_STEM_LETTERS = 4
_ROWS = {code: code // 8 for code in range(ord("ሀ"), ord("ፚ") + 1)}


def families(key: str) -> tuple[str, ...]:
    """The stems and roots that a word may have, as opaque keys without spaces."""
    if not _is_word(key):
        return (key,)
    sound = romanise(key)
    stems = [_family(noun.stem) for noun in nouns.analyse(sound)]
    return tuple(dict.fromkeys(stems + [ROOT_MARK + verb.root for verb in verbs.analyse(sound)]))


def stem(key: str) -> str:
    """One opaque key for a word with any preposition, plural, owner or article.

    Affixes are stripped until none is left, real or not, so that ለውጥ and በለውጡ come to the same end.
    """
    if not _is_word(key):
        return key
    sound = romanise(_PREPOSITIONS.sub("", key))
    while True:
        found = (noun for noun in nouns.analyse(sound, prefixed=False) if noun.doubt <= _sure_doubt(noun))
        shortest = min(found, key=lambda noun: (len(noun.stem), noun.vowel not in ("", ANY_VOWEL)))
        before, sound = sound, shortest.stem + shortest.vowel.removesuffix(ANY_VOWEL)
        if sound == before:
            # A short word needs its last vowel: አስር is not አስራ.
            return _steady(shortest.stem) if len(consonants(sound)) >= _LONG_STEM_LETTERS else sound


def _sure_doubt(noun: Noun) -> float:
    return _SURE_DOUBT_OF_SHORT if len(consonants(noun.stem)) < 3 else _SURE_DOUBT


def closeness(typed: str, said: str) -> float:
    """From 1 for the same key to 0 for words that share no stem or root."""
    if typed == said:
        return 1.0
    if not (_is_word(typed) and _is_word(said)):
        return 0.0
    close, typed_verbs = _as_nouns(_nouns(typed), _nouns(said)), _verbs(typed)
    if typed_verbs and close < _SAME_ROOT:  # reading a word as a verb takes longest
        close = max(close, _as_verbs(typed_verbs, _verbs(said)))
    if not close:
        return 0.0
    shared = _longest_shared_run(typed.translate(_ROWS), said.translate(_ROWS))
    close *= 0.85 + 0.3 * shared / (len(typed) + len(said))
    # Whoever types a long inflected word means that word, not every form that shares only its root.
    specific = len(typed) >= _SPECIFIC_LETTERS and not (typed_verbs and typed_verbs[0].bare)
    if specific and shared < max(3, 0.6 * min(len(typed), len(said))):
        close *= CLOSE
    return close


def _is_word(key: str) -> bool:
    return len(key) <= MAX_LETTERS and WORD.fullmatch(key) is not None


@lru_cache(1 << 14)
def _nouns(key: str) -> list[Noun]:
    return nouns.analyse(romanise(key))


@lru_cache(1 << 14)
def _verbs(key: str) -> list[Verb]:
    return verbs.analyse(romanise(key))


def _family(noun_stem: str) -> str:
    """Ge'ez plurals change a long stem's later vowels: መጽሐፍ, መጻሕፍት. Its first tells ሳምንት from ስምንት."""
    steady = _steady(noun_stem)
    return steady[:2] + steady[2:].replace("a", "") if len(consonants(steady)) >= _LONG_STEM_LETTERS else steady


def _steady(noun_stem: str) -> str:
    if noun_stem.startswith("'r") and len(noun_stem) > 3:  # እርዳታ is also ርዳታ
        noun_stem = noun_stem[1:]
    if len(consonants(noun_stem)) < _LONG_STEM_LETTERS:
        return noun_stem
    # Spellings of one long word differ in these vowels: ሚኒስትር and ሚንስትር, ጄኔራል and ጀነራል.
    return noun_stem.replace("ä", "").replace("e", "").replace("i", "")


def _as_nouns(typed: Sequence[Noun], said: Sequence[Noun]) -> float:
    best = 0.0
    for one in typed:
        family = _family(one.stem)
        for other in said:
            if family != _family(other.stem):
                continue
            close = _SAME_STEM * (1 - one.doubt) * (1 - other.doubt)
            if one.stem != other.stem:
                close *= _OTHER_SPELLING if _steady(one.stem) == _steady(other.stem) else _OTHER_VOWELS
            if one.vowel != other.vowel and ANY_VOWEL not in (one.vowel, other.vowel):
                close *= _vowel_change(one, other)
            best = max(best, close)
    return best


def _vowel_change(one: Noun, other: Noun) -> float:
    """ሰላም is not ሰላማ, but ውጭ is ውጪ, and a long word is seldom another for its last vowel alone."""
    if {one.vowel, other.vowel} == {"", "i"} and one.stem[-1] in "xcCjZN":
        return 1.0
    return 0.5 if len(consonants(one.stem)) >= _LONG_STEM_LETTERS else 0.0


def _as_verbs(typed: Sequence[Verb], said: Sequence[Verb]) -> float:
    best = 0.0
    for one in typed:
        for other in said:
            if one.root != other.root:
                continue
            # A wrong guess about the typed word spoils every hit, so it counts twice.
            close = _SAME_ROOT * _sureness(one, typed[0]) ** 2 * _sureness(other, said[0])
            close *= _OTHER_VOICE if one.voice != other.voice else 1
            close *= _OTHER_MANNER if one.mutual != other.mutual else 1
            close *= _OTHER_FORM if one.form != other.form else 1
            close *= _OTHER_POLARITY if one.negative != other.negative else 1
            best = max(best, close)
    return best


def _sureness(verb: Verb, likeliest: Verb) -> float:
    """Nouns fit the patterns of a root with two consonants by chance far more often than those of a longer one."""
    short = sum(part not in "AWY°" for part in verb.root) < 3
    return exp(-0.12 * (verb.cost - likeliest.cost) - (0.2 if short else 0.08) * max(0, verb.doubt - 0.8))


def _longest_shared_run(one: str, other: str) -> int:
    longest = 0
    for start in range(len(one)):
        while start + longest < len(one) and one[start : start + longest + 1] in other:
            longest += 1
    return longest
