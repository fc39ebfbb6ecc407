import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.phonemes import COUNT, SYMBOLS, pronounce, pronounce_words, spell

WORDS = st.text(st.characters(min_codepoint=0x1200, max_codepoint=0x135A), max_size=12)


@pytest.mark.parametrize(
    ("one", "other"), [("ዓለም", "አለም"), ("ኃይል", "ሀይል"), ("ፀሐይ", "ጸሀይ"), ("ቷ", "ቱዋ"), ("ጐንደር", "ጎንደር"), ("ነዉ", "ነው")]
)
def test_spellings_that_sound_alike_have_the_same_phonemes(one, other):
    assert pronounce(one) == pronounce(other)


def test_letters_split_into_consonant_and_vowel():
    said = ["".join(SYMBOLS[phoneme] for phoneme in word) for word in pronounce_words("ሰላም፡ቋንቋ። 12 radio")]
    assert said == ["ስäልaም", "ቅውaንቅውa"]


@pytest.mark.parametrize("word", ["ሰላም", "ቋንቋ", "ኢትዮጵያ", "መጥቷል", "አበባ", "ኧረ"])
def test_plain_words_are_spelled_back_unchanged(word):
    assert spell(pronounce(word)) == word


@given(WORDS)
def test_spelling_keeps_the_sound(word):
    assert pronounce(spell(pronounce(word))) == pronounce(word)


@given(st.lists(st.integers(1, COUNT - 1), min_size=1, max_size=12).map(bytes))
def test_whatever_the_model_hears_can_be_spelled(phonemes):
    assert pronounce_words(spell(phonemes)) == [pronounce(spell(phonemes))]
