"""Abbreviations with `/` or `.`, read by a table and, where it is silent, by their shape.

A piece is the start of a word (ጠ/ሚ), a whole word (ት/ቤት), or the end of the word before it (ዶ/ር).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from dimts.core.amharic.abbreviation_table import COMPOUNDING, FIXED, LEADING
from dimts.core.amharic.affixes import attach
from dimts.core.amharic.letters import fold
from dimts.core.amharic.phonemes import WORD, pronounce, spell

MAX_PIECES = 12
MAX_LETTERS = 64
MAX_READINGS = 10

_KNOWN, _USUAL, _BY_SHAPE, _LESS_LIKELY = 1.0, 0.9, 0.7, 0.95
_SHORT = 2  # a longer piece is usually a whole word
_PREFIX = re.compile("(?:እንደ|እስከ|ወደ|ስለ|[የበለከ])?(?:እ?ነ|የ)?")
_SUFFIX = re.compile("(?:[ውዋ]|ዎ?[ችቹ]|ቸው|ች[ንሁ]|ነት)?ን?[ምና]?")
_FIXED = {fold(short): [same for same in FIXED if fold(same) == fold(short)] for short in FIXED}
_LEADING = {fold(short): long.split(", ") for short, long in LEADING.items()}
_COMPOUNDING = {fold(short): long.split(", ") for short, long in COMPOUNDING.items()}
_FIRST_HALVES = tuple(fold(word) for words in _COMPOUNDING.values() for word in words)


@dataclass(frozen=True, slots=True)
class Part:
    """One word of a reading: `text` itself if `whole`, else any word that starts with it and ends with `end`."""

    text: str
    whole: bool = True
    end: str = ""

    @property
    def pattern(self) -> str:
        """A regular expression for the keys of such words."""
        if self.whole:
            return self.text
        start, last = self.text[:-1], self.text[-1]
        if len(pronounce(last)) == 1:  # a bare consonant stands for its whole row: ፕ for ፕሬዚዳንት
            last = f"[{chr(ord(last) - 5)}-{chr(ord(last) + 2)}]"
        return f"{start}{last}.*{self.end}"


@dataclass(frozen=True, slots=True)
class Reading:
    parts: tuple[Part, ...]  # consecutive words, as keys
    weight: float  # 1 for the usual reading of an abbreviation in the table


@lru_cache(1024)
def readings(token: str) -> list[Reading]:
    """What an abbreviation may stand for, the likeliest first."""
    found = [
        Reading(tuple(replace(part, text=fold(part.text)) for part in reading.parts), reading.weight)
        for reading in _readings(token)
    ]
    found = _best(found + [joined for reading in found for joined in _as_compound(reading)])
    # However many readings the table suggests, the pieces may begin other words.
    pieces = _pieces(token)
    starts = tuple(Part(fold(piece), whole=len(piece) > _SHORT) for piece in pieces)
    if starts and all(reading.parts != starts for reading in found):
        found[MAX_READINGS - 1 :] = [Reading(starts, min(found[-1].weight, _BY_SHAPE ** len(starts)))]
    return found


def expand(token: str) -> str | None:
    """The usual reading, as people spell it, if the table gives every word of it."""
    for reading in _readings(token)[:1]:
        if all(part.whole for part in reading.parts) and len(_pieces(token)) > 1:
            return " ".join(part.text for part in reading.parts)
    return None


def _pieces(token: str) -> list[str]:
    pieces = [piece for piece in WORD.findall(token) if fold(piece)]
    if pieces[2:] and pieces[0] in ("የ", "በ", "ለ"):
        pieces[:2] = [pieces[0] + pieces[1]]
    return pieces if len(pieces) <= MAX_PIECES and len(token) <= MAX_LETTERS else []


def _as_compound(reading: Reading) -> Iterator[Reading]:
    for at, (first, second) in enumerate(pairwise(reading.parts)):
        if first.whole and first.text.endswith(_FIRST_HALVES):
            joined = replace(second, text=fold(first.text + second.text))
            yield Reading((*reading.parts[:at], joined, *reading.parts[at + 2 :]), reading.weight * 0.99)


def _readings(token: str) -> list[Reading]:
    if not (pieces := _pieces(token)):
        return []
    found = _read(pieces) + _as_initials(pieces, dotted="/" not in token and "\\" not in token)
    for length in range(1, min(len(pieces[0]), 6)):
        prefix, rest = pieces[0][:length], pieces[0][length:]
        if _PREFIX.fullmatch(prefix):
            found += (_prefixed(prefix, reading) for reading in _read([rest, *pieces[1:]]))
    return _best(found)


def _as_initials(pieces: list[str], *, dotted: bool) -> list[Reading]:
    """ቪ.ኦ.ኤ and ኢ.ሕ.አ.ፓ are said as they stand."""
    if len(pieces) < 2 or any(len(piece) > _SHORT for piece in pieces[1:]):
        return []
    weight = _USUAL + 0.01 if dotted else _BY_SHAPE**2
    return [Reading((Part("".join(pieces)),), weight), Reading(tuple(map(Part, pieces)), weight * _LESS_LIKELY)]


def _prefixed(prefix: str, reading: Reading) -> Reading:
    first, *rest = reading.parts
    return Reading((replace(first, text=prefix + first.text), *rest), reading.weight)


def _best(found: list[Reading]) -> list[Reading]:
    distinct: dict[tuple[Part, ...], Reading] = {}
    for reading in sorted(found, key=lambda reading: -reading.weight):
        distinct.setdefault(reading.parts, reading)
    return list(distinct.values())[:MAX_READINGS]


def _read(pieces: list[str]) -> list[Reading]:
    """Work back from the end, keeping the best readings of each tail."""
    tails = {len(pieces): [Reading((), 1.0)]}
    for at in reversed(range(len(pieces))):
        tails[at] = _best(
            [
                Reading(head.parts + tail.parts, head.weight * tail.weight)
                for used, head in _heads(pieces[at:], first=at == 0)
                for tail in tails[at + used]
            ]
        )
    return tails[0]


def _heads(pieces: list[str], *, first: bool) -> Iterator[tuple[int, Reading]]:
    """Each way to read the first pieces, with how many it uses."""
    for used in range(2, len(pieces) + 1):
        for last, suffix in _without_suffix(pieces[used - 1]):
            known = _known("/".join([*pieces[: used - 1], last]))
            yield from ((used, reading) for reading in _spelled(known, suffix, _KNOWN))
            if len(pieces) == used + 1 and not suffix and _SUFFIX.fullmatch(pieces[-1]):  # ማ/ኮ/ው
                yield from ((used + 1, reading) for reading in _spelled(known, pieces[-1], _USUAL))
    piece, following = pieces[0], "".join(pieces[1:2])
    if len(piece) > _SHORT or (len(piece) == _SHORT and not first and not following):
        yield 1, Reading((Part(piece),), _USUAL)
    usual = _LEADING.get(fold(piece), [])
    if len(following) > _SHORT or len(pieces) == first == 1:
        usual = _COMPOUNDING.get(fold(piece), []) + usual
    yield from ((1, reading) for reading in _spelled(usual, "", _USUAL if following else _USUAL * _USUAL))
    yield 1, Reading((Part(piece, whole=False),), _BY_SHAPE)
    if not following and len(piece) > 1 and _SUFFIX.fullmatch(piece[1:]):  # አ/አ/ድን
        yield 1, Reading((Part(piece[0], whole=False, end=fold(piece[1:])),), _BY_SHAPE)
    if following and len(piece) <= 3 and len(following) <= 3:
        yield 2, Reading((Part(piece, whole=False, end=fold(following)),), _BY_SHAPE**2 * _LESS_LIKELY)


def _known(short: str) -> list[str]:
    """አ/አ and ዓ/ዓ sound alike, so each has the other's readings after its own."""
    entries = sorted(_FIXED.get(fold(short), []), key=lambda entry: entry != short)
    return [long for entry in entries for long in FIXED[entry].split(", ")]


def _without_suffix(piece: str) -> Iterator[tuple[str, str]]:
    """ቤቶች may be ቤት with ቶች: a suffix that begins with a vowel restates the last consonant."""
    for length in range(len(piece), 0, -1):
        base, suffix = piece[:length], piece[length:]
        if _SUFFIX.fullmatch(suffix):
            yield base, suffix
            bare = base[:-1] + spell(pronounce(base[-1])[:1])
            if bare != base and _starts_suffix(base[-1], suffix):
                yield bare, base[-1] + suffix


def _starts_suffix(letter: str, rest: str) -> bool:
    vowel = spell(pronounce("ል") + pronounce(letter)[1:])
    return vowel in "ሉሏሌ" or (vowel in "ሎላ" and rest[:1] in ("ች", "ቹ", "ቸ"))


def _spelled(expansions: list[str], suffix: str, weight: float) -> Iterator[Reading]:
    for rank, expansion in enumerate(expansions):
        yield Reading(tuple(map(Part, attach(expansion, suffix).split())), weight * _LESS_LIKELY**rank)
