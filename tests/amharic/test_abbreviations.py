import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.abbreviation_table import FIXED
from dimts.core.amharic.abbreviations import MAX_READINGS, expand, readings
from dimts.core.amharic.letters import Kind, fold, tokens


def may_mean(abbreviation, said):
    pattern = "|".join(" ".join(part.pattern for part in reading.parts) for reading in readings(abbreviation))
    return re.fullmatch(pattern, " ".join(map(fold, said.split()))) is not None


@pytest.mark.parametrize(
    ("abbreviation", "usual"),
    [
        ("ጠ/ሚ", "ጠቅላይ ሚኒስትር"),
        ("ጠ.ሚ", "ጠቅላይ ሚኒስትር"),
        ("ለጠ/ሚ/ሩና", "ለጠቅላይ ሚኒስትሩና"),
        ("ም/ጠ/ሚኒስትር", "ምክትል ጠቅላይ ሚኒስትር"),
        ("ት/ቤት", "ትምህርት ቤት"),
        ("በየት/ቤቶቹ", "በየትምህርት ቤቶቹ"),
        ("ም/ቤታችን", "ምክር ቤታችን"),
        ("ም/ከንቲባ", "ምክትል ከንቲባ"),
        ("ፅ/ቤት", "ጽሕፈት ቤት"),
        ("ኃ/ማርያም", "ኃይለ ማርያም"),
        ("ዶ/ር", "ዶክተር"),
        ("ዶ / ር", "ዶክተር"),
        ("ከእነዶ/ር", "ከእነዶክተር"),
        ("ወ/ሮ", "ወይዘሮ"),
        ("ሌ/ጄ/ል", "ሌተናል ጄኔራል"),
        ("በአ.አ", "በአዲስ አበባ"),
        ("ዓ.ዓ", "ዓመተ ዓለም"),
        ("የማ/ኮ/ው", "የማዕከላዊ ኮሚቴው"),
        ("ዓ.ም", "ዓመተ ምሕረት"),
        ("ቢ.ቢ.ሲ", "ቢቢሲ"),
    ],
)
def test_the_usual_reading(abbreviation, usual):
    assert expand(abbreviation) == usual


@pytest.mark.parametrize(
    ("abbreviation", "said"),
    [
        ("ሚ/ር", "ሚኒስትር"),
        ("ሚ/ር", "ሚኒስቴር"),
        ("ኃ/ማርያም", "ኃይለማርያም"),
        ("ቤ/ክ", "ቤተክርስቲያን"),
        ("ግ/ሚኒስቴር", "ግብርና ሚኒስቴር"),
        ("የሕ/ተ/ም/ቤት", "የሕዝብ ተወካዮች ምክር ቤት"),
        ("ኢ/ት", "ኢንስቲትዩት"),
        ("ስ/ኮ", "ስፖርት ኮሚሽን"),
        ("ወ/አስተዳዳሪ", "ወረዳ አስተዳዳሪ"),
        ("ሲ.ኤን.ኤን", "ሲ ኤን ኤን"),
    ],
)
def test_other_readings_come_from_the_table_or_the_shape(abbreviation, said):
    assert may_mean(abbreviation, said)


def test_a_shape_does_not_fit_other_words():
    assert not may_mean("ግ/ሚኒስቴር", "ጤና ሚኒስቴር")
    assert expand("ግ/ሚኒስቴር") is None


def test_every_entry_of_the_table_can_be_reached():
    for short, long in FIXED.items():
        assert [token.kind for token in tokens(short)] == [Kind.ABBREVIATION], short
        assert expand(short) == long.split(", ")[0]
        assert all(may_mean(short, said) for said in long.split(", ")), short


@given(st.lists(st.text(st.sampled_from("የበምጠሚርሩቤትቶችወዶ቉"), min_size=1, max_size=4), min_size=1, max_size=15))
def test_readings_are_few_and_in_order(pieces):
    found = readings("/".join(pieces))
    assert len(found) <= MAX_READINGS
    assert [reading.weight for reading in found] == sorted((reading.weight for reading in found), reverse=True)
    assert all(re.compile(part.pattern) for reading in found for part in reading.parts)
