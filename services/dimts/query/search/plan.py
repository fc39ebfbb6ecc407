"""A parsed query with its words widened, and the tree that asks an index for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise, product
from math import log, prod

from dimts.core.amharic import latin
from dimts.core.search.analysis import STEM, WRITTEN, stem_token
from dimts.core.search.index import Snapshot
from dimts.core.search.sheet import Sheet
from dimts.core.search.tree import AllOf, Among, AnyOf, BestOf, Chosen, Field, Filter, Flat, Node, Order, Run
from dimts.query.search.syntax import Phrase, Query
from dimts.query.search.terms import Place, Proof, Slot, Term, Variant
from dimts.query.search.values import Kind
from dimts.query.search.widening import Widener

MAX_CHECKED = 1000  # recordings read for the conditions that an index cannot test
PLENTY = 100  # recordings that have the words as typed; guesses would add little to so many

# The index's order has only to bring the best near the top, where they are ranked in full.
_TERM, _TOGETHER = 30.0, 60.0
_REWORDED = 0.7  # of the score of the words as typed
_FIELD_WEIGHTS = {Field.WORDS: 1.0, Field.TITLE: 0.3, Field.ABOUT: 0.08}  # together, less than a spoken form
_MAX_RUNS = 16
_MAX_REWORDED = 4  # terms of a query
_STOP_WORD_WEIGHT = 0.1


@dataclass(slots=True)
class Near:
    """Terms that must lie within so many words of each other, in either order. Most often there is just one."""

    terms: list[Term]
    distances: list[int]

    def places(self, recording_id: str, sheet: Sheet) -> list[Place]:
        places = self.terms[0].places(recording_id, sheet)
        for term, distance in zip(self.terms[1:], self.distances, strict=True):
            places = _near(places, term.places(recording_id, sheet), distance) if places else []
        return places


@dataclass(slots=True)
class Plan:
    snapshot: Snapshot
    where: Filter
    clauses: list[list[Near]] = field(default_factory=list)
    excluded: list[Term] = field(default_factory=list)
    reading: str = ""
    heard: dict[str, list[Place]] = field(default_factory=dict)  # the whole query, by recording
    reworded: Term = field(default_factory=lambda: Term([]))  # the whole query, with another form of one of its words
    frequency: int = 0  # recordings that have a plain query word for word, or its one term
    is_cut_short: bool = False
    usual_words: float = 0  # the mean length of the best candidates, against which BM25 measures each
    _checked: dict[int, Node] = field(default_factory=dict)

    @property
    def terms(self) -> list[Term]:
        return [term for clause in self.clauses for near in clause for term in near.terms]

    @property
    def is_plain(self) -> bool:
        """Only words and phrases, which may well have been said just so."""
        return len(self.terms) == len(self.clauses)

    @property
    def could_widen(self) -> bool:
        is_any_recognised = self.snapshot.passage_count > 0
        asks_proof = any(variant.proof != Proof.NONE for term in self.terms for variant in term.variants)
        return (asks_proof and is_any_recognised) or any(term.distant for term in self.terms)

    def weight(self, term: Term) -> float:
        """BM25's measure of how much a term tells."""
        rarity = log(1 + (self.snapshot.recording_count - term.frequency + 0.5) / (term.frequency + 0.5))
        return rarity * (_STOP_WORD_WEIGHT if term.is_stop_word else 1)

    def full(self) -> Node:
        """Recordings that have every clause, or where the whole query was heard."""
        clauses = tuple(self._clause(clause, lambda _: _TERM) for clause in self.clauses)
        written = [AllOf(clauses, (*self._by_frequency(), *self._in_order()))] if clauses else []
        whole = _TERM * len(clauses) + _TOGETHER
        reworded = (
            node for variant in self.reworded.variants for node in _variant(variant, Field.WORDS, _REWORDED * whole)
        )
        return self._without_excluded(BestOf((*written, *reworded, _chosen(self.heard, whole))))

    def partial(self) -> Node:
        """Widens the terms, and asks for recordings that have any clause that is more than a stop word."""
        self._checked.clear()
        for term in self.terms:
            term.distant = {} if term.frequency else term.distant
            term.relax()
        self.count_terms()
        telling = [c for c in self.clauses if not all(term.is_stop_word for near in c for term in near.terms)]
        clauses = AnyOf(tuple(self._clause(clause, self.weight) for clause in telling))
        return self._without_excluded(AllOf((clauses,), self._by_frequency()))

    def count_terms(self) -> None:
        nodes = [self._term(term, 1) for term in self.terms]
        counts = self.snapshot.counts([*nodes, *self._in_order()[:1]], Filter())
        for term, count in zip(self.terms, counts, strict=False):
            term.frequency = count
        self.frequency = counts[-1] if counts else 0

    def _without_excluded(self, node: Node) -> Node:
        return AllOf((node,), excluded=tuple(self._term(term, 1) for term in self.excluded))

    def _clause(self, clause: list[Near], score: Callable[[Term], float]) -> Node:
        alternatives = []
        for near in clause:
            found = AllOf(tuple(BestOf((self._term(t, score(t)), _chosen(t.heard, score(t)))) for t in near.terms))
            alternatives.append(AllOf((found, self._check(near, found))) if near.distances else found)
        return BestOf(tuple(alternatives))

    def _term(self, term: Term, score: float) -> Node:
        """Each field adds its best variant."""
        fields = []
        for where, weight in _FIELD_WEIGHTS.items():
            nodes = [node for variant in term.variants for node in _variant(variant, where, score * weight)]
            if where == Field.WORDS and (wide := [variant for variant in term.variants if _is_wide(variant)]):
                candidates = AnyOf(tuple(AllOf(tuple(AnyOf(_slot(s, where, 1)) for s in v.slots)) for v in wide))
                nodes.append(Flat(self._check(term, candidates), score * wide[0].weight))
            fields.append(BestOf(tuple(nodes)))
        return AnyOf(tuple(fields))

    def _check(self, wanted: Term | Near, candidates: Node) -> Node:
        if id(wanted) not in self._checked:
            wide = sum(any(map(_is_wide, term.variants)) for term in (*self.terms, *self.excluded))
            share = MAX_CHECKED // (wide + sum(bool(near.distances) for clause in self.clauses for near in clause))
            hits, total = self.snapshot.search(candidates, self.where, Order.RELEVANCE, 0, share)
            sheets = self.snapshot.sheets([hit.recording_id for hit in hits])
            self._checked[id(wanted)] = Chosen({one: 0 for one, sheet in sheets.items() if wanted.places(one, sheet)})
            self.is_cut_short |= total > len(hits)
        return self._checked[id(wanted)]

    def _by_frequency(self) -> tuple[Node, ...]:
        words = [word for term in self.terms if not term.is_stop_word for word in _words(term)[:1]]
        return tuple(Run(Field.STEMS, (stem_token(word),)) for word in words)

    def _in_order(self) -> list[Node]:
        words = tuple(word for term in self.terms for word in _words(term))
        if not self.is_plain or len(self.terms) < 2:
            return []
        runs = (Run(Field.WORDS, words), Run(Field.STEMS, tuple(map(stem_token, words))))
        return [Flat(runs[0], _TOGETHER / 3), Flat(runs[1], 2 * _TOGETHER / 3)]


