"""Which words are forms of one another, and how close two forms are.

There is no dictionary, so a word has several possible stems and roots. An index stores `families`; a shared
family makes two words candidates, and `closeness` judges them.
"""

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

_MAX_DOUBT = 0.5
_SURE_DOUBT = 0.13
_SAME_STEM, _SAME_ROOT = 0.95, 0.8
_OTHER_VOICE, _OTHER_MANNER, _OTHER_FORM, _OTHER_POLARITY = 0.8, 0.9, 0.95, 0.65
_SPECIFIC_LETTERS = 5


def families(key: str) -> tuple[str, ...]:
    """The stems and roots that a word may have, as opaque keys without spaces."""
    if not _is_word(key):
        return (key,)
    sound = romanise(key)
    stems = [noun.stem for noun in nouns.analyse(sound) if noun.doubt <= _MAX_DOUBT]
    return tuple(dict.fromkeys(stems + [ROOT_MARK + verb.root for verb in verbs.analyse(sound)]))


def stem(key: str) -> str:
    """The one likeliest stem: the word without the affixes that are fairly sure. It is among its `families`."""
    if not _is_word(key):
        return key
    return min((noun.stem for noun in nouns.analyse(romanise(key)) if noun.doubt <= _SURE_DOUBT), key=len, default=key)


def closeness(typed: str, said: str) -> float:
    """From 1 for the same key to 0 for words that share no stem or root."""
    if typed == said:
        return 1.0
    if not (_is_word(typed) and _is_word(said)):
        return 0.0
    (typed_nouns, typed_verbs), (said_nouns, said_verbs) = _analyses(typed), _analyses(said)
    close = max(_as_nouns(typed_nouns, said_nouns), _as_verbs(typed_verbs, said_verbs))
    if not close:
        return 0.0
    typed_letters, said_letters = consonants(romanise(typed)), consonants(romanise(said))
    shared = _longest_shared_run(typed_letters, said_letters)
    close *= 0.85 + 0.3 * shared / (len(typed) + len(said))
    # Whoever types a long inflected word means that word, not every form that shares only its root.
    specific = len(typed) >= _SPECIFIC_LETTERS and not (typed_verbs and typed_verbs[0].bare)
    if specific and shared < max(3, 0.6 * min(len(typed), len(said))):
        close *= CLOSE
    return close


def _is_word(key: str) -> bool:
    return len(key) <= MAX_LETTERS and WORD.fullmatch(key) is not None


@lru_cache(1 << 14)
def _analyses(key: str) -> tuple[list[Noun], list[Verb]]:
    sound = romanise(key)
    return [noun for noun in nouns.analyse(sound) if noun.doubt <= _MAX_DOUBT], verbs.analyse(sound)


def _as_nouns(typed: Sequence[Noun], said: Sequence[Noun]) -> float:
    best = 0.0
    for one in typed:
        for other in said:
            if one.stem != other.stem:
                continue
            # An affix that both words have is no guess: it may as well be part of the stem.
            close = _SAME_STEM * (1 - one.doubt) * (1 - other.doubt)
            if one.vowel != other.vowel and ANY_VOWEL not in (one.vowel, other.vowel):
                close *= _vowel_change(one, other)
            best = max(best, close)
    return best


def _vowel_change(one: Noun, other: Noun) -> float:
    """ሰላም is not ሰላማ, but ውጭ is ውጪ, and a long word is seldom another for its last vowel alone."""
    if {one.vowel, other.vowel} == {"", "i"} and one.stem[-1] in "xcCjZN":
        return 1.0
    return 0.5 if len(consonants(one.stem)) >= 4 else 0.0


def _as_verbs(typed: Sequence[Verb], said: Sequence[Verb]) -> float:
    best = 0.0
    for one in typed:
        for other in said:
            if one.root != other.root:
                continue
            close = _SAME_ROOT * _sureness(one, typed[0]) * _sureness(other, said[0])
            close *= _OTHER_VOICE if one.voice != other.voice else 1
            close *= _OTHER_MANNER if one.mutual != other.mutual else 1
            close *= _OTHER_FORM if one.form != other.form else 1
            close *= _OTHER_POLARITY if one.negative != other.negative else 1
            best = max(best, close)
    return best


def _sureness(verb: Verb, likeliest: Verb) -> float:
    return exp(-0.15 * (verb.cost - likeliest.cost) - 0.04 * verb.cost)


def _longest_shared_run(one: str, other: str) -> int:
    longest = 0
    for start in range(len(one)):
        while start + longest < len(one) and one[start : start + longest + 1] in other:
            longest += 1
    return longest
