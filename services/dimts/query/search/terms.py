"""One thing that a query asks for, in all the forms that it may take, and where a recording has it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimts.core.search.sheet import Sheet, key_ranges
from dimts.query.search.values import Kind

Slot = Mapping[str, float]  # the tokens that may stand in one place, each with its closeness; 1 is the word itself


class Proof(Enum):
    """What a transcript must be for a variant to count in it. The less of the typed word it keeps, the more."""

    NONE = auto()
    CLEAR = auto()  # the sound bears the word out
    WRITTEN = auto()  # by a person


class Variant(NamedTuple):
    slots: tuple[Slot, ...]
    weight: float = 1.0  # how likely it is that this reading was meant
    kind: Kind = Kind.EXACT  # of a match that inflects none of its words
    proof: Proof = Proof.NONE  # only for a single word


class Place(NamedTuple):
    """Token positions in one recording."""

    first: int
    end: int
    strength: float  # 1 for the very words that were asked for
    kind: Kind
    heard: float = 0.0  # from the lattice: the probability that it was said just as typed


@dataclass(eq=False)
class Term:
    variants: list[Variant]
    sounds: tuple[bytes, ...] = ()  # of each word of the likeliest reading
    reading: str = ""  # in Ethiopic, if it was typed in Latin letters
    is_stop_word: bool = False
    is_cut_short: bool = False  # it has more forms than were taken
    distant: dict[str, float] = field(default_factory=dict)  # forms that a looser search would take
    forms: dict[str, float] = field(default_factory=dict)  # those that count only beside the query's other words
    frequency: int = 0  # recordings that have it in their words, title or description
    heard: dict[str, list[Place]] = field(default_factory=dict)  # by recording

    def widen(self, variant: Variant) -> None:
        self.variants.append(variant)
        self.__dict__.pop("_keys", None)

    def relax(self) -> None:
        """Take every form, on any transcript's word."""
        self.variants = [variant._replace(proof=Proof.NONE) for variant in self.variants]
        if self.distant:
            self.widen(Variant((self.distant,)))
        self.distant = {}

    @cached_property
    def _keys(self) -> tuple[list[str], NDArray[np.uint64]]:
        tokens = list({token: None for variant in self.variants for slot in variant.slots for token in slot})
        return tokens, key_ranges(tokens)

    def places(self, recording_id: str, sheet: Sheet) -> list[Place]:
        """In order, and of those that start together only the best."""
        tokens, keys = self._keys
        positions = {tokens[number]: found for number, found in sheet.positions(keys).items()}
        best: dict[int, Place] = {}
        for slots, weight, kind, proof in self.variants if positions else ():
            runs = _runs(slots, positions) if sheet.certain or proof != Proof.WRITTEN else {}
            if proof == Proof.CLEAR:
                runs = {first: closeness for first, closeness in runs.items() if sheet.is_clear(first)}
            for first, closeness in runs.items():
                if first not in best or best[first].strength < weight * closeness:
                    inflected = Kind.INFLECTED if closeness < 1 and kind == Kind.EXACT else kind
                    best[first] = Place(first, first + len(slots), weight * closeness, inflected)
        return with_heard(sorted(best.values()), self.heard.get(recording_id, []))

    def strength_in(self, tokens: set[str]) -> float:
        """In a title, whatever the order of its words."""
        if tokens.isdisjoint(self._keys[0]):
            return 0
        return max(
            (
                weight * min(max((slot[token] for token in tokens.intersection(slot)), default=0) for slot in slots)
                for slots, weight, _, _ in self.variants
            ),
            default=0,
        )


def with_heard(written: list[Place], heard: list[Place]) -> list[Place]:
    """What the lattice found at a written match only adds to that match."""
    if not heard:
        return written
    places = list(written)
    for sound in heard:
        same = [number for number, place in enumerate(places) if place.first < sound.end and sound.first < place.end]
        for number in same:
            places[number] = places[number]._replace(heard=max(sound.heard, places[number].heard))
        if not same:
            places.append(sound)
    return sorted(places)


def _runs(slots: tuple[Slot, ...], positions: Mapping[str, list[int]]) -> dict[int, float]:
    """Where the slots are filled one after another, and their mean closeness there."""
    runs: dict[int, float] = {}
    for offset, slot in enumerate(slots):
        filled: dict[int, float] = {}
        for token in sorted(positions.keys() & slot.keys(), key=slot.__getitem__):
            filled |= dict.fromkeys(positions[token], slot[token])
        runs = (
            {at: total + filled[at + offset] for at, total in runs.items() if at + offset in filled}
            if offset
            else filled
        )
        if not runs:
            break
    return runs if len(slots) == 1 else {at: total / len(slots) for at, total in runs.items()}
