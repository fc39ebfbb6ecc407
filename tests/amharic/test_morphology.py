from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic import morphology
from dimts.core.amharic.letters import fold
from dimts.core.amharic.morphology import CLOSE, families, stem

WORDS = st.text(st.characters(min_codepoint=0x1200, max_codepoint=0x135A) | st.sampled_from("የበአተመይችውንም"), max_size=9)


def closeness(typed, said):
    """As an index sees it: words that share no family are never compared."""
    typed, said = fold(typed), fold(said)
    return morphology.closeness(typed, said) if set(families(typed)) & set(families(said)) else 0


@pytest.mark.parametrize(("typed", "said"), list(permutations(["ወሰዱ", "ተወሰዱ", "አልወሰደም", "አልወሰደችም"], 2)))
def test_forms_of_a_verb_find_each_other(typed, said):
    assert CLOSE <= closeness(typed, said) < 1


def test_the_opposite_polarity_ranks_lower():
    assert closeness("ወሰዱ", "ተወሰዱ") > closeness("ወሰዱ", "አልወሰደም")
    assert closeness("አልወሰደም", "አልወሰደችም") > closeness("አልወሰደም", "ወሰደች")
    assert closeness("ይወስዳል", "ይወስዳሉ") > closeness("ይወስዳል", "አይወስድም")


def test_the_same_voice_ranks_higher():
    assert closeness("ተገደለ", "ይገደላል") > closeness("ተገደለ", "ይገድላል")
    assert closeness("ገደለ", "ይገድላል") > closeness("ገደለ", "ይገደላል")


@pytest.mark.parametrize(
    "forms",
    [
        "ነገረ ይነግራል ንገር ነግሮ ነግሬያለሁ መንገር ነጋሪ የነገሩኝን እንደሚነግሯቸው አለመንገር ተነጋገሩ",
        "መረመረ ይመረምራል መርምሮ መመርመር መርማሪ",
        "ሰማ ሰማች ይሰማሉ ስማ ሰምቷል ሰምቼ መስማት ሰሚ አልሰማሁም",
        "ሰጠ ይሰጣል ሰጥቶ መስጠት ሰጪ",
        "ጻፈ ይጽፋል ጽፎ መጻፍ",
        "ቆመ ይቆማል ቁም መቆም",
        "ሄደ ይሄዳል ሄዶ መሄድ",
        "አወቀ ያውቃል እወቅ አውቆ ማወቅ አዋቂ ታወቀ",
        "ቆረጠ ይቆርጣል ቁረጥ መቁረጥ ቆራጭ",
        "ወደደ ይወዳል ወዶ ወዳጅ",
        "ቤት ቤቱ ቤቶች የቤታችን በየቤቱ ቤቶቻቸውንም",
        "ከተማ ከተሞች ከተማዎች በከተማዋ ወደከተማ",
        "መንግሥት መንግስታት መንግሥታቶች የመንግሥትን",
        "አሜሪካ ያሜሪካ አሜሪካዊ አሜሪካውያን",
        "ፕሬዚዳንት ፕሬዝዳንት ፕሬዚዳንቱ ፕሬዘዳንት",
        "እርዳታ ርዳታ",
        "ውጭ ውጪ",
        "መጽሐፍ መጻሕፍት መጽሐፍቶች",
        "ጊዜ ጊዜያት",
        "ወጭ ወጭዎች",
        "ማኅበር ማኀበር ማኅበራት",
    ],
)
def test_a_dictionary_form_finds_the_others(forms):
    typed, *others = forms.split()
    assert [said for said in others if closeness(typed, said) < CLOSE] == []


@pytest.mark.parametrize("words", ["ጤና ጥናት", "ስምንት ሳምንት", "ጋር እግር", "ቡና ልቦና", "ሰው ሰዓት", "ኳስ ተኩስ", "ቆረጠ ቀረጠ", "ልጅ ማለዳ"])
def test_unrelated_words_stay_apart(words):
    assert closeness(*words.split()) < CLOSE


def test_a_long_inflected_word_holds_distant_forms_back():
    assert 0 < closeness("የሚያደርጉትን", "አድርገዋል") < CLOSE <= closeness("የሚያደርጉትን", "ያደርጋሉ")


@pytest.mark.parametrize("forms", ["ቤት ቤትን በቤታችን ቤቶችና", "ለውጥ በለውጡ ለውጦች", "ተማሪ ተማሪዎች የተማሪውን", "ሚኒስትር ሚንስትሩ", "ሰላም ለሰላሙ"])
def test_forms_of_a_noun_have_one_stem(forms):
    assert len({stem(fold(form)) for form in forms.split()}) == 1


def test_numbers_keep_their_own_stems():
    words = ["ሰባ", "ሰባት", "አስር", "አስራ", "መቶ", "መታ", "ዘጠኝ", "ዘጠና"]
    assert len({stem(word) for word in words}) == len(words)


@pytest.mark.parametrize("key", ["covid", "1966", "ጠ/ሚ", "ሰ" * 5000])
def test_what_is_no_word_is_left_whole(key):
    assert (stem(key), families(key)) == (key, (key,))


@given(WORDS, WORDS)
def test_closeness_is_a_share_and_needs_a_common_family(one, other):
    one, other = fold(one), fold(other)
    for said in (other, fold(one + "ን"), fold("የ" + one)):
        close = morphology.closeness(one, said)
        assert 0 <= close <= 1
        assert (close == 1) == (one == said)
        assert not close or set(families(one)) & set(families(said))
    assert " " not in stem(one) + "".join(families(one))
