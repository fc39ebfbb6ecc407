"""What may stand before and after a verb's stem, in the letters of `roman`.

A cost says how unusual a choice is, in rough nats. The cheapest analyses of a word are kept.
"""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cache
from itertools import product
from typing import NamedTuple

from dimts.core.amharic.affixes import Affixes
from dimts.core.amharic.roman import VOWELS, join


class Form(Enum):
    PERFECTIVE = auto()  # ሰበረ
    IMPERFECTIVE = auto()  # ይሰብራል
    JUSSIVE = auto()  # ይስበር, and the imperative ስበር
    GERUND = auto()  # ሰብሮ
    INFINITIVE = auto()  # መስበር, and the noun of means መስበሪያ
    AGENT = auto()  # ሰባሪ
    ADJECTIVE = auto()  # ስቡር

    __hash__ = object.__hash__  # Enum's own is slow


class Prefix(NamedTuple):
    voice: str  # "" plain, "tä" passive, "a" and "as" causative, and so on
    lost_radical: bool  # the root begins with አ, as in አወቀ, and this prefix has taken it
    negative: bool
    bare: bool  # it shows the voice and nothing else
    cost: float


PALATAL = "P"  # a stem whose last ት, ድ, ስ... has become ች, ጅ, ሽ...
Slot = tuple[Form, str]  # the form, and how the stem ends: "" in a consonant, "a", "ä" or PALATAL
Costs = dict[str, float]

_BITS = {slot: 1 << bit for bit, slot in enumerate(product(Form, ("", "a", "ä", PALATAL)))}

_PREPOSITIONS = {"": 0, "yä": 0.3, "bä": 1.5, "lä": 2, "kä": 1.5, "'ndä": 0.3, "slä": 0.3, "'skä": 0.5, "wädä": 1}
_RELATIVES = {preposition + "m": cost / 4 for preposition, cost in _PREPOSITIONS.items() if preposition}
_CONJUNCTIONS = {"": 0, "s": 0.3, "b": 0.5, "l": 0.5, "'nd": 0, "'sk": 0.3, "'m": 1.5, "m": 2.5} | _RELATIVES
_VOICES = {"": ("", 0), "tä": ("tä", 0), "'a": ("a", 0.3), "'as": ("as", 0), "'astä": ("as", 0), "'an": ("a", 1)}
_VOICES |= {"tän": ("tä", 1), "tästä": ("tä", 1), "'ax": ("a", 2), "täx": ("tä", 2)}
_VOICES |= {"'am": ("a", 2), "täm": ("tä", 2)}  # ን before ብ
_VOICES_WITH_RADICAL = {"'a": ("", 0), "ta": ("tä", 0), "'asa": ("as", 0), "'asta": ("as", 0.3), "tästa": ("tä", 0.5)}

_PERSONS = {"N": 1, "h": 1.5, "x": 1.5, "at": 1, "n": 1, "achu": 0.5, "acäw": 0.3, "wo": 2, "wot": 2}
_OBJECTS = {"": 0, "w": 0.5, "t": 1} | _PERSONS
_OBJECTS |= {to + person: cost / 2 + 0.3 for to in "bl" for person, cost in (_PERSONS | {"ät": 0}).items()}
_AUXILIARIES = {"al": 0, "aläc": 0, "aläh": 0, "aläx": 0, "alähu": 0, "aläw": 1, "alän": 0, "alachu": 0, "alu": 0}
_ENDINGS = {"": 0, "m": 0.8, "n": 1, "na": 1, "nm": 1.5, "nna": 1.5, "s": 3}
_OWNERS = {"": 0, "u": 0.3, "wa": 1, "e": 1.5, "h": 2, "x": 2, "acn": 0.3, "achu": 0.3, "acäw": 0.3}


@cache
def verb_affixes() -> Affixes[tuple[int, dict[Form, list[Prefix]]], tuple[int, dict[Slot, float]]]:
    """Each affix with the slots that it fits, as bits, and what it means there."""
    of_form = {form: bits(slot for slot in _BITS if slot[0] is form) for form in Form}
    return Affixes(
        {prefix: (sum(of_form[form] for form in forms), forms) for prefix, forms in _prefixes().items()},
        {suffix: (bits(slots), slots) for suffix, slots in _suffixes().items()},
    )


def bits(slots: Iterable[Slot]) -> int:
    return sum({_BITS[slot] for slot in slots})


def _prefixes() -> dict[str, dict[Form, list[Prefix]]]:
    table: dict[str, dict[Form, list[Prefix]]] = {}
    for form, negative, inflections in _inflections():
        for written, voice, lost_radical, voice_cost in _voices(form):
            for inflection, cost in inflections.items():
                # After a person or መ the passive's ተ is not written; the stem's vowels show it.
                hidden = form in (Form.IMPERFECTIVE, Form.JUSSIVE, Form.INFINITIVE) and inflection
                prefix = join(inflection, written.removeprefix("tä") if hidden else written)
                if not (hidden and written == "tä"):
                    entry = Prefix(voice, lost_radical, negative, not inflection, cost + voice_cost)
                    table.setdefault(prefix, {}).setdefault(form, []).append(entry)
    return table


def _voices(form: Form) -> Iterable[tuple[str, str, bool, float]]:
    yield from ((written, voice, False, cost) for written, (voice, cost) in _VOICES.items())
    yield from ((written, voice, True, cost) for written, (voice, cost) in _VOICES_WITH_RADICAL.items())
    if form in (Form.JUSSIVE, Form.ADJECTIVE):
        yield "'", "", True, 0.5  # እወቅ, ይወቅ


