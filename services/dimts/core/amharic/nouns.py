"""The stems that a word may have if it is a noun, an adjective or a name."""

from functools import cache
from itertools import product
from typing import NamedTuple

from dimts.core.amharic.affixes import Affixes
from dimts.core.amharic.roman import VOWELS, consonants

ANY_VOWEL = "*"
MAX_DOUBT = 0.5

# Each affix has a doubt: how often these sounds are only the edge of a longer stem.
_PREPOSITIONS = {"": 0.0, "yä": 0.01, "bä": 0.04, "lä": 0.04, "kä": 0.04, "'ndä": 0.02, "slä": 0.02, "wädä": 0.02}
_PREPOSITIONS |= {"'skä": 0.02, "yalä": 0.06, "bästä": 0.02, "'yä": 0.04}
_GROUPS = {"": 0.0, "yä": 0.01, "'nä": 0.04, "nä": 0.12}  # "each", and "those with"
# Plurals, single and doubled, and the endings that make አሜሪካዊ and ጦርነት, which take the same suffixes after them.
_PLURALS = {"oc": 0.0, "woc": 0.0, "yoc": 0.04, "at": 0.14, "an": 0.14, "yat": 0.15}
_PLURALS |= {"atoc": 0.04, "anoc": 0.04, "yanoc": 0.04, "toc": 0.1, "nät": 0.3}
_PLURALS |= dict.fromkeys(("wi", "awi", "awit", "awyan", "awyanoc", "awyoc", "awiwoc"), 0.12)
_PLURALS_AFTER_CONSONANT = {"woc": 0.06, "t": 0.3, "toc": 0.2, "nät": 0.3}  # ወጭዎች, and the Ge'ez መጻሕፍት
_AFTER_CONSONANT = {"u": 0.02, "wa": 0.02, "itu": 0.02, "itwa": 0.02, "e": 0.1, "h": 0.1, "x": 0.1, "wo": 0.06}
_AFTER_CONSONANT |= {"acn": 0.01, "achu": 0.01, "acäw": 0.01, "wot": 0.08}
_AFTER_VOWEL = {"w": 0.03, "wa": 0.03, "ytu": 0.02, "ytwa": 0.02, "yäw": 0.03, "ywa": 0.03, "ye": 0.08, "h": 0.1}
_AFTER_VOWEL |= {"x": 0.1, "wo": 0.06, "cn": 0.02, "chu": 0.02, "cäw": 0.02, "yacn": 0.02, "yacäw": 0.02}
_AFTER_VOWEL |= {"wacn": 0.02, "wacäw": 0.02}
_CASES = {"": 0.0, "n": 0.06}
_CONJUNCTIONS = {"": 0.0, "m": 0.06, "na": 0.05, "s": 0.16, "ma": 0.16}
_SHORT_STEM_DOUBT = 3.0  # many more words begin or end with a given two letters than with three


class Noun(NamedTuple):
    stem: str  # without its last vowel, which a suffix may replace: አንበሳ, አንበሶች
    vowel: str  # that vowel, "" for none, or ANY_VOWEL where a suffix hides it
    doubt: float


def analyse(sound: str, *, prefixed: bool = True) -> list[Noun]:
    """The likely splits of a romanised word that leave a stem of two letters or more. The whole word is first."""
    affixes = _affixes()
    ends = []
    for end, (after_consonant, after_vowel) in affixes.ends(sound):
        if sound[end - 1] in VOWELS:
            if after_vowel is not None:
                ends.append((end - 1, sound[end - 1], after_vowel))
        elif after_consonant is not None:
            ends.append((end, ANY_VOWEL if sound[end : end + 1] in ("o", "a") else "", after_consonant))
    found: list[Noun] = []
    for start, prefix_doubt in affixes.starts(sound) if prefixed else [(0, 0.0)]:
        if start and sound[start - 1] not in VOWELS and sound[start] != "a":
            continue
        lost = "'" if sound[start] in VOWELS else ""
        for end, vowel, suffix_doubt in ends:
            stem, doubt = lost + sound[start:end], prefix_doubt + suffix_doubt
            if len(stem) < 5 and (letters := len(consonants(stem))) < 3:
                if letters < 2 and (start or found):
                    continue
                doubt *= _SHORT_STEM_DOUBT
            if doubt <= MAX_DOUBT:
                found.append(Noun(stem, vowel, doubt))
    return found


@cache
def _affixes() -> Affixes[float, tuple[float | None, float | None]]:
    """A suffix has one doubt after a consonant and one after a vowel, or None where it cannot stand."""
    prefixes: dict[str, float] = {}
    for preposition, group in product(_PREPOSITIONS, _GROUPS):
        if preposition or group != "nä":
            prefixes.setdefault(preposition + group, _PREPOSITIONS[preposition] + _GROUPS[group])
    # የ and አሜሪካ may be written ያሜሪካ.
    prefixes |= {prefix[:-1]: doubt + 0.08 for prefix, doubt in _PREPOSITIONS.items() if prefix and prefix != "'yä"}

    with_vowel = {plural: doubt for plural, doubt in _PLURALS.items() if plural[0] in VOWELS}
    without = {plural: doubt for plural, doubt in _PLURALS.items() if plural[0] not in VOWELS}
    after_consonant = _with_endings(_with_owners(with_vowel | _PLURALS_AFTER_CONSONANT) | _AFTER_CONSONANT | {"": 0.0})
    after_vowel = _with_endings(_with_owners(without) | _AFTER_VOWEL | {"": 0.0})
    suffixes = {s: (after_consonant.get(s), after_vowel.get(s)) for s in after_consonant | after_vowel}
    return Affixes(prefixes, suffixes)


def _with_owners(plurals: dict[str, float]) -> dict[str, float]:
    return {
        plural + owner: doubt + more / 2
        for plural, doubt in plurals.items()
        for owner, more in ({"": 0.0} | (_AFTER_VOWEL if plural[-1] in VOWELS else _AFTER_CONSONANT)).items()
    }


def _with_endings(suffixes: dict[str, float]) -> dict[str, float]:
    joined: dict[str, float] = {}
    for suffix, case, conjunction in product(suffixes, _CASES, _CONJUNCTIONS):
        more = _CASES[case] + _CONJUNCTIONS[conjunction]
        doubt = suffixes[suffix] + (more / 3 if suffix else more)  # one suffix vouches for the next
        joined[suffix + case + conjunction] = min(doubt, joined.get(suffix + case + conjunction, 1.0))
    return joined
