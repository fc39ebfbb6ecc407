import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.letters import Kind, fold, is_stop_word, join_prefixes, tokens

ETHIOPIC = st.characters(min_codepoint=0x1200, max_codepoint=0x137F)
TEXT = st.text(ETHIOPIC | st.sampled_from("/. ,%:'aé1\u200d\u0301") | st.characters(), max_size=40)


def texts(text):
    return [token.text for token in tokens(text)]


@pytest.mark.parametrize(
    "spellings",
    [
        "ዓለም አለም ዐለም ኣለም",
        "ኃይል ሀይል ሐይል ሃይል",
        "ነዉ ነው",
        "ሰምቷል ሰምቱዋል ሰምቶአል ሰምትዋል",
        "ጐንደር ጎንደር",
        "አብይ ዐቢይ",
        "ማርያም ማሪያም",
        "ሺ ሺህ",
        "በሺህ በሺ",
        "ይኸው ይሄው",
        "ፀሐይ ጸሀይ",
        "ሰላም ሰ\u200dላም ሰ\u00adላ\u135fም",
        "ዓ.ም ዓ/ም አ\\ም",
        "Café cafe CAFE\u0301 ｃａｆｅ",
        "1,000 1000",
    ],
)
def test_spellings_of_one_word_share_a_key(spellings):
    assert len({fold(spelling) for spelling in spellings.split()}) == 1


@pytest.mark.parametrize("words", ["ሰላም ሰላማ", "ጠላ ተላ", "ሄደ ሀደ", "ቃል ካል", "2.5 25"])
def test_different_words_keep_different_keys(words):
    one, other = words.split()
    assert fold(one) != fold(other)


@pytest.mark.parametrize(
    "mark", ["፡", "።", "፣", "፤", "::", "፡፡", ":", "፧", "\u200b", "\xa0", "-", "_", ".", "...", "«"]
)
def test_punctuation_splits_words(mark):
    assert texts(f"ሰላም{mark}ዓለም{mark}") == ["ሰላም", "ዓለም"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *((text, Kind.NUMBER) for text in ["1966", "በ1966", "2ኛው", "5%", "5 %", "2.5", "1,200,000", "፲፱፻፷፮", "1960ዎቹ"]),
        *((text, Kind.ABBREVIATION) for text in ["ዶ/ር", "ዶ / ር", "የጠ/ሚ/ሩ", "ት/ቤቶች", "ዓ.ም", "እ.ኤ.አ", "በእነኃ/ማርያም"]),
        *((text, Kind.FOREIGN) for text in ["sa'at", "mp3", "3rd", "Goshimé", "Москва"]),
    ],
)
def test_one_token(text, kind):
    assert [(token.text, token.kind) for token in tokens(f"({text})")] == [(text, kind)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("መምህራን/ተማሪዎች", ["መምህራን", "ተማሪዎች"]),
        ("ነው.ግን", ["ነው", "ግን"]),
        ("በ2016ዓ.ም.", ["በ2016", "ዓ.ም"]),
        ("500ብር", ["500", "ብር"]),
        ("ኮቪድ-19", ["ኮቪድ", "19"]),
        ("የBBC", ["የ", "BBC"]),
        ("1,2,3", ["1", "2", "3"]),
    ],
)
def test_what_is_written_together_may_be_several_tokens(text, expected):
    assert texts(text) == expected


def test_a_prefix_written_apart_joins_its_word():
    joined = join_prefixes(tokens("የ ትምህርት ቀን በ 1966 የ BBC ለ"))
    assert [token.text for token in joined] == ["የትምህርት", "ቀን", "በ1966", "የ", "BBC", "ለ"]
    assert (joined[0].start, joined[0].end) == (0, 7)


def test_stop_words_are_known_in_any_spelling():
    assert is_stop_word(fold("ነዉ"))
    assert not is_stop_word(fold("ትምህርት"))


@given(TEXT)
def test_tokens_lie_in_order_within_the_text(text):
    edges = [edge for token in tokens(text) for edge in (token.start, token.end)]
    assert edges == sorted(edges)
    assert all(token.text and token.start < token.end <= len(text) for token in tokens(text))


@given(st.text(ETHIOPIC | st.sampled_from("ሺህይዪሊዋሉሎአኸ"), max_size=12))
def test_a_key_is_its_own_key(text):
    assert all(fold(fold(word)) == fold(word) for word in texts(text))
