"""Lays a transcript out for reading, and picks the words to quote for a moment."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markupsafe import Markup, escape

from dimts.core.domain.transcript import Word
from dimts.query.search.values import Match

DOUBTFUL_BELOW = 0.7
_FEWEST_WORDS = 15
_MOST_WORDS = 50
_SILENCE_MS = 4000  # ends a paragraph, however short
_SENTENCE_MS = 700  # a full stop counts as a pause this long
_QUOTED_BEFORE = 6
_QUOTED_AFTER = 14
_STEP_MS = 100


@dataclass(frozen=True, slots=True)
class Paragraph:
    """Plain words are bare text, so that three hours of speech make a small page. The script wraps them as needed."""

    start_ms: int
    steps: str  # tenths of a second from each word's start to the next one's; the first counts from zero
    markup: Markup


def paragraphs(words: Sequence[Word], matches: Sequence[Match] = ()) -> Iterator[Paragraph]:
    kinds = {place: match.kind for match in matches for place in _covered(words, match)}
    start = 0
    while start < len(words):
        places = range(start, _paragraph_end(words, start))
        times = [0, *(words[place].start_ms // _STEP_MS for place in places)]
        steps = " ".join(str(later - earlier) for earlier, later in pairwise(times))
        markup = " ".join(_marked(words[place], kinds.get(place)) for place in places)
        yield Paragraph(words[start].start_ms, steps, Markup(markup))
        start = places.stop


def quotation(words: Sequence[Word], at_ms: int) -> str:
    """The words around a moment, not reaching across a silence."""
    if not words:
        return ""
    first = last = middle = min(len(words) - 1, bisect_right(words, at_ms, key=lambda word: word.end_ms))
    while first > max(0, middle - _QUOTED_BEFORE) and _pause_before(words, first) < _SENTENCE_MS:
        first -= 1
    while last < min(len(words) - 1, middle + _QUOTED_AFTER) and _pause_before(words, last + 1) < _SILENCE_MS:
        last += 1
        if last - middle >= _QUOTED_BEFORE and _ends_sentence(words[last]):
            break
    return " ".join(word.text for word in words[first : last + 1])


def _paragraph_end(words: Sequence[Word], start: int) -> int:
    ends = range(start + 1, min(len(words), start + _MOST_WORDS + 1))
    if silence := next((end for end in ends if _pause_before(words, end) >= _SILENCE_MS), None):
        return silence
    if len(words) - start <= _MOST_WORDS:
        return len(words)
    return max(ends[_FEWEST_WORDS - 1 :], key=lambda end: (_pause_before(words, end), end))


def _pause_before(words: Sequence[Word], place: int) -> int:
    earlier = words[place - 1]
    return words[place].start_ms - earlier.end_ms + _SENTENCE_MS * _ends_sentence(earlier)


def _ends_sentence(word: Word) -> bool:
    return word.text.endswith(("።", "፧", "?", "!"))


def _covered(words: Sequence[Word], match: Match) -> range:
    """The words whose middle lies in the match or, for a match inside one word, that word."""
    first, end = (
        bisect_left(words, 2 * ms, key=lambda word: word.start_ms + word.end_ms)
        for ms in (match.start_ms, match.end_ms)
    )
    if first == end:
        first = bisect_right(words, (match.start_ms + match.end_ms) // 2, key=lambda word: word.end_ms)
        end = first + 1
    return range(first, end)


def _marked(word: Word, kind: str | None) -> str:
    # The script counts words by the spaces between them.
    text = escape("\N{NO-BREAK SPACE}".join(word.text.split()) or "…")
    if kind:
        return f'<mark class="{kind}">{text}</mark>'
    return f'<span class="doubtful">{text}</span>' if word.confidence < DOUBTFUL_BELOW else text