def _inflections() -> Iterable[tuple[Form, bool, Costs]]:
    yield Form.PERFECTIVE, False, _PREPOSITIONS | {"'yä": 0.3}
    yield Form.PERFECTIVE, True, _product({p: cost / 2 for p, cost in _PREPOSITIONS.items()}, {"'al": 0})
    third = {conjunction + "i" if conjunction else "y": cost for conjunction, cost in _CONJUNCTIONS.items()}
    others = _product(_CONJUNCTIONS, {"t": 1, "'n": 0.7}) | {c or "'": cost + 1.5 for c, cost in _CONJUNCTIONS.items()}
    yield Form.IMPERFECTIVE, False, others | third
    negations = {"'ay": 0, "'at": 0.5, "'al": 0.8, "'an": 1}
    yield Form.IMPERFECTIVE, True, _product(_CONJUNCTIONS, negations)
    yield Form.JUSSIVE, False, {"": 2, "y": 0.5, "t": 2, "l": 2.5, "'n": 1.5}
    yield Form.JUSSIVE, True, {prefix: cost + 1 for prefix, cost in negations.items()}
    yield Form.GERUND, False, {"": 0}
    yield Form.INFINITIVE, False, _product({p: cost / 4 for p, cost in _PREPOSITIONS.items()}, {"mä": 0})
    yield Form.INFINITIVE, True, _product({p: cost / 4 for p, cost in _PREPOSITIONS.items()}, {"'alämä": 0})
    yield Form.AGENT, False, {p: cost / 2 + 0.5 for p, cost in _PREPOSITIONS.items()}
    yield Form.ADJECTIVE, False, {"": 2}


def _suffixes() -> dict[str, dict[Slot, float]]:
    """A stem's last vowel counts as part of the suffix, which often replaces it."""
    table: dict[str, dict[Slot, float]] = {}
    for form, stem_ends, costs in _conjugations():
        for suffix, cost in costs.items():
            for ending, more in _ENDINGS.items():
                slots = table.setdefault(suffix + ending, {})
                for stem_end in stem_ends:
                    slots[form, stem_end] = min(cost + more, slots.get((form, stem_end), cost + more))
    return table


def _conjugations() -> Iterable[tuple[Form, tuple[str, ...], Costs]]:
    plain, either = ("",), ("", PALATAL)
    for vowel in ("", "a", "ä"):
        third = vowel or "ä"
        subjects = {third: 0, third + "c": 0.3, "u": 0.2, "achu": 0.5}
        subjects |= {
            vowel + subject: cost for subject, cost in {"ku": 0.7, "hu": 0.7, "h": 2, "x": 2, "n": 1.5}.items()
        }
        yield Form.PERFECTIVE, (vowel,), _with_objects(subjects | {vowel + "k": 2})
    for vowel in ("", "a"):
        simple = _with_objects({vowel: 0, "u": 0.2, "i": 2})
        yield Form.IMPERFECTIVE, (vowel,), simple | _product(simple, _AUXILIARIES)
        yield Form.JUSSIVE, (vowel,), simple
    feminine = _with_objects({"": 2.5, "i": 2})
    yield Form.IMPERFECTIVE, (PALATAL,), feminine | _product(feminine, {"aläx": -1})
    yield Form.JUSSIVE, (PALATAL,), feminine
    gerund = _with_objects({"o": 0, "a": 1.5, "äw": 0.2, "än": 0.7, "äh": 1, "äx": 1, "achu": 1})
    yield Form.GERUND, plain, gerund | _product(gerund, {"al": -0.3, "aläc": -1})
    first = _with_objects({"e": 1})
    yield Form.GERUND, either, first | _product(first, {"alähu": -1})
    yield Form.INFINITIVE, plain, _OWNERS
    noun: Costs = {"": 0, "w": 0.3, "wa": 1, "woc": 0, "wocu": 0, "cäw": 0.5, "cn": 0.5}
    yield Form.INFINITIVE, either, _product({"ya": 1}, noun)
    yield Form.INFINITIVE, (PALATAL,), _product({"a": 1}, noun)
    yield Form.AGENT, either, _product({"i": 0}, noun)
    yield Form.AGENT, (PALATAL,), _OWNERS | _product({"oc": 0}, _OWNERS)
    yield Form.ADJECTIVE, plain, {"": 0}
    yield Form.ADJECTIVE, ("a",), {"a": 0}


def _with_objects(subjects: Costs) -> Costs:
    joined: Costs = {}
    for subject, cost in subjects.items():
        for person, more in _OBJECTS.items():
            if subject[-1:] in ("u", "o"):
                if person == "w":
                    continue
            elif person == "t" and subject != "a":
                continue
            # After a consonant, "him" and "me" bring a vowel: ይሰብረው, ይሰብረኝ.
            link = "ä" if person in ("w", "N", "n") and (not subject or subject[-1] not in VOWELS) else ""
            joined[join(subject, link + person)] = cost + more
    return joined


def _product(firsts: Mapping[str, float], seconds: Mapping[str, float]) -> Costs:
    joined: Costs = {}
    for first, cost in firsts.items():
        for second, more in seconds.items():
            both = join(first, second)
            joined[both] = min(cost + more, joined.get(both, cost + more))
    return joined
