"""What else to ask: a mended query, and the ways in which a half-typed one may go on."""

from dimts.core.amharic import latin, letters
from dimts.core.amharic.letters import fold
from dimts.core.search.analysis import STEM
from dimts.core.search.tree import AllOf, Among, Field, Filter, Run
from dimts.query.search.plan import Plan
from dimts.query.search.syntax import Query, cleaned
from dimts.query.search.vocabulary import Vocabulary

_MAX_WORDS = 6  # a longer query that finds nothing in full is more often a question than a slip
_MIN_LETTERS = 2
_TRIED_IN_CONTEXT = 24


def suggestion(query: Query, plan: Plan, vocabulary: Vocabulary) -> str:
    """The query with each unknown word mended, if some recording then has them all."""
    words = [word for phrase in query.phrases if not phrase.open_ended for word in phrase.words]
    if len(words) > _MAX_WORDS:
        return ""
    unknown = {w for p, term in zip(query.phrases, plan.terms, strict=True) if not term.frequency for w in p.words}
    keys = {word: fold(latin.to_ethiopic(word.text)) for word in words}
    mended = {
        word: nearest
        for word, key in keys.items()
        if word in unknown and word.kind in (letters.Kind.ETHIOPIC, letters.Kind.FOREIGN)
        if not vocabulary.frequency(key) and (nearest := vocabulary.nearest(key))
    }
    known = [key for key in (keys | mended).values() if vocabulary.frequency(key)]
    found = AllOf(tuple(Among(Field.WORDS, (key,)) for key in known))
    if not mended or (plan.is_plain and not plan.snapshot.count(found, plan.where)):
        return ""
    return query.rewritten({word: vocabulary.spelling(key) for word, key in mended.items()})


def completions(typed: str, vocabulary: Vocabulary, limit: int) -> list[str]:
    """The last word is completed. Words that have followed the one before it come first."""
    text = cleaned(typed)
    words = letters.tokens(text)
    if not words or words[-1].end < len(text) or typed[-1].isspace():
        return []
    last = words[-1]
    starts = [fold(last.text)]
    if last.kind is letters.Kind.FOREIGN:
        starts.insert(0, fold(latin.to_ethiopic(last.text)))
    found = [word for start in starts if len(start) >= _MIN_LETTERS for word in vocabulary.starting_with(start)]
    if last.kind is letters.Kind.FOREIGN:
        close = [word for word in vocabulary.latin_candidates(last.text, 4) if latin.closeness(last.text, word) > 0.7]
        found = close + found
    found = [word for word in dict.fromkeys(found) if not word.startswith(STEM)][: max(limit, _TRIED_IN_CONTEXT)]
    if len(words) > 1:
        before = _likeliest(words[-2], vocabulary)
        found.sort(key=lambda word: -vocabulary.snapshot.count(Run(Field.WORDS, (before, word)), Filter()))
    return [text[: last.start] + vocabulary.spelling(word) for word in found[: max(0, limit)]]


def _likeliest(word: letters.Token, vocabulary: Vocabulary) -> str:
    readings = vocabulary.latin_candidates(word.text, 4) if word.kind is letters.Kind.FOREIGN else []
    return max(readings, key=lambda reading: latin.closeness(word.text, reading), default=fold(word.text))
