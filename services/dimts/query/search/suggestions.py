"""What else to ask: a mended query, and the ways in which a half-typed one may go on."""

from dimts.core.amharic import latin, letters
from dimts.core.amharic.letters import fold
from dimts.core.search.tree import AllOf, Among, Field
from dimts.query.search.plan import Plan
from dimts.query.search.syntax import Query, cleaned
from dimts.query.search.terms import Variant
from dimts.query.search.values import Kind
from dimts.query.search.vocabulary import Vocabulary, starts_of

_MAX_MENDED = 3
_MENDED = 0.6  # how much a word counts that is one slip from the typed one
_MIN_LETTERS = 2
_WHOLE_WORD = 0.7  # Latin typing this close to a word may be all of it
_TRIED_IN_CONTEXT = 24


def mend(query: Query, plan: Plan, vocabulary: Vocabulary) -> str:
    """Let each unknown word of the plan stand for its nearest known ones.

    Returns the query with those words mended, if some recording then has them all.
    """
    terms = zip(query.phrases, plan.terms, strict=True)
    unknown = [(phrase, term) for phrase, term in terms if not term.frequency and not phrase.open_ended]
    keys = {word: _by_rule(word) for phrase in query.phrases for word in phrase.words}
    known = vocabulary.frequencies(keys.values()) if unknown else {}
    mended: dict[letters.Token, str] = {}
    for phrase, term in unknown[:_MAX_MENDED]:
        for word in phrase.words[:_MAX_MENDED]:
            is_word = word.kind in (letters.Kind.ETHIOPIC, letters.Kind.FOREIGN)
            if is_word and keys[word] not in known and (nearest := vocabulary.nearest(keys[word])):
                mended[word] = next(iter(nearest))
                if not phrase.quoted:
                    term.widen(Variant((nearest,), _MENDED, Kind.SOUND_ALIKE))

    others = list(mended.values())
    if not others or vocabulary.present(others) != others:
        return ""
    together = AllOf(tuple(Among(Field.WORDS, (key,)) for key in (*known, *others)))
    if plan.is_plain and not any(plan.snapshot.counts([together], plan.where)):
        return ""
    return query.rewritten(dict(zip(mended, vocabulary.spellings(others), strict=True)))


def completions(typed: str, vocabulary: Vocabulary, limit: int) -> list[str]:
    """The last word is completed. Words that have followed the one before it come first."""
    text = cleaned(typed)
    words = letters.tokens(text)
    if not words or words[-1].end < len(text) or typed[-1].isspace():
        return []
    last = words[-1]
    starts = starts_of(last)
    found = [word for start in starts if len(start) >= _MIN_LETTERS for word in vocabulary.starting_with(start)]
    if last.kind is letters.Kind.FOREIGN:
        (spelled,) = vocabulary.spelled_by([last.text], 2)
        found = [word for word, close in spelled.items() if close > _WHOLE_WORD] + found
    found = list(dict.fromkeys(found))[: max(limit, _TRIED_IN_CONTEXT)]
    if len(words) > 1:
        before = _likeliest(words[-2], vocabulary)
        counts = vocabulary.said_together([(before, word) for word in found])
        found.sort(key=lambda word: -counts.get((before, word), 0))
    return [text[: last.start] + word for word in vocabulary.spellings(vocabulary.present(found)[: max(0, limit)])]


def _by_rule(word: letters.Token) -> str:
    return fold(latin.to_ethiopic(word.text))


def _likeliest(word: letters.Token, vocabulary: Vocabulary) -> str:
    readings = vocabulary.spelled_by([word.text], 1)[0] if word.kind is letters.Kind.FOREIGN else {}
    return next(iter(readings), fold(word.text))
