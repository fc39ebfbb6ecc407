from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.calendar import EthiopianDate, find_date, format_ethiopian, parse_period
from dimts.core.domain.errors import InvalidError

TODAY = date(2025, 3, 1)
DAYS = st.dates(date(1900, 1, 1), date(2150, 1, 1))


@pytest.mark.parametrize(
    ("ethiopian", "gregorian"),
    [
        ((1888, 6, 23), date(1896, 3, 1)),  # the battle of Adwa
        ((1983, 9, 20), date(1991, 5, 28)),
        ((2000, 1, 1), date(2007, 9, 12)),
        ((2015, 13, 6), date(2023, 9, 11)),
        ((2017, 1, 1), date(2024, 9, 11)),
    ],
)
def test_known_days(ethiopian, gregorian):
    assert EthiopianDate(*ethiopian).to_gregorian() == gregorian
    assert EthiopianDate.from_gregorian(gregorian) == EthiopianDate(*ethiopian)


@given(DAYS)
def test_days_convert_both_ways_and_keep_their_order(day):
    assert EthiopianDate.from_gregorian(day).to_gregorian() == day
    assert EthiopianDate.from_gregorian(day) < EthiopianDate.from_gregorian(day + timedelta(days=1))


@given(DAYS, st.booleans())
def test_a_formatted_date_is_read_back(day, latin):
    assert parse_period(format_ethiopian(day, latin=latin)) == (day, day)


@pytest.mark.parametrize(
    "written",
    [
        "መስከረም 5 ቀን 2016 ዓ.ም.",
        "መስከረም 05/2016",
        "በመስከረም 5፣ 2016",
        "መስከረም ፭ ቀን ፳፻፲፮",
        "5 መስከረም 2016",
        "5th of Meskerem, 2016",
        "05/01/2016 ዓ/ም",
        "2016-01-05 E.C.",
        "2023-09-16",
        "16.09.2023",
        "9/16/2023",
        "September 16, 2023",
        "16 Sept. 2023",
        "ሴፕቴምበር 16, 2023",
        "መስከረም 16, 2023",  # that Ethiopian year is yet to come, so the day and year are Gregorian
        "እ.ኤ.አ. መስከረም 16 ቀን 2023 ዓ.ም.",
    ],
)
def test_one_day_as_people_write_it(written):
    day = date(2023, 9, 16)
    assert parse_period(written, today=TODAY) == (day, day)
    assert find_date(f"ከ 1999 ሰዎች ጋር የተደረገ ውይይት፤ ቅዳሜ {written} ተላለፈ", today=TODAY) == day


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("2023", date(2023, 1, 1), date(2023, 12, 31)),
        (" 2024‑02\u200e", date(2024, 2, 1), date(2024, 2, 29)),
        ("12/2023", date(2023, 12, 1), date(2023, 12, 31)),
        ("2015 EC", date(2022, 9, 11), date(2023, 9, 11)),
        ("ጳጉሜ 2016", date(2024, 9, 6), date(2024, 9, 10)),
        ("ታህሳስ ወር 2016", date(2023, 12, 11), date(2024, 1, 9)),
    ],
)
def test_months_and_years(typed, first, last):
    assert parse_period(typed, today=TODAY) == (first, last)


def test_the_default_calendar_gives_way_to_an_era():
    assert parse_period("2016-01-05", ethiopian=True)[0] == date(2023, 9, 16)
    assert parse_period("2016-01-05 GC", ethiopian=True)[0] == date(2016, 1, 5)


def test_the_default_calendar_gives_way_to_a_year_that_it_has_not_reached():
    assert parse_period("2024", ethiopian=True, today=TODAY) == (date(2024, 1, 1), date(2024, 12, 31))
    assert parse_period("2024 EC", today=TODAY)[0] == date(2031, 9, 12)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("01/02/2024", "its day or its month"),
        ("2023-02-30", "Gregorian calendar has no"),
        ("2023-00", "Gregorian calendar has no"),
        ("00/05/2023", "has no"),
        ("2016-13-06 EC", "no day 6 of month 13"),
        ("Smarch 2023", "not a month"),
        ("0001", "between 1800 and 2199"),
        ("yesterday", "not a date"),
        ("2023" + " " * 500 + "x", "not a date"),
    ],
)
def test_a_wrong_date_is_refused_with_its_cause(typed, cause):
    with pytest.raises(InvalidError, match=cause):
        parse_period(typed)


@pytest.mark.parametrize("text", ["01/02/2024", "ክፍል 5 2016", "© 2023", "0911-20-16-01", ""])
def test_no_date_is_guessed(text):
    assert find_date(text) is None


def test_a_timestamp_gives_its_day():
    assert find_date("2023-09-16T08:00:00Z") == date(2023, 9, 16)
