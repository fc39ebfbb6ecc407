from datetime import date
from itertools import accumulate
from string import Formatter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.transcript import Word
from dimts.query.search.values import Kind, Match, Mentions
from dimts.query.web.drawing import chart
from dimts.query.web.language import LANGUAGES, day_of
from dimts.query.web.paragraphs import paragraphs, quotation
from dimts.query.web.webm import read_pieces

AMHARIC, ENGLISH = LANGUAGES["am"], LANGUAGES["en"]


def test_both_languages_have_the_same_strings_and_blanks():
    def blanks(language):
        return {key: {part[1] for part in Formatter().parse(text)} - {None} for key, text in language.strings.items()}

    assert blanks(AMHARIC) == blanks(ENGLISH)


@pytest.mark.parametrize(
    ("ms", "shown"), [(4000, "4 s"), (59_600, "1 min"), (3_590_000, "1 h"), (11_100_000, "3 h 5 min")]
)
def test_lengths(ms, shown):
    assert ENGLISH.length(ms) == shown


def test_a_date_is_the_one_in_ethiopia_even_before_1970():
    assert day_of(21 * 3600) == date(1970, 1, 2)
    assert day_of(-86_400 * 365) == date(1969, 1, 1)


@pytest.mark.parametrize(
    ("first", "last", "shown"),
    [
        ("2023-09-12", "2023-09-12", "መስከረም 1"),
        ("2023-09-12", "2023-10-11", "መስከረም 2016"),
        ("2023-09-12", "2024-09-10", "2016"),
        ("2024-03-01", "2024-03-31", "ማርች 2024"),
    ],
)
def test_a_period_is_named_in_its_own_calendar(first, last, shown):
    assert AMHARIC.period(date.fromisoformat(first), date.fromisoformat(last)) == shown


@given(st.lists(st.tuples(st.integers(0, 10_000), st.floats(0, 10_000).map(lambda hours: round(hours, 4)))))
def test_every_column_fits_the_chart(counts):
    drawn = chart([Mentions(0, 86_400, recordings, hours) for recordings, hours in counts])
    assert all(0 <= column.rate <= drawn.top for column in drawn.columns)


@given(st.lists(st.tuples(st.text("ሀለ። <&\n", max_size=4), st.integers(0, 5000)), max_size=200))
def test_paragraphs_give_each_word_one_place_and_its_time(spoken):
    starts = list(accumulate(gap for _, gap in spoken))
    words = [Word(text, start, start) for (text, _), start in zip(spoken, starts, strict=True)]
    times = []
    for paragraph in paragraphs(words):
        steps = [int(step) for step in paragraph.steps.split(" ")]
        assert len(steps) == len(paragraph.markup.split(" ")) <= 50
        assert "<" not in paragraph.markup
        times += accumulate(steps)
    assert times == [start // 100 for start in starts]


@pytest.mark.parametrize(("start_ms", "end_ms", "marked"), [(950, 3040, "b c"), (1050, 1300, "b")])
def test_a_match_marks_whole_words_and_not_their_neighbours(start_ms, end_ms, marked):
    words = [Word(text, 1000 * place, 1000 * place + 1000) for place, text in enumerate("abcd")]
    (paragraph,) = paragraphs(words, [Match(Kind.EXACT, 1, start_ms, end_ms, "", "", "")])
    assert " ".join(part[0] for part in paragraph.markup.split('"exact">')[1:]) == marked


def test_a_quotation_does_not_join_words_across_a_silence():
    words = [Word("a", 0, 400), Word("b", 9000, 9400), Word("c", 9400, 9800), Word("d", 20_000, 20_400)]
    assert [quotation(words, ms) for ms in (0, 9500, 99_000)] == ["a", "b c", "d"]
    assert quotation([], 0) == ""


@pytest.mark.parametrize("data", [b"", b"\x00" * 100, b"\xff" * 100, b"<html></html>"])
def test_a_damaged_playback_copy_is_reported(data):
    with pytest.raises(UnreadableError):
        read_pieces(lambda start, end: data[start:end])
