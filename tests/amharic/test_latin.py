import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.latin import MAX_KEYS, closeness, keys_of_ethiopic, keys_of_typed, to_ethiopic
from dimts.core.amharic.letters import fold


@pytest.mark.parametrize(
    ("said", "typings"),
    [
        ("ዐቢይ", "abiy Abiyi aby ABIY"),
        ("አሕመድ", "ahmed ahimed Ahmad"),
        ("ትምህርት", "timhirt timihirt temhert tmhrt"),
        ("አዲስ አበባ", "AddisAbaba adis-abeba"),
        ("ኢትዮጵያ", "Ethiopia ityopya ityop'ya etiopia"),
        ("ገብረ ሚካኤል", "Gebremichael gebremika'el"),
        ("ፀሐይ", "tsehay sehai tsehaye"),
        ("አማርኛ", "amarigna amarinya amarña"),
        ("ሰዓት", "sa'at seat se’at"),
        ("ቋንቋ", "kuankua qwanqwa quanqua"),
        ("ውሃ", "wuha wiha"),
        ("ይስሐቅ", "yishak Yisehaq"),
        ("ታክሲ", "taxi taksi"),
        ("ሐዋሳ", "Hawassa"),
    ],
)
def test_usual_typings_find_the_word(said, typings):
    for typed in typings.split():
        assert set(keys_of_typed(typed)) & set(keys_of_ethiopic(fold(said))), typed
        assert closeness(typed, fold(said)) > 0.45, typed


@pytest.mark.parametrize(
    ("typed", "meant", "other"),
    [("selam", "ሰላም", "ስልም"), ("abay", "አባይ", "አብይ"), ("t'ela", "ጠላ", "ተላ"), ("qal", "ቃል", "ካል"), ("bet", "ቤት", "ቦታ")],
)
def test_the_word_that_was_meant_is_closest(typed, meant, other):
    assert closeness(typed, meant) > closeness(typed, other)


@pytest.mark.parametrize(
    ("typed", "said"), [("selam", "ትምህርት"), ("news", "ዜና"), ("", "ዜና"), ("zena", ""), ("a" * 9999, "አ")]
)
def test_what_is_no_spelling_has_no_closeness(typed, said):
    assert closeness(typed, said) == 0


@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("abiy ahmed", "አብይ አህመድ"),
        ("timhirt", "ትምህርት"),
        ("Addis Abeba", "አዲስ አበባ"),
        ("Haile Mariam Worku", "ሀይለ ማርያም ወርኩ"),
        ('"selam" -wuha ዜና 2016', '"ሰላም" -ውሀ ዜና 2016'),
    ],
)
def test_reading_by_rule(typed, reading):
    assert to_ethiopic(typed) == reading


@given(st.text(st.sampled_from("abcdeghiknostuwxy'é") | st.characters(), max_size=14))
def test_any_typing_is_read(typed):
    reading = to_ethiopic(typed)
    assert not any("a" <= letter <= "z" for letter in reading)
    assert len(keys_of_typed(typed)) <= MAX_KEYS
    assert 0 <= closeness(typed, reading) <= 1
