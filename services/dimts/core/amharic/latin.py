"""Amharic typed in Latin letters, as people do it: `abiy ahmed`, `timhirt`, `Addis Ababa`.

Such typing is loose. It writes the sixth-order vowel or not, doubles consonants, and has one letter for ት and ጥ.
So an index stores a coarse key of each word, and `closeness` chooses among the words that a key finds.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import product
from math import exp, inf

from dimts.core.amharic.phonemes import WORD
from dimts.core.amharic.roman import VOWELS, ethiopic, romanise

MAX_KEYS = 16
MAX_LETTERS = 64  # of a word or phrase that is compared
PREFIXES = {"ye": "የ", "be": "በ", "le": "ለ", "ke": "ከ"}

# What each spelling may stand for, in the letters of `roman`, and at what cost in rough nats. The first is the usual.
_SPELLINGS: dict[str, dict[str, float]] = {
    "a": {"a": 0, "ä": 0.7, "": 2.5, "e": 2.5, "o": 3},
    "e": {"ä": 0, "e": 0.2, "": 0.6, "i": 1.5, "a": 1.6},
    "é": {"e": 0, "ä": 0.6, "": 1.5},
    "i": {"i": 0, "": 0.15, "y": 0.6, "e": 1.6, "ä": 2},
    "o": {"o": 0, "ä": 1.6, "u": 1.8, "a": 2.5, "w": 1.5, "": 2.5},
    "u": {"u": 0, "": 1.2, "w": 0.6, "o": 2},
    "ie": {"e": 0.1},
    "ee": {"i": 0.3, "e": 0.3},
    "oo": {"u": 0.3, "o": 0.3},
    "ou": {"u": 0.2, "w": 0.5},
    "b": {"b": 0, "v": 2, "p": 2.5},
    "c": {"k": 0.3, "q": 0.6, "c": 0.5, "C": 0.6, "s": 0.8},
    "d": {"d": 0},
    "f": {"f": 0},
    "g": {"g": 0, "j": 1.2},
    "h": {"h": 0, "": 2},
    "j": {"j": 0, "Z": 0.8, "y": 2},
    "k": {"k": 0, "q": 0.2, "h": 2.5},
    "l": {"l": 0},
    "m": {"m": 0, "n": 2},
    "n": {"n": 0, "N": 1.2, "m": 2},
    "p": {"p": 0, "P": 0.1},
    "q": {"q": 0, "k": 1.2},
    "r": {"r": 0},
    "s": {"s": 0, "S": 0.9, "x": 2, "z": 2},
    "t": {"t": 0, "T": 0.2, "S": 1.8},
    "v": {"v": 0, "b": 1},
    "w": {"w": 0, "u": 1.2, "o": 1.8},
    "x": {"x": 0.3, "T": 0.5, "s": 1},
    "y": {"y": 0, "i": 0.6, "e": 1.8},
    "z": {"z": 0, "Z": 1.2, "S": 1.8},
    "ch": {"c": 0, "C": 0.1, "k": 0.9, "q": 1.5, "x": 2},
    "tch": {"c": 0, "C": 0.1},
    "ck": {"k": 0, "q": 0.2},
    "dj": {"j": 0.1},
    "gh": {"g": 0.3},
    "gn": {"N": 0},
    "ny": {"N": 0.1},
    "ñ": {"N": 0},
    "kh": {"h": 0.4, "k": 0.6},
    "ph": {"f": 0.1, "P": 0.8},
    "sh": {"x": 0},
    "sc": {"x": 0.8},
    "th": {"t": 0.3, "T": 0.5},
    "ts": {"S": 0, "T": 1.5},
    "tz": {"S": 0.1},
    "zh": {"Z": 0},
    "k'": {"q": 0, "k": 1.2},
    "t'": {"T": 0, "t": 1.2, "S": 1.5},
    "p'": {"P": 0},
    "s'": {"S": 0},
    "ts'": {"S": 0},
    "ch'": {"C": 0, "c": 1.2},
    "'": {"'": 0, "": 0.2},
}
_UNTYPED = {"'": 0.1, "y": 1.2, "w": 1.5, "h": 2.0, "ä": 1.6, "a": 2.2, "e": 2.2, "i": 2.0, "o": 2.5, "u": 2.5}
_DOUBLED, _SAID_TWICE, _MISTAKE = 0.1, 0.5, 4.0
_REMEMBERED = 8000
_KEY_COST = 1.25  # dearer readings of a spelling are left out of its keys
_TOLERANCE, _TOLERANCE_PER_LETTER = 1.5, 0.4

_COARSE = str.maketrans("qTCPSvZN", "ktcpsbjn", VOWELS + "'yw")
_GLIDES = ("'", "y", "w")
_OPENINGS: dict[str, dict[str, float]] = {"a": {"'": 0}, "e": {"'": 0, "y": 1}, "é": {"'": 0}, "w": {"w": 0}}
_OPENINGS |= {"i": {"'": 0, "y": 1}, "y": {"y": 0, "'": 1}}
_OPENINGS |= {"o": {"'": 0, "w": 1}, "u": {"'": 0, "w": 0.5, "y": 1}}
_REPEATS = re.compile(r"(.)(?=\1)")
_LONGEST_FIRST = re.compile("|".join(sorted(_SPELLINGS, key=len, reverse=True)))
_LATIN_WORD = re.compile("[A-Za-zÀ-ɏḀ-ỿ]+(?:['`´‘’ʼ][A-Za-zÀ-ɏḀ-ỿ]*)*")
_MARKED = str.maketrans({"š": "sh", "č": "ch", "ž": "zh", "ǧ": "j", "ə": "i", "ǝ": "i", "ä": "e", "ē": "é", "è": "é"})
_TITLES = {"dr": "dokter", "prof": "profieser", "president": "priezidant"}  # typed as in English, before names
_READING_RULES = (
    ("^i(?=t[yi])", "'I"),  # Ityopya; a capital keeps an i from the rule for the sixth order
    ("^[äi]", "'"),  # Endale, inde
    ("(?<=[aäo])i", "y"),  # Haile
    ("(?<=[aä])u|u(?=a)", "w"),  # Guad
    ("i(?=[aäou])", "y"),  # Mariam
    ("(?<=w)o(?!c)", "ä"),  # Worku
    ("(?<=w)u", ""),  # wuha
    ("(?<=h)ä", "e"),  # hede
    ("(?<=^yäm)i|(?<=[aä].)i(?=[tksm]$)", "I"),  # yemisera, Addis, tarik
    ("i(?=.)", ""),  # timhirt
    ("(?<=.y)ä$", "e"),  # Tesfaye
    ("(?<=[äuaeo])ä", "'e"),  # Mikael
    ("I", "i"),
)


def keys_of_ethiopic(key: str) -> tuple[str, ...]:
    """The consonants of a word that Latin typing keeps, each under the letter that it is usually typed with.

    አ, ይ and ው count only at the start: elsewhere they are typed as vowels or not at all.
    """
    sound = _sound(key)
    return (_without_repeats((sound[:1] if sound[:1] in _GLIDES else "") + sound.translate(_COARSE)),)


def keys_of_typed(word: str) -> tuple[str, ...]:
    """The keys that the Ethiopic word may have, the likeliest first."""
    letters = _plain(word).lstrip("'")
    if not 0 < len(letters) <= MAX_LETTERS:
        return ()
    best = [(0.0, "")]
    for options in [_OPENINGS.get(letters[0], {"": 0}), *map(_coarse_choices, _LONGEST_FIRST.findall(letters))]:
        longer = sorted((cost + more, key + part) for (cost, key), (part, more) in product(best, options.items()))
        best = longer[: 2 * MAX_KEYS]
    return tuple(dict.fromkeys(_without_repeats(key) for _, key in best if key))[:MAX_KEYS]


def closeness(typed: str, said: str) -> float:
    """From 1 where `typed` is the usual Latin spelling of `said` to 0 where it is none. Spaces do not count."""
    typing = _typing(typed)
    return exp(-typing.cost(_sound(said)) / (2 + typing.length / 3))


class _Typing:
    """Aligns one typed word with many candidates, which share the work on the sounds that they begin with."""

    def __init__(self, letters: str) -> None:
        self.length = len(letters)
        self._limit = _TOLERANCE + _TOLERANCE_PER_LETTER * len(letters)
        # For each place in the typing: the spellings that start there, by the sound that they stand for.
        self._moves: list[dict[str, list[tuple[int, float]]]] = [{} for _ in range(len(letters) + 1)]
        for at, letter in enumerate(letters):
            self._moves[at][""] = [(at + 1, _DOUBLED if letter == letters[at - 1 : at] else _MISTAKE)]
            for end in range(at + 1, min(at + 3, len(letters)) + 1):
                for sound, more in _SPELLINGS.get(letters[at:end], {}).items():
                    self._moves[at].setdefault(sound, []).append((end, more))
        self._reached = {"": self._settled({0: 0.0})}  # after these sounds: each place in the typing, and its cost

    def cost(self, sound: str) -> float:
        if not sound or not 0 < self.length <= MAX_LETTERS:
            return inf
        places = self._reached[""]
        for end in range(1, len(sound) + 1):
            if (known := self._reached.get(sound[:end])) is None:
                known = self._step(places, sound[end - 1], doubled=sound[end - 1] == sound[end - 2 : end - 1])
                if len(self._reached) < _REMEMBERED:
                    self._reached[sound[:end]] = known
            if not (places := known):
                break
        return places.get(self.length, inf)

    def _step(self, places: dict[int, float], sound: str, *, doubled: bool) -> dict[int, float]:
        untyped = _UNTYPED.get(sound, _SAID_TWICE if doubled else _MISTAKE)
        reached: dict[int, float] = {}
        for at, spent in places.items():
            for end, more in ((at, untyped), (at + 1, _MISTAKE), *self._moves[at].get(sound, ())):
                if spent + more < reached.get(end, self._limit) and end <= self.length:
                    reached[end] = spent + more
        return self._settled(reached)

    def _settled(self, places: dict[int, float]) -> dict[int, float]:
        """Add the places that silent letters lead to."""
        for at in range(min(places, default=self.length), self.length):
            if at in places:
                for end, more in self._moves[at][""]:
                    if places[at] + more < places.get(end, self._limit):
                        places[end] = places[at] + more
        return places


@lru_cache(16)
def _typing(typed: str) -> _Typing:
    return _Typing(_plain(typed[: 2 * MAX_LETTERS]))


def to_ethiopic(text: str) -> str:
    """The likeliest reading of each Latin word by rule alone. The rest of the text stays as it is."""
    return _LATIN_WORD.sub(lambda word: _read(_plain(word[0])), text)


def _plain(typed: str) -> str:
    lower = re.sub("[`´‘’ʼ]", "'", unicodedata.normalize("NFC", typed).lower().translate(_MARKED))
    lower = re.sub("(?<=[aeiou])x", "ks", lower)
    unmarked = (letter if letter in "éñ" else unicodedata.normalize("NFKD", letter)[0] for letter in lower)
    letters = "".join(letter for letter in unmarked if letter in _SPELLINGS)
    return _TITLES.get(letters, letters)


def _sound(said: str) -> str:
    return romanise("".join(WORD.findall(said)))


def _without_repeats(key: str) -> str:
    return _REPEATS.sub("", key)


@lru_cache
def _coarse_choices(spelling: str) -> dict[str, float]:
    choices: dict[str, float] = {}
    for sound, more in _SPELLINGS[spelling].items():
        if more <= _KEY_COST:
            choices.setdefault(sound.translate(_COARSE), more)
    if len(spelling.rstrip("'")) > 1:  # the letters may be separate sounds: s and h in Yishak
        apart = "".join(next(iter(_SPELLINGS[letter])) for letter in spelling)
        choices.setdefault(apart.translate(_COARSE), 1.0)
    return choices


def _read(letters: str) -> str:
    spellings = _LONGEST_FIRST.findall(re.sub(r"([^aeiou])\1+", r"\1", letters))
    sound = "".join(next(iter(_SPELLINGS[spelling])) for spelling in spellings)
    for pattern, replacement in _READING_RULES:
        sound = re.sub(pattern, replacement, sound)
    return ethiopic(sound)
