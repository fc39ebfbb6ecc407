import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.numbers import MAX_READINGS, numeral_value, readings
from dimts.core.amharic.phonemes import WORD
from dimts.core.amharic.spoken import spell_out


@pytest.mark.parametrize(
    ("token", "usual"),
    [
        ("0", "ዜሮ"),
        ("10", "አስር"),
        ("11", "አስራ አንድ"),
        ("100", "መቶ"),
        ("1250", "አንድ ሺህ ሁለት መቶ ሃምሳ"),
        ("1966", "አስራ ዘጠኝ ስልሳ ስድስት"),
        ("1905", "አስራ ዘጠኝ ዜሮ አምስት"),
        ("1,966", "አንድ ሺህ ዘጠኝ መቶ ስልሳ ስድስት"),
        ("በ2016", "በሁለት ሺህ አስራ ስድስት"),
        ("3,000,020", "ሶስት ሚሊዮን ሃያ"),
        ("2ኛ", "ሁለተኛ"),
        ("9ኛው", "ዘጠነኛው"),
        ("፳ኛ", "ሃያኛ"),
        ("5ቱ", "አምስቱ"),
        ("1990ዎቹ", "አስራ ዘጠኝ ዘጠናዎቹ"),
        ("5%", "አምስት በመቶ"),
        ("2.5", "ሁለት ነጥብ አምስት"),
        ("0.05", "ዜሮ ነጥብ ዜሮ አምስት"),
        ("0911", "ዜሮ ዘጠኝ አስራ አንድ"),
    ],
)
def test_the_usual_reading_is_first(token, usual):
    assert readings(token)[0] == usual


@pytest.mark.parametrize(
    ("token", "reading"),
    [
        ("1966", "ሺህ ዘጠኝ መቶ ስልሳ ስድስት"),
        ("1966", "አንድ ሺህ ዘጠኝ መቶ ስልሳ ስድስት"),
        ("1966", "አስራ ዘጠኝ መቶ ስድሳ ስድስት"),
        ("2016", "ሃያ አስራ ስድስት"),
        ("150", "አንድ መቶ አምሳ"),
        ("5%", "አምስት ፐርሰንት"),
        ("5%", "አምስት ከመቶ"),
        ("2.5", "ሁለት ተኩል"),
        ("3.14", "ሶስት ነጥብ አስራ አራት"),
    ],
)
def test_other_readings(token, reading):
    assert reading in readings(token)


@pytest.mark.parametrize(
    ("numeral", "value"),
    [
        ("፩", 1),
        ("፲", 10),
        ("፺፱", 99),
        ("፻", 100),
        ("፲፱፻፷፮", 1966),
        ("፳፻፲፮", 2016),
        ("፼", 10**4),
        ("፻፳፫፼፵፭፻፷፯", 1234567),
    ],
)
def test_ethiopic_numerals_read_as_their_digits(numeral, value):
    assert numeral_value(numeral) == value
    assert readings(numeral) == readings(str(value))


def test_a_number_too_long_to_say_is_read_by_digit():
    assert readings("1" * 5000) == [" ".join(["አንድ"] * 5000)]


@given(st.integers(0, 10**15), st.integers(0, 10**15))
def test_no_two_numbers_have_one_usual_reading(one, other):
    assert (readings(f"{one:,}")[0] == readings(f"{other:,}")[0]) == (one == other)
    assert len(readings(str(one))) <= MAX_READINGS
    assert all(WORD.fullmatch(word) for reading in readings(str(one)) for word in reading.split(" "))


def test_running_text_is_spelled_out():
    assert spell_out("ዶ/ር አበበ በ2016ዓ.ም 500ብር ከፈሉ።") == "ዶክተር አበበ በሁለት ሺህ አስራ ስድስት ዓመተ ምሕረት አምስት መቶ ብር ከፈሉ።"
    assert spell_out("mp3 እና ዙ/ሸ") == "mp3 እና ዙ/ሸ"
