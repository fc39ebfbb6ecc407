"""However a word is typed, it finds the recording in which it was said."""

import unicodedata

import pytest

from dimts.query.search.values import Kind
from support.collection import WORD_MS

SAID = {
    "world": "መላው ዓለም በኃይል ተናወጠ",
    "premier": "ጠቅላይ ሚኒስትር ዐቢይ አህመድ በአዲስ አበባ ተናገሩ።",
    "gondar": "ልጅቷ ወደ ጐንደር ሄደች",
    "took": "ገንዘቡን ወሰዱ",
    "were_taken": "እስረኞቹ ተወሰዱ",
    "did_not_take": "እሱ አልወሰደም",
    "apart": "ስለ የ ትምህርት ጥራት ተወያዩ",
    "schools": "ሁለት ትምህርት ቤቶች ተከፈቱ",
    "doctor": "ዶክተር ገብረ ሚካኤል መጡ",
    "short": "ወ/ሮ አልማዝ 25 ብር ከፈሉ",
    "year": "በአስራ ዘጠኝ ስልሳ ስድስት አብዮት ፈነዳ",
    "long_year": "ሺህ ዘጠኝ መቶ ስልሳ ስድስት ታሪካዊ ነው",
    "shares": "ሁለተኛ ዙር አምስት በመቶ እና ሁለት ነጥብ አምስት",
    "church": "ቤተክርስቲያን ተሳለሙ",
    "marks": "ጤና፡ይስጥልኝ።ደህና",
    "long_word": "እንደምንወያይባቸውናእንደምናስተካክላቸው ገለጹ",
    "unread": "ዥ/ጳውሎስ ደወሉ",
    "guess": "ሀብተ ጊዮርጊስ ዘመቱ",
}


@pytest.fixture(scope="module")
def spoken(open_collection):
    with open_collection() as collection:
        collection.submit("Morning News", "እንደምን አደራችሁ", description="ስለ ቡና ንግድ", anchor_text="podcast")
        yield collection.add(**SAID)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("አለም በሀይል", "world"),
        ("አብይ", "premier"),
        ("ልጅቱዋ ጎንደር", "gondar"),
        ("የትምህርት ጥራት", "apart"),
        ("የ ትምህርት ጥራት", "apart"),
        ("ጤና::ይስጥልኝ፡፡", "marks"),
        ("ይስጥልኝ", "marks"),
        ("እንደምንወያይባቸውናእንደምናስተካክላቸው", "long_word"),
        ("\ufeffጠቅላይ\u00a0ሚኒ\u200dስትር\r\n", "premier"),
        ("ጠ/ሚ", "premier"),
        ("ዶ/ር", "doctor"),
        ("ወይዘሮ አልማዝ", "short"),
        ("ወ/ሮ", "short"),
        ("ዥ.ጳውሎስ", "unread"),
        ("ጳውሎስ", "unread"),
        ("ሃያ አምስት ብር", "short"),
        ("፳፭ ብር", "short"),
        ("2ኛ ዙር", "shares"),
        ("5%", "shares"),
        ("2.5", "shares"),
        ("MORNING", "Morning News"),
        ("ቡና", "Morning News"),
        ("podcast", "Morning News"),
    ],
)
def test_the_same_word_is_found_even_in_exact_mode(spoken, query, title, exact):
    assert spoken.titles(query, exact=exact)[0] == title


@pytest.mark.parametrize(
    ("query", "title", "marked"),
    [
        ("ት/ቤት", "schools", "ትምህርት ቤቶች"),
        ("ሀ/ጊዮርጊስ", "guess", "ሀብተ ጊዮርጊስ"),
        ("ቤተ ክርስቲያን", "church", "ቤተክርስቲያን"),
        ("ገብረሚካኤል", "doctor", "ገብረ ሚካኤል"),
        ("ጥራት ትምህርት", "apart", "የ ትምህርት"),
        ("ሚኒስትሩ", "premier", "ሚኒስትር"),
    ],
)
def test_other_forms_are_found_and_marked_as_whole_words(spoken, query, title, marked):
    result = spoken.search(query).results[0]
    assert (result.recording.title, result.matches[0].text) == (title, marked)


def test_digits_find_every_usual_reading(spoken):
    assert set(spoken.titles("1966")) == {"year", "long_year"}


def test_verb_forms_find_each_other_with_the_opposite_polarity_last(spoken):
    assert spoken.titles("ወሰዱ") == ["took", "were_taken", "did_not_take"]
    assert [result.matches[0].kind for result in spoken.search("ወሰዱ").results] == [Kind.EXACT, *[Kind.INFLECTED] * 2]
    assert spoken.titles("አልወሰደችም")[0] == "did_not_take"
    assert spoken.titles("ወሰዱ", exact=True) == ["took"]


@pytest.mark.parametrize(
    ("query", "title", "reading"),
    [
        ("abiy ahmed", "premier", "ዐቢይ አህመድ"),
        ("timhirt betoch", "schools", "ትምህርት ቤቶች"),
        ("Gebremichael", "doctor", "ገብረ ሚካኤል"),
        (unicodedata.normalize("NFD", "Gondär"), "gondar", "ጐንደር"),
        ('"teklay minister" ዐቢይ', "premier", '"ጠቅላይ ሚኒስትር" ዐቢይ'),
    ],
)
def test_latin_typing_is_read_back_in_ethiopic(spoken, query, title, reading):
    reply = spoken.search(query)
    assert (reply.results[0].recording.title, reply.partial, reply.reading) == (title, False, reading)
    assert spoken.searcher.reading(query) == reading


def test_latin_typing_finds_an_inflected_form(spoken):
    assert spoken.search("Addis Ababa").results[0].matches[0].text == "በአዲስ አበባ"


def test_a_match_has_its_times_and_its_surroundings(spoken):
    (match,) = spoken.search("አብይ አህመድ").results[0].matches
    assert (match.start_ms, match.end_ms, match.confidence) == (2 * WORD_MS, 4 * WORD_MS, 1)
    assert (match.before, match.text, match.after) == ("ጠቅላይ ሚኒስትር", "ዐቢይ አህመድ", "በአዲስ አበባ ተናገሩ።")


def test_a_slip_gets_a_suggestion_and_the_nearest_word_as_a_partial_match(spoken):
    reply = spoken.search("ጠቅላይ ሚኒስጥር")
    assert (reply.suggestion, reply.partial, reply.results[0].recording.title) == ("ጠቅላይ ሚኒስትር", True, "premier")
    strict = spoken.search("ሚኒስጥር", exact=True)
    assert (strict.suggestion, strict.results) == ("ሚኒስትር", ())


def test_nothing_is_suggested_that_would_find_nothing(spoken):
    assert not spoken.search("አብዮት ሚኒስጥር").suggestion
    assert not spoken.search("ፕፕጵጵዥዥ").results


@pytest.mark.parametrize(
    ("typed", "first"),
    [("ሚኒ", "ሚኒስትር"), ("ጎን", "ጐንደር"), ("timhi", "ትምህርት"), ("ትምህርት ቤተ", "ትምህርት ቤተክርስቲያን"), ("Morn", "morning")],
)
def test_completions_are_words_of_the_collection(spoken, typed, first):
    assert spoken.searcher.complete(typed)[0] == first


@pytest.mark.parametrize("typed", ["", " ", "ሚ", "ሚኒ ", "~", "ዥዥዥ"])
def test_there_is_nothing_to_complete(spoken, typed):
    assert spoken.searcher.complete(typed) == []