def plan(query: Query, widener: Widener, where: Filter) -> Plan:
    widener = replace(widener, several=len(query.clauses) > 1)
    terms = {phrase: widener.term(phrase) for phrase in query.phrases}
    made = Plan(widener.vocabulary.snapshot, where, excluded=[widener.term(phrase) for phrase in query.excluded])
    made.clauses = [[Near([terms[p] for p in c.phrases], c.distances) for c in clause] for clause in query.clauses]
    for one, other in pairwise(query.phrases if made.is_plain else ()):
        if not any(phrase.quoted or phrase.open_ended for phrase in (one, other)):
            joined = widener.joined(one.words[0], other.words[0])
            terms[one].variants += joined
            terms[other].variants += joined
            if one.words[0].text.lower() in latin.PREFIXES:  # typed apart, it is no word that must be found
                terms[one].variants += terms[other].variants
    made.is_cut_short = any(term.is_cut_short for term in terms.values())
    made.count_terms()
    if made.is_plain and 1 < len(made.terms) <= _MAX_REWORDED and made.frequency < PLENTY and not widener.loose:
        made.reworded = Term(list(_rewordings(made.terms)))
    made.reading = reading(query, terms)
    return made


def _rewordings(terms: Sequence[Term]) -> Iterator[Variant]:
    """Verbs' many forms meet by chance in a recording, but not side by side."""
    typed = [[{word: 1.0} for word in _words(term)] for term in terms]
    for at, term in enumerate(terms):
        if commonest := dict(islice(term.forms.items(), _MAX_RUNS)):
            yield Variant(tuple(chain(*typed[:at], [commonest], *typed[at + 1 :])))


