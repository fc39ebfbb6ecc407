"""A verdict as a person sees it: whole words, with their times and their surroundings."""

from itertools import pairwise

from dimts.core.search.sheet import Sheet
from dimts.query.search.ranking import Verdict, confidence
from dimts.query.search.terms import Place
from dimts.query.search.values import MAX_MATCHES, Match, Result

CONTEXT_WORDS = 7
_BREAK_MS = 3000  # words from beyond such a silence would read as part of the same sentence


def result(verdict: Verdict, max_matches: int) -> Result:
    sheet, places = verdict.sheet, verdict.places[:MAX_MATCHES]
    starts = sorted({sheet.start_ms(place.first) for place in places})
    matches = {(match.start_ms, match.text): match for match in (_match(p, sheet) for p in places[:max_matches][::-1])}
    in_order = tuple(matches[key] for key in sorted(matches))
    return Result(verdict.recording, round(verdict.score, 3), in_order, tuple(starts), verdict.far_apart)


def _match(place: Place, sheet: Sheet) -> Match:
    first, end = sheet.words_of(place.first, place.end)
    if first and sheet.position_of(first - 1) == place.first and sheet.text(first - 1, first).isalpha():
        first -= 1  # a prefix written apart has no token of its own
    low, high = max(0, first - CONTEXT_WORDS), min(sheet.word_count, end + CONTEXT_WORDS)
    around = sheet.words(low, high)
    gaps = (other.start_ms - one.end_ms for one, other in pairwise(around))
    breaks = [word for word, gap in enumerate(gaps, low + 1) if gap > _BREAK_MS]
    return Match(
        place.kind,
        round(confidence(place, sheet), 4),
        around[first - low].start_ms,
        around[end - 1 - low].end_ms,
        sheet.text(max([low, *(word for word in breaks if word <= first)]), first),
        sheet.text(first, end),
        sheet.text(end, min([high, *(word for word in breaks if word >= end)])),
    )
