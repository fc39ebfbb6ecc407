"""Views wider than one search: mentions over time, and what a recording is about."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from itertools import groupby
from math import log

from dimts.core.amharic import letters, morphology
from dimts.core.amharic.calendar import EthiopianDate
from dimts.core.amharic.phonemes import WORD
from dimts.core.search.analysis import stem_token
from dimts.core.search.days import start_of
from dimts.core.search.index import Snapshot
from dimts.core.search.sheet import Sheet
from dimts.core.search.tree import Field
from dimts.query.search.values import Mentions

_BELIEVABLE_DAYS = range(date(1900, 1, 1).toordinal(), date(2100, 1, 1).toordinal())
_MOST_DAYS, _MOST_MONTHS = 92, 120
_MIN_LETTERS, _MIN_CONFIDENCE, _STEMS_WEIGHED = 3, 0.5, 300

Days = Mapping[int, tuple[int, float]]


def mentions(matching: Days, indexed: Days, *, ethiopian: bool) -> list[Mentions]:
    known = [day for day in indexed if day in _BELIEVABLE_DAYS]
    if not known:
        return []
    first, last = min(known), max(known)
    parts = 3 if last - first < _MOST_DAYS else 2 if last - first < 30 * _MOST_MONTHS else 1

    def period(day: int) -> tuple[int, ...]:
        named = EthiopianDate.from_gregorian(date.fromordinal(day)) if ethiopian else date.fromordinal(day)
        return (named.year, named.month, named.day)[:parts]

    periods = (list(days) for _, days in groupby(range(first - 366, last + 367), period))
    return [
        Mentions(
            start_of(days[0]),
            start_of(days[-1] + 1),
            sum(matching[day][0] for day in days if day in matching),
            sum(indexed[day][1] for day in days if day in indexed) / 3.6e6,
        )
        for days in periods
        if days[-1] >= first and days[0] <= last
    ]


def keywords(sheet: Sheet, snapshot: Snapshot, limit: int) -> list[str]:
    """By TF-IDF of stems, each shown in the shortest form in which it was said."""
    texts = sheet.text(0, sheet.word_count).split(" ")
    sure = [text for text, word in zip(texts, sheet.table["confidence"], strict=False) if word >= _MIN_CONFIDENCE]
    forms: dict[str, Counter[str]] = {}
    for word, count in Counter(WORD.findall(" ".join(sure))).items():
        if len(word) >= _MIN_LETTERS and not letters.is_stop_word(key := letters.fold(word)):
            forms.setdefault(stem_token(key), Counter())[word] = count

    commonest = sorted(forms, key=lambda stem: -forms[stem].total())[:_STEMS_WEIGHED]
    frequencies = snapshot.frequencies(Field.STEMS, commonest)

    def weight(stem: str) -> float:
        rarity = log(1.1 + snapshot.recording_count / (frequencies.get(stem, 0) + 1))
        roots = morphology.families(letters.fold(min(forms[stem], key=len)))
        is_verb = any(family.startswith(morphology.ROOT_MARK) for family in roots)  # says less of the subject
        return (1 + log(forms[stem].total())) ** 2 * rarity * (0.7 if is_verb else 1)

    return [min(forms[stem], key=len) for stem in sorted(commonest, key=weight, reverse=True)[: max(0, limit)]]