def reading(query: Query, terms: dict[Phrase, Term]) -> str:
    spans = {p.words[0]._replace(end=p.words[-1].end): term.reading for p, term in terms.items() if term.reading}
    return query.rewritten(spans) if spans else ""


def _words(term: Term) -> list[str]:
    return [max(slot, key=slot.__getitem__) for slot in term.variants[0].slots]


def _chosen(heard: dict[str, list[Place]], score: float) -> Chosen:
    return Chosen({one: score * round(max(place.strength for place in places), 2) for one, places in heard.items()})


def _variant(variant: Variant, where: Field, score: float) -> Sequence[Node]:
    slots, score = variant.slots, score * variant.weight
    if len(slots) == 1:
        if where != Field.WORDS or variant.proof == Proof.NONE:
            return _slot(slots[0], where, score)
        if variant.proof == Proof.CLEAR:
            return _slot(slots[0], Field.CLEAR, score)
        return [AllOf((Among(Field.CLEAR, (WRITTEN,), 0), BestOf(_slot(slots[0], where, score))))]
    if _is_wide(variant):
        return []
    words, stems = ([[t for t in slot if t.startswith(STEM) == stem] for slot in slots] for stem in (False, True))
    runs = [Flat(Run(where, run), score) for run in product(*words)]
    return runs + [Flat(Run(_stem_field(where), run), 0.8 * score) for run in product(*stems)]


def _slot(slot: Slot, where: Field, score: float) -> tuple[Node, ...]:
    levels: dict[tuple[Field, float], list[str]] = {}
    for token, closeness in slot.items():
        level = 1 if closeness == 1 else 0.75 if closeness >= 0.6 else 0.4
        levels.setdefault((_stem_field(where) if token.startswith(STEM) else where, level), []).append(token)
    return tuple(Among(name, tuple(tokens), score * level) for (name, level), tokens in levels.items())


def _stem_field(where: Field) -> Field:
    return Field.STEMS if where == Field.WORDS else where


def _is_wide(variant: Variant) -> bool:
    """Whether it is a run whose wordings an index cannot be given one by one."""
    stems = [sum(token.startswith(STEM) for token in slot) for slot in variant.slots]
    wordings = prod(len(slot) - count for slot, count in zip(variant.slots, stems, strict=True))
    return len(variant.slots) > 1 and (wordings > _MAX_RUNS or any(stems) != all(stems))


def _near(ones: list[Place], others: list[Place], distance: int) -> list[Place]:
    """Each of the first with the nearest of the second, if it is near enough."""
    found, at = [], 0
    for one in ones:
        while at < len(others) and others[at].first < one.end:
            at += 1
        before = [other for other in others[max(0, at - 2) : at] if other.end <= one.first]
        gaps = [(one.first - other.end, other) for other in before]
        gaps += [(other.first - one.end, other) for other in others[at : at + 1]]
        if gaps and (nearest := min(gaps))[0] <= distance:
            found.append(spanning([one, nearest[1]]))
    return found


def spanning(places: Sequence[Place]) -> Place:
    kind = max((place.kind for place in places), key=list(Kind).index)
    heard = prod(place.heard for place in places if place.kind == Kind.SOUND_ALIKE and place.heard)
    return Place(
        min(place.first for place in places),
        max(place.end for place in places),
        sum(place.strength for place in places) / len(places),
        kind,
        heard if any(place.kind == Kind.SOUND_ALIKE and place.heard for place in places) else 0.0,
    )
