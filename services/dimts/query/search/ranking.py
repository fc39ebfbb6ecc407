"""Judges one recording against a query: where it matches, and how well.

A grade from 0 to 1 says what kind of match it is at best. Among recordings of about one grade, relevance decides:
BM25, the title, and how much the page is linked to.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p, prod

from dimts.core.domain.recording import Recording
from dimts.core.search.analysis import tokens_of
from dimts.core.search.sheet import Sheet
from dimts.query.search.plan import Plan, spanning
from dimts.query.search.terms import Place, with_heard
from dimts.query.search.values import Kind

NEAR_WORDS = 12  # between the query's words in all, for them not to be far apart

_GRADE_POINTS = 100
_EXACT, _SURE_SOUND, _INFLECTED, _TITLE_ONLY, _NEAR, _FAR = 0.9, 0.89, 0.8, 0.6, 0.45, 0.3
_TEXT_POINTS, _TITLE_POINTS, _LINK_POINTS = 6.0, 4.0, 0.3
_K1, _B = 1.2, 0.75
_TITLE_COUNT = 2  # a word in the title counts as so many sayings of it
_PARTIAL_WINDOW, _PARTIAL_TOGETHER, _PARTIAL_PAIRS = 32, 0.35, 0.45


@dataclass(frozen=True, slots=True)
class Verdict:
    recording: Recording
    sheet: Sheet
    score: float
    places: list[Place]  # most worth showing first
    far_apart: bool


def judge(plan: Plan, recording: Recording, sheet: Sheet, *, partial: bool) -> Verdict:
    found = [sorted({p for near in clause for p in near.places(recording.id, sheet)}) for clause in plan.clauses]
    weights = [max(plan.weight(term) for near in clause for term in near.terms) for clause in plan.clauses]
    title = set(tokens_of(recording.title))
    titled = [max(min(term.strength_in(title) for term in near.terms) for near in clause) for clause in plan.clauses]
    counts = [_sayings(places) + _TITLE_COUNT * named for places, named in zip(found, titled, strict=True)]
    damping = _K1 * (1 - _B + _B * sheet.word_count / plan.usual_words)
    text = sum(weight * count / (count + damping) for weight, count in zip(weights, counts, strict=True))
    links = _LINK_POINTS * log1p(recording.inbound_links)

    if partial:
        covered, window = _best_window(found, weights, _PARTIAL_WINDOW)
        pairs = sum(
            min(weights[at : at + 2]) * max((place.strength**2 for place in _in_order(found[at : at + 2])), default=0)
            for at in range(len(found) - 1)
        )
        score = text + _PARTIAL_TOGETHER * covered + _PARTIAL_PAIRS * pairs + links / _TEXT_POINTS
        return Verdict(recording, sheet, score, _shown_apart(found, window, weights), False)

    total = sum(weights) or 1
    in_title = sum(weight * named for weight, named in zip(weights, titled, strict=True)) / total
    relevance = _TEXT_POINTS * text / total + _TITLE_POINTS * in_title + links
    by_title = _TITLE_ONLY * min(titled, default=0)
    written = _in_order(found) or plan.reworded.places(recording.id, sheet)
    if together := with_heard(written, plan.heard.get(recording.id, [])):
        places = sorted(together, key=lambda place: (-_grade(place), place.first))
        grade = _grade(places[0])
        if grade >= _EXACT:
            doubt = prod(1 - confidence(place, sheet) for place in places[:3] if place.kind == Kind.EXACT)
            grade += (1 - _EXACT) * (1 - doubt) * places[0].strength
        return Verdict(recording, sheet, _GRADE_POINTS * max(grade, by_title) + relevance, places, False)

    _, window = _best_window(found, weights, NEAR_WORDS + len(found))
    is_near = len(window) == len(found)
    best = [max([named, *(place.strength for place in places)]) for places, named in zip(found, titled, strict=True)]
    strengths = [place.strength for place in window] if is_near else best
    grade = (_NEAR if is_near else _FAR) * sum(strengths) / max(1, len(strengths))
    far_apart = not is_near and len(found) > 1 and any(found) and not by_title
    score = _GRADE_POINTS * max(grade, by_title) + relevance
    return Verdict(recording, sheet, score, _shown_apart(found, window, weights), far_apart)


def confidence(place: Place, sheet: Sheet) -> float:
    """That the query was said there: as typed or, for an inflected match, in a form that the searcher would accept."""
    if place.kind == Kind.SOUND_ALIKE and place.heard:
        return place.heard
    words = sheet.words(*sheet.words_of(place.first, place.end))
    written = max(min(word.confidence for word in words), place.heard)
    return written if place.kind == Kind.EXACT else written * place.strength


def _grade(place: Place) -> float:
    """A sure sound-alike is more often the very word than an inflected match is, so it goes ahead of one."""
    if place.kind == Kind.EXACT and place.strength > _EXACT:
        return _EXACT + 1e-3 * place.strength
    return max(_INFLECTED * place.strength, min(1.4 * place.heard, _SURE_SOUND - 0.4 * (1 - place.heard)))


def _sayings(places: list[Place]) -> float:
    return sum(place.strength for place in places)


def _in_order(found: Sequence[list[Place]]) -> list[Place]:
    """Where the clauses follow each other. Two may share a place, if they were written as one word."""
    if len(found) < 2:
        return list(found[0]) if found else []
    runs = [[place] for place in found[0]]
    for places in found[1:]:
        starting = {place.first: place for place in places}
        runs = [
            [*run, following]
            for run in runs
            if (following := starting.get(run[-1].end) or _same(starting.get(run[-1].first), run[-1]))
        ]
    return [spanning(run) for run in runs]


def _same(one: Place | None, other: Place) -> Place | None:
    return one if one and one[:3] == other[:3] and one.strength < 1 else None


def _best_window(found: Sequence[list[Place]], weights: Sequence[float], width: int) -> tuple[float, list[Place]]:
    """The stretch of so many words that has most of the query, by weight, and its match for each clause there."""
    best: tuple[int, float, list[Place]] = (0, 0.0, [])
    latest: dict[int, Place] = {}
    for place, clause in sorted((place, clause) for clause, places in enumerate(found) for place in places):
        latest = {number: seen for number, seen in latest.items() if place.first - seen.end < width}
        if clause not in latest or place.strength >= latest[clause].strength:
            latest[clause] = place
        covered = sum(weights[number] * seen.strength for number, seen in latest.items())
        if (is_whole := len(latest) == len(found), covered) > best[:2]:
            best = (is_whole, covered, list(latest.values()))
    return best[1:]


def _shown_apart(found: Sequence[list[Place]], window: list[Place], weights: Sequence[float]) -> list[Place]:
    """The words that lie closest, then the best place of each clause in turn. Slight words are not worth a tap."""
    telling = [places for places, weight in zip(found, weights, strict=True) if weight >= 0.15 * max(weights)]
    turns = sorted(
        (place not in window, turn, place)
        for places in telling
        for turn, place in enumerate(sorted(places, key=lambda place: -place.strength))
    )
    return list({place.first: place for _, _, place in turns}.values())
