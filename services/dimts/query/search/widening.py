"""From a typed word or phrase to every form in which it may have been said."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

from dimts.core.amharic import abbreviations, latin, letters, morphology, numbers
from dimts.core.amharic.letters import Token, fold
from dimts.core.amharic.phonemes import WORD, pronounce
from dimts.core.search.analysis import MAX_TOKEN_LETTERS, stem_token
from dimts.query.search.syntax import Phrase
from dimts.query.search.terms import Proof, Slot, Term, Variant
from dimts.query.search.values import Kind
from dimts.query.search.vocabulary import MAX_STARTING, Vocabulary, matching, starts_of

_SAME_STEM = 0.8  # for a form that is known only by its stem
_AMONG_OTHERS = 0.8  # the least closeness for a recognised form of one word of several
_UNJUDGED = 0.4  # for the rare forms of a word that has too many to judge
_TELLING_STEM = 5  # letters; a shorter stem belongs to many words
_RESPACED = 0.99  # ቤተክርስቲያን for ቤተ ክርስቲያን
_PREFIXES = "የበለከ"
_MAX_VARIANTS = 12
_MAX_GUESSES = 3  # readings of an abbreviation by its shape alone
_LATIN_READINGS, _HALF_READINGS = 6, 2
_LATIN_SAME, _LATIN_RIVAL = 0.85, 0.5  # shares of the best reading's closeness: as good as it, and still worth showing
_LATIN_GOOD = 0.75  # with a reading this close, no split into two words is tried
_FAMILIAR = 0.04  # between two readings that spell about as well, the commoner word was meant
_LATIN_BY_RULE = 0.6  # a reading that the collection does not have yields to a fair one that it has


@dataclass(frozen=True, slots=True)
class Widener:
    vocabulary: Vocabulary
    exact: bool = False
    loose: bool = False
    several: bool = False  # the query has other words, whose forms could meet this one's by chance

    def term(self, phrase: Phrase) -> Term:
        last = phrase.words[-1]
        if len(phrase.words) == 1 and not phrase.open_ended:
            term = replace(self, exact=self.exact or phrase.quoted)._word(last, alone=True)
            if self.loose:
                term.relax()
            return term
        parts = [self._word(word, alone=False) for word in phrase.words[: -1 if phrase.open_ended else None]]
        parts += [self._start(last)] if phrase.open_ended else []
        variants = [Variant(())]
        for part in parts:
            variants = _likeliest([_followed(one, other) for one, other in product(variants, part.variants)])
        readings = [part.reading or word.text for part, word in zip(parts, phrase.words, strict=True)]
        return Term(
            variants,
            tuple(sound for part in parts for sound in part.sounds) if all(part.sounds for part in parts) else (),
            " ".join(readings) if any(part.reading for part in parts) else "",
            is_cut_short=any(part.is_cut_short for part in parts),
        )

    def joined(self, one: Token, other: Token) -> list[Variant]:
        """Two typed words as the one word that a transcript may make of them."""
        if self.exact or one.kind is not other.kind:
            return []
        if one.kind is letters.Kind.FOREIGN:
            found = self.vocabulary.spelled_by([one.text + other.text], _HALF_READINGS)[0].items()
            return [Variant(({word: 1.0},), _RESPACED * close) for word, close in found if close >= _LATIN_RIVAL]
        key = _key(one.text + other.text)
        return [Variant((self._narrow(key),), _RESPACED)] if self.vocabulary.frequencies([key]) else []

    def _word(self, token: Token, *, alone: bool) -> Term:
        """A word in a phrase is vouched for by its neighbours, so its stem will do; one alone is judged by form."""
        key = _key(token.text)
        match token.kind:
            case letters.Kind.NUMBER:
                return self._readings([reading.split() for reading in numbers.readings(token.text)] or [[key]])
            case letters.Kind.ABBREVIATION:
                return self._abbreviation(token.text)
            case letters.Kind.FOREIGN:
                return self._latin(token.text, alone=alone)
        term = Term([], (pronounce(key),), is_stop_word=letters.is_stop_word(key))
        term.variants.append(Variant(({key: 1.0} if alone else self._narrow(key),)))
        term.variants += self._inflections(key, term) if alone else []
        if not self.exact:
            halves = self.vocabulary.said_together([(_key(key[:at]), _key(key[at:])) for at in range(2, len(key) - 1)])
            term.variants += [Variant(tuple(map(self._narrow, two)), _RESPACED) for two in halves]
        return term

    def _narrow(self, key: str) -> Slot:
        return {key: 1.0} if self.exact else {key: 1.0, stem_token(key): _SAME_STEM}

    def _inflections(self, key: str, term: Term, weight: float = 1.0) -> list[Variant]:
        if self.exact or letters.is_stop_word(key):
            return []
        near, far, overflowed = self.vocabulary.relatives(key, self.loose)
        if self.several:
            term.forms |= {w: weight * close for w, close in near.items() if morphology.CLOSE <= close < _AMONG_OTHERS}
            near, far = {word: close for word, close in near.items() if close >= _AMONG_OTHERS}, far | near
        term.distant |= {word: weight * close for word, close in (near | far).items() if close < morphology.CLOSE}
        variants = [
            Variant((slot,), weight, proof=proof)
            for forms, proof in ((near, Proof.CLEAR), (far, Proof.WRITTEN))
            if (slot := {word: close for word, close in forms.items() if close >= morphology.CLOSE})
        ]
        if overflowed:
            stem = stem_token(key)
            proof = Proof.NONE if len(stem) > _TELLING_STEM else Proof.WRITTEN
            variants.append(Variant(({stem: _UNJUDGED},), weight, proof=proof))
        return variants

    def _readings(self, readings: Sequence[Sequence[str]]) -> Term:
        variants = [Variant(tuple(self._narrow(_key(word)) for word in reading)) for reading in readings]
        return Term(variants, tuple(pronounce(_key(word)) for word in readings[0]))

    def _abbreviation(self, typed: str) -> Term:
        readings = abbreviations.readings(typed)
        known = [reading for reading in readings if all(part.whole for part in reading.parts)]
        term = self._readings([*([part.text for part in reading.parts] for reading in known), WORD.findall(typed)])
        for number, reading in enumerate(known):
            term.variants[number] = term.variants[number]._replace(weight=reading.weight / readings[0].weight)
        if not known:
            term.sounds = ()
        usual = [tuple(part.text for part in reading.parts) for reading in known[:1] if reading is readings[0]]
        if self.exact or self.vocabulary.said_together(usual):
            return term
        for reading in [reading for reading in readings if reading not in known][:_MAX_GUESSES]:
            slots = tuple(
                self._narrow(part.text)
                if part.whole
                else dict.fromkeys(matching(self.vocabulary, part.text, part.pattern)[:MAX_STARTING], 1.0)
                for part in reading.parts
            )
            term.variants += [Variant(slots, _SAME_STEM * reading.weight, Kind.INFLECTED)] if all(slots) else []
        return term

    def _latin(self, typed: str, *, alone: bool) -> Term:
        term = Term([Variant((self._narrow(_key(typed)),))])  # an English word in a title
        by_rule = latin.to_ethiopic(typed)
        if not WORD.fullmatch(by_rule):
            return term
        (spelled,) = self.vocabulary.spelled_by([typed], 2 * _LATIN_READINGS)
        found: dict[tuple[str, ...], float] = {(word,): close for word, close in spelled.items()}
        if max(found.values(), default=0) < _LATIN_GOOD:
            others = (*self._latin_halves(typed), *self._latin_after_prefix(typed))
            found |= {words: latin.closeness(typed, "".join(words)) for words in others}
        found.setdefault((_key(by_rule),), _LATIN_BY_RULE * latin.closeness(typed, by_rule) or _LATIN_RIVAL)
        counts = self.vocabulary.frequencies(words[0] for words in found)
        ranked = sorted(found, key=lambda words: (-found[words] * (1 + counts.get(words[0], 0)) ** _FAMILIAR, words))
        for rank, words in enumerate(ranked[: 1 if self.exact else _LATIN_READINGS]):
            share = min(1.0, found[words] / found[ranked[0]]) * (_RESPACED if rank else 1)
            if share >= _LATIN_RIVAL or (share and self.loose):
                is_same = share >= _LATIN_SAME
                # Among several words a stem will do for the second reading, whose forms would double the work.
                is_lone_word = alone and len(words) == 1 and not (self.several and rank == 1)
                slots = tuple(self._narrow(word) if is_same and not is_lone_word else {word: 1.0} for word in words)
                term.variants.append(Variant(slots, share, Kind.EXACT if is_same else Kind.SOUND_ALIKE))
                if is_lone_word and is_same and rank < 2:
                    term.variants += self._inflections(words[0], term, share)
        term.variants.append(term.variants.pop(0))
        term.sounds = tuple(map(pronounce, ranked[0]))
        term.reading = " ".join(self.vocabulary.spellings(ranked[0]))
        term.is_stop_word = all(map(letters.is_stop_word, ranked[0]))
        return term

    def _latin_halves(self, typed: str) -> Iterable[tuple[str, ...]]:
        """Gebremichael may be ገብረ ሚካኤል."""
        cuts = range(3, len(typed) - 2) if len(typed) <= morphology.MAX_LETTERS else ()
        found = self.vocabulary.spelled_by([typed[:at] for at in cuts], _HALF_READINGS)
        firsts = {at: words for at, words in zip(cuts, found, strict=True) if words}
        seconds = self.vocabulary.spelled_by([typed[at:] for at in firsts], _HALF_READINGS)
        return self.vocabulary.said_together(list(chain.from_iterable(map(product, firsts.values(), seconds))))

    def _latin_after_prefix(self, typed: str) -> Iterable[tuple[str, ...]]:
        """A rare name may have been said only as የአፍሪካ."""
        prefixes = latin.PREFIXES if len(typed) >= _TELLING_STEM else {}
        found = self.vocabulary.spelled_by([f"{start}'{typed}" for start in prefixes], _HALF_READINGS)
        for prefix, words in zip(prefixes.values(), found, strict=True):
            yield from ((word[1:],) for word in words if word.startswith(prefix) and word[1:])

    def _start(self, token: Token) -> Term:
        starts = starts_of(token)
        prefixed = [] if self.exact else [prefix + start for prefix in _PREFIXES for start in starts if len(start) > 1]
        found = [
            [word for start in some for word in self.vocabulary.starting_with(start)] for some in (prefixed, starts)
        ]
        slot = dict.fromkeys(found[0], _SAME_STEM) | dict.fromkeys([*starts, *found[1]], 1.0)
        reading = starts[0] if token.kind is letters.Kind.FOREIGN and len(starts) > 1 else ""
        return Term([Variant((slot,))], (), reading, is_cut_short=max(map(len, found)) >= MAX_STARTING)


def _key(word: str) -> str:
    return fold(word[:MAX_TOKEN_LETTERS])


def _followed(one: Variant, other: Variant) -> Variant:
    return Variant(
        one.slots + other.slots, one.weight * other.weight, other.kind if one.kind == Kind.EXACT else one.kind
    )


def _likeliest(variants: list[Variant]) -> list[Variant]:
    return sorted(variants, key=lambda variant: -variant.weight)[:_MAX_VARIANTS]
