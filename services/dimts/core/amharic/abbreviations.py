"""Abbreviations with `/` or `.`, read by a table and, where it is silent, by their shape.

A piece is the start of a word (ጠ/ሚ), a whole word (ት/ቤት), or the end of the word before it (ዶ/ር).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from dimts.core.amharic.abbreviation_table import FIXED, LEADING
from dimts.core.amharic.affixes import attach
from dimts.core.amharic.letters import fold
from dimts.core.amharic.phonemes import pronounce, spell

MAX_PIECES = 12
MAX_READINGS = 8

_KNOWN, _USUAL, _BY_SHAPE, _LESS_LIKELY = 1.0, 0.9, 0.7, 0.95
_PREFIX = re.compile("(?:እንደ|እስከ|ወደ|ስለ|[የበለከ])?(?:እ?ነ|የ)?")
_SUFFIX = re.compile("(?:[ውዋ]|ዎ?[ችቹ]|ቸው|ች[ንሁ])?ን?[ምና]?")
_FIXED = {fold(short): long.split(", ") for short, long in FIXED.items()}
_LEADING = {fold(short): long.split(", ") for short, long in LEADING.items()}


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
    return [
        Reading(tuple(replace(part, text=fold(part.text)) for part in reading.parts), reading.weight)
        for reading in _readings(token)
    ]


def expand(token: str) -> str | None:
    """The usual reading, as people spell it, if the table gives every word of it."""
    for reading in _readings(token)[:1]:
        if all(part.whole for part in reading.parts):
            return " ".join(part.text for part in reading.parts)
    return None


def _readings(token: str) -> list[Reading]:
    pieces = re.findall("[ሀ-ፚ]+", token)
    if not 0 < len(pieces) <= MAX_PIECES:
        return []
    if pieces[2:] and pieces[0] in ("የ", "በ", "ለ"):
        pieces[:2] = [pieces[0] + pieces[1]]
    found = _read(pieces)
    for length in range(1, len(pieces[0])):
        prefix, rest = pieces[0][:length], pieces[0][length:]
        if _PREFIX.fullmatch(prefix):
            found += (_prefixed(prefix, reading) for reading in _read([rest, *pieces[1:]]))
    return _best(found)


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
            known = _FIXED.get(fold("/".join([*pieces[: used - 1], last])), [])
            yield from ((used, reading) for reading in _spelled(known, suffix, _KNOWN))
    piece = pieces[0]
    if len(piece) > 2 or (len(piece) == 2 and not first and not pieces[1:]):
        yield 1, Reading((Part(piece),), _USUAL)
    usual = _USUAL if pieces[1:] else _BY_SHAPE * 1.1
    yield from ((1, reading) for reading in _spelled(_LEADING.get(fold(piece), []), "", usual))
    yield 1, Reading((Part(piece, whole=False),), _BY_SHAPE)
    if pieces[1:] and len(pieces[1]) <= 3:
        yield 2, Reading((Part(piece, whole=False, end=fold(pieces[1])),), _BY_SHAPE * _BY_SHAPE * 1.05)


def _without_suffix(piece: str) -> Iterator[tuple[str, str]]:
    """ቤቶች may be ቤት with ቶች: a suffix that begins with a vowel restates the last consonant."""
    for length in range(len(piece), 0, -1):
        base, suffix = piece[:length], piece[length:]
        if _SUFFIX.fullmatch(suffix):
            yield base, suffix
            bare = base[:-1] + spell(pronounce(base[-1])[:1])
            if bare != base and length + len(suffix) > 0 and _starts_suffix(base[-1], suffix):
                yield bare, base[-1] + suffix


def _starts_suffix(letter: str, rest: str) -> bool:
    vowel = spell(pronounce("ል") + pronounce(letter)[1:])
    return vowel in "ሉሏሌ" or (vowel in "ሎላ" and rest[:1] in ("ች", "ቹ", "ቸ"))


def _spelled(expansions: list[str], suffix: str, weight: float) -> Iterator[Reading]:
    for rank, expansion in enumerate(expansions):
        yield Reading(tuple(map(Part, attach(expansion, suffix).split())), weight * _LESS_LIKELY**rank)
