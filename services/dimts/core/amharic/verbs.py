"""The roots that a word may have if it is a verb.

A stem is a root's consonants set in a pattern of vowels. The patterns are few, so a split of a word into prefix,
stem and suffix is believed only where all three belong to the same form of the verb.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple

from dimts.core.amharic.roman import CONSONANTS, VOWELS, consonants
from dimts.core.amharic.verb_affixes import PALATAL, Form, Prefix, Slot, bits, verb_affixes

MARGIN = 2.0  # analyses that cost this much more than the best are dropped
MAX_COST = 6.0

# Each kind of root: its cost, then its stems in the order of `Form`. Digits are the root's consonants, and A, W and Y
# stand where it has lost one. "~" marks a passive stem, "+" one with a fourth-order vowel ("each other", "a little"),
# and "?" a rare one.
_PATTERNS = {
    "123": (
        0.0,
        "1ä2ä3 +1a2ä3 +1ä2a2ä3",
        "1ä23 ~1ä2ä3 +1a23 ~+1a2ä3 +1ä2a23 ~+1ä2a2ä3",
        "12ä3 1ä23 123 ~1ä2ä3 +1a23 ~+1a2ä3 +1ä2a23 ~+1ä2a2ä3",
        "1ä23 123 +1a23 +1ä2a23",
        "12ä3 1ä2ä3 ~1ä2ä3 +1a2ä3 ~+1a2ä3 +1ä2a2ä3 ~+1ä2a2ä3",
        "1ä2a3 12a3 +1a2a3 +1ä2a2a3",
        "12u3 1ä2i3 1ä2a3a",
    ),
    "122": (0.7, "", "1ä2", "?1ä2 ?12", "1ä2 ?12 +1a2", "", "", ""),
    "1234": (
        1.0,
        "1ä2ä3ä4 +1ä2a3ä4 ?+1ä2ä3a3ä4 ?+1ä23a3ä4",
        "1ä2ä34 ~1ä2ä3ä4 +1ä2a34 ~+1ä2a3ä4",
        "1ä234 ~1ä23ä4 +1ä2a34 ~+1ä2a3ä4",
        "1ä234 +1ä2a34",
        "1ä23ä4 ~1ä23ä4 +1ä2a3ä4 ~+1ä2a3ä4",
        "1ä23a4 +1ä2a3a4",
        "123u4 1ä23a4a",
    ),
    "1233": (1.7, "", "1ä2ä3", "?1ä23", "1ä23 +1ä2a3", "", "", ""),
    "12345": (3.0, "1ä23ä4ä5", "1ä23ä45 ~1ä23ä4ä5", "1ä2345", "1ä2345", "1ä234ä5", "1ä234a5", ""),
    "12A": (
        0.8,
        "1ä2a +1a2a +1ä2a2a",
        "1ä2a ~1ä2a +1a2a ~+1a2a +1ä2a2a ~+1ä2a2a",
        "12a 1ä2a ~1ä2a +1a2a ~+1a2a +1ä2a2a ~+1ä2a2a",
        "1ä2t 12t +1a2t +1ä2a2t",
        "12at 1ä2at ~1ä2at +1a2at ~+1a2at +1ä2a2at ~+1ä2a2at",
        "1ä2 ?12 +1a2 +1ä2a2",
        "",
    ),
    "123A": (
        1.6,
        "1ä2ä3a +1ä2a3a",
        "1ä2ä3a +1ä2a3a",
        "1ä23a +1ä2a3a",
        "1ä23t +1ä2a3t",
        "1ä23at +1ä2a3at",
        "1ä23 +1ä2a3",
        "",
    ),
    "12Y": (
        1.0,
        "1ä2ä +1a2ä +1ä2a2ä",
        "1ä2 +1a2 +1ä2a2",
        "12 1ä2 +1a2 +1ä2a2",
        "1ä2t 12t +1a2t +1ä2a2t",
        "12ät 1ä2ät +1a2ät +1ä2a2ät",
        "1ä2 ?12 +1a2",
        "",
    ),
    "123Y": (
        1.8,
        "1ä2ä3ä +1ä2a3ä",
        "1ä2ä3 +1ä2a3",
        "1ä23 +1ä2a3",
        "1ä23t +1ä2a3t",
        "1ä23ät +1ä2a3ät",
        "1ä23 +1ä2a3",
        "",
    ),
    "1A2": (1.0, "1a2 +1a1a2", "12 ~1a2 +1a12 ~+1a1a2", "1a2 12 +1a12", "12 1a2 +1a12", "1a2 +1a1a2", "1a2", ""),
    "1W2": (1.0, "1o2", "1o2", "1u2 1o2", "1o2 1u2", "1o2", "1wa2", ""),
    "1Y2": (1.5, "1e2 ?1ä2", "1e2 ?1ä2", "1i2 ?12", "1e2 1i2 ?1ä2 ?12", "1e2 ?1ä2", "1ya2 ?1a2", ""),
    "A12": (0.6, "1ä2 +1a1ä2", "12 1ä2 +1a12", "1ä2 12", "12 +1a12", "1ä2 +1a1ä2", "1a2", "1u2"),
    "A11": (1.3, "", "1", "", "1", "", "", ""),
    "A1Y": (2.0, "1ä", "1", "1", "1t", "1ät", "", ""),
}
_MARK_COSTS = {"~": 0.2, "+": 0.6, "?": 1.2}
_SHAPE = str.maketrans(CONSONANTS, "C" * len(CONSONANTS))
_UNPALATAL = {"c": "t", "j": "d", "C": "T", "x": "s", "Z": "z", "N": "n", "y": "l"}
# ት for every consonant that the patterns treat alike, and ች for every palatal: an outline fits all that its stem does.
_OUTLINE = str.maketrans({sound: "c" if sound in _UNPALATAL else "t" for sound in CONSONANTS if sound not in "'w"})
_ROUNDING = re.compile("o|u(?=.)|(?<=[^äuiaeo])w(?=a)")
_AFFIX_LETTER_CREDIT = 0.5
_MUTUAL_ALONE = 0.6  # such a stem mostly follows ተ or አ
_Y_FOR_L = 0.7  # ገዳይ is from ገደለ, but most words that end in ይ are from no such root
_LONGEST_STEM = 9
# Roots that Amharic seldom or never has, with what they cost.
_ODD_ROOTS = (
    (re.compile("[pvP]"), 3.0),  # sounds of borrowed words
    (re.compile("^y(?!Az)"), 2.5),
    (re.compile(r"^(.)\1"), 0.8),
    (re.compile("^[tb][^AWY]{3}"), 0.7),  # more often a prefix and a shorter root
    (re.compile("[xcCjZNw]$|[cCjZN]A$"), 1.6),
    (re.compile("^(?!sT|qr)[^A]+[^xcCjZNy]Y$"), 2.0),  # but for ሰጠ and ቀረ, only these sounds come before a lost Y
    (re.compile("^A[^yxC]Y$"), 2.5),
)


class Verb(NamedTuple):
    cost: float
    root: str
    form: Form
    voice: str
    mutual: bool
    negative: bool
    bare: bool  # the form that a dictionary lists
    doubt: float  # its cost, less a credit for affixes, which a noun would have only by chance


class _Stem(NamedTuple):
    root: str
    passive: bool
    mutual: bool
    cost: float


class _Pattern(NamedTuple):
    stem: re.Pattern[str]
    root: str  # a format, filled with the stem's consonants
    uses: list[tuple[Slot, bool, bool, float]]


def analyse(sound: str) -> list[Verb]:
    """The likely readings of a romanised word as a verb, the cheapest first."""
    found: list[Verb] = []
    for cost, (form, last_vowel), prefix, stem, start, end in sorted(_splits(sound), key=itemgetter(0)):
        if cost > MAX_COST or (found and cost > found[0].cost + MARGIN):
            break
        bare = prefix.bare and form is Form.PERFECTIVE and sound[end:] == (last_vowel or "ä")
        doubt = cost - _AFFIX_LETTER_CREDIT * len(consonants(sound[:start] + sound[end:]))
        voice = "tä" if stem.passive else prefix.voice
        found.append(Verb(cost, stem.root, form, voice, stem.mutual, prefix.negative, bare, doubt))
    return found


def _splits(sound: str) -> Iterator[tuple[float, Slot, Prefix, _Stem, int, int]]:
    affixes = verb_affixes()
    ends, outline = affixes.ends(sound), sound.translate(_OUTLINE)
    for start, (prefix_slots, beginnings) in affixes.starts(sound):
        for end, (suffix_slots, endings) in ends:
            slots = prefix_slots & suffix_slots
            if not (slots and 0 < end - start <= _LONGEST_STEM and slots & _possible_slots(outline[start:end])):
                continue
            for slot, stem in _stems(sound[start:end]):
                for prefix in beginnings.get(slot[0], ()) if slot in endings else ():
                    if prefix.lost_radical != (stem.root[0] == "A") or (stem.passive and prefix.voice[:1] == "a"):
                        continue
                    alone = _MUTUAL_ALONE if stem.mutual and not (stem.passive or prefix.voice) else 0
                    yield prefix.cost + stem.cost + endings[slot] + alone, slot, prefix, stem, start, end


@lru_cache(1 << 14)
def _possible_slots(outline: str) -> int:
    """Outlines are few, so this rules most splits out at the cost of one look-up."""
    return bits(slot for slot, _ in _stems(outline))


@lru_cache(1 << 16)
def _stems(stem: str) -> list[tuple[Slot, _Stem]]:
    found = list(_fits(stem))
    if plain := _UNPALATAL.get(stem[-1]):
        more = _Y_FOR_L * (plain == "l")
        fits = _fits(stem[:-1] + plain)
        found += (((form, PALATAL), fit._replace(cost=fit.cost + more)) for (form, end), fit in fits if not end)
    return found


def _fits(stem: str) -> Iterator[tuple[Slot, _Stem]]:
    stem = stem.replace("S", "T")  # ገለጸ is also ገለጠ
    spellings = [(stem, "")]
    # Rounding belongs to a root's consonant and hides the pattern's vowel: ቆረጠ and ቁረጥ go as ሰበረ and ስበር.
    if (unrounded := _ROUNDING.sub(lambda vowel: "ä" * (vowel[0] == "o"), stem)) != stem:
        spellings.append((unrounded, "°"))
    for spelling, rounded in spellings:
        for pattern in _patterns().get(spelling.translate(_SHAPE), ()):
            if match := pattern.stem.fullmatch(spelling):
                root = pattern.root.format("", *match.groups())
                odd = _oddness(root)
                for slot, passive, mutual, cost in pattern.uses:
                    yield slot, _Stem(root + rounded, passive, mutual, cost + odd)


@lru_cache(1 << 14)
def _oddness(root: str) -> float:
    return sum(cost for pattern, cost in _ODD_ROOTS if pattern.search(root))


@cache
def _patterns() -> dict[str, list[_Pattern]]:
    """The patterns by their shape in consonants and vowels."""
    uses = defaultdict(list)
    for kind, (kind_cost, *forms) in _PATTERNS.items():
        for form, written in zip(Form, forms, strict=True):
            for marked in written.split():
                stem = marked.lstrip("~+?")
                cost = kind_cost + sum(_MARK_COSTS.get(mark, 0) for mark in marked)
                end = stem[-1] if stem[-1] in VOWELS else ""
                uses[kind, stem.removesuffix(end)].append(((form, end), "~" in marked, "+" in marked, cost))
    by_shape = defaultdict(list)
    for (kind, stem), used in uses.items():
        expression = "".join(
            (f"(?:\\{part})" if part in stem[:at] else "([^'])") if part.isdigit() else part
            for at, part in enumerate(stem)
        )
        pattern = _Pattern(re.compile(expression), re.sub(r"\d", r"{\g<0>}", kind), used)
        by_shape[re.sub(r"\d", "l", stem).translate(_SHAPE)].append(pattern)
    return dict(by_shape)
