import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.identify import Language, amharic_lines, amharic_share, identify

AMHARIC = "ገበሬዎቹ ዘንድሮ ጥሩ ምርት እንደሚያገኙ ተስፋ አድርገዋል።"
TIGRINYA = "እቶም ሓረስቶት ሎሚ ዓመት ጽቡቕ ምህርቲ ከም ዝረኽቡ ተስፋ ገይሮም ኣለዉ።"
GEEZ = "በቀዳሚ ገብረ እግዚአብሔር ሰማየ ወምድረ ወምድርሰ ኢታስተርኢ ወኢኮነት ድሉተ።"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (AMHARIC, Language.AMHARIC),
        (AMHARIC.replace(" ", "፡"), Language.AMHARIC),
        ("አዲሱ iPhone 15 Pro ዛሬ ለገበያ ቀርቧል", Language.AMHARIC),
        ("እግዚአብሔር በመጀመሪያ ሰማይንና ምድርን ፈጠረ።", Language.AMHARIC),
        (TIGRINYA, Language.TIGRINYA),
        (GEEZ, Language.GEEZ),
        ("The word ሰላም means peace in several languages.", Language.OTHER),
        ("Akkam jirtu, nagaa dha?", Language.OTHER),
        ("፲፱፻፷፮ ። 2024", Language.OTHER),
        ("", Language.OTHER),
    ],
)
def test_sentences(text, language):
    assert identify(text) == language


def test_a_page_is_judged_line_by_line():
    page = "\r\n".join([AMHARIC, "Share this page with friends", TIGRINYA, "", AMHARIC])
    assert amharic_lines(page) == [AMHARIC, AMHARIC]
    assert amharic_share(page) == pytest.approx(14 / 30)


def test_a_word_that_the_languages_share_follows_its_page():
    assert amharic_lines(f"ስፖርት\n{AMHARIC}") == ["ስፖርት", AMHARIC]
    assert amharic_lines(f"ስፖርት\n{TIGRINYA}") == []


@given(st.text(st.characters() | st.sampled_from(AMHARIC + "\n\ud800")))
def test_any_text_has_a_share(text):
    assert 0 <= amharic_share(text) <= 1


@pytest.mark.parametrize(("name", "language"), [("amh", Language.AMHARIC), ("tir", Language.TIGRINYA)])
def test_a_source_that_it_was_not_fitted_on(public_data, name, language):
    lines = (public_data / f"text/ntrex/{name}.txt").read_text("utf-8").splitlines()
    assert sum(identify(line) == language for line in lines) >= 0.99 * len(lines)
