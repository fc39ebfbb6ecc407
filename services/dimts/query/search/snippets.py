"""A verdict as a person sees it: whole words, with their times and their surroundings."""

from dimts.core.search.sheet import Sheet
from dimts.query.search.ranking import Verdict, confidence
from dimts.query.search.terms import Place
from dimts.query.search.values import MAX_MATCHES, Match, Result

CONTEXT_WORDS = 7
_BREAK_MS = 3000  # words from beyond such a silence would read as part of the same sentence


def result(verdict: Verdict, max_matches: int) -> Result:
    sheet, places = verdict.sheet, verdict.places[:MAX_MATCHES]
    starts = sheet.words["start_ms"][sheet.words_of([place.first for place in places])]
    matches = {(match.start_ms, match.text): match for match in (_match(p, sheet) for p in places[:max_matches][::-1])}
    in_order = tuple(matches[key] for key in sorted(matches))
    return Result(
        verdict.recording, round(verdict.score, 3), in_order, tuple(sorted(set(starts.tolist()))), verdict.far_apart
    )


def _match(place: Place, sheet: Sheet) -> Match:
    first, last = sheet.words_of([place.first, place.end - 1]).tolist()
    if first and sheet.position_of(first - 1) == place.first and sheet.text(first - 1, first).isalpha():
        first -= 1  # a prefix written apart has no token of its own
    start, end = max(0, first - CONTEXT_WORDS), min(sheet.word_count, last + 1 + CONTEXT_WORDS)
    around = sheet.words[start:end]
    breaks = (start + 1 + (around["start_ms"][1:] - around["end_ms"][:-1] > _BREAK_MS).nonzero()[0]).tolist()
    return Match(
        place.kind,
        round(confidence(place, sheet), 4),
        int(sheet.words["start_ms"][first]),
        int(sheet.words["end_ms"][last]),
        sheet.text(max([start, *(word for word in breaks if word <= first)]), first),
        sheet.text(first, last + 1),
        sheet.text(last + 1, min([end, *(word for word in breaks if word > last)])),
    )
