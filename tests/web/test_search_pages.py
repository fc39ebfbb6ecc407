import json
import re
import time

import pytest

from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.search.probe import sounds_of
from support.collection import id_of, written

COFFEE = "የቡና ዋጋ"
FARMING, MARKET, CEREMONY = "ግብርና እና ገበያ፦ የዘንድሮው ምርት", "የገበያ ውሎ", "ከአቦል እስከ በረካ"


def titles(reply):
    return reply.texts(".result .title")


def test_home_says_what_is_covered_and_what_is_new(get):
    home = get("/")
    assert home.texts(".figures dd") == ["17", "13", "4"]  # recordings, minutes, sources
    assert home.texts(".shelf .title")[0] == FARMING
    assert home.texts(".shelf > li > bdi")[:3] == ["የምሳሌ ሬዲዮ", "ወግ ፖድካስት", "ማኅደር"]


def test_every_example_on_the_home_page_finds_something(get):
    examples = get("/").all(".hero a")
    assert examples
    assert all(titles(get(link.attributes["href"])) for link in examples)


def test_an_empty_collection_says_how_to_add_and_what_is_on_its_way(get_empty, store):
    assert "dimts add" in get_empty("/").texts("pre")[0]
    assert get_empty("/", q=COFFEE, lang="en").texts(".message h2") == ["Nothing was found"]
    store.submit(Recording(id="waiting", stage=Stage.TRANSCRIBE, due=time.time()))
    assert get_empty("/", lang="en").texts(".note")[0].startswith("1 recording is being prepared")


def test_without_an_index_the_visitor_is_asked_to_wait_and_the_operator_told_why(capfd, store, request):
    store.submit(Recording(id="unindexed", state=State.SEARCHABLE))
    page = request.getfixturevalue("get_empty")("/", q=COFFEE, lang="en")
    assert page.status == 503
    assert page.texts("h1") == ["Search is not available just now. Try again shortly."]
    assert re.search("search page is unavailable.*dimts reindex", capfd.readouterr().err)


def test_a_result_has_its_source_both_dates_a_timeline_and_marked_words(get):
    page, card = get("/", q=COFFEE), f'[data-recording="/r/{id_of("farming")}"]'
    assert page.texts(f"{card} .source") == ["የምሳሌ ሬዲዮ"]
    assert page.texts(f"{card} time") == ["የካቲት 30 ቀን 2016 ዓ.ም. · 9 ማርች 2024"]
    assert page.texts(f"{card} mark") == [COFFEE] * 3
    assert page.texts(f"{card} .at") == ["1:01", "3:01", "8:21"]
    assert page.value(f"{card} .ticks", "d") == "M23 7v10M67 7v10M186 7v10"


def test_doubtful_kinds_of_result_each_look_different(get):
    assert get("/", q=COFFEE).texts(".far-apart .title") == [CEREMONY]
    assert get("/", q="ደብረማርቆስ", lang="en").texts(".hit:has(mark.sound-alike) .tag") == ["sounds alike"]
    partial = get("/", q="መርካቶ ዳይኖሰር", lang="en")
    assert partial.texts(".partial .title") == [MARKET]
    assert "Nothing matches in full" in partial.texts(".note")[0]
    assert not get("/", q=COFFEE).all(".partial")


def test_latin_typing_is_shown_back_in_ethiopic(get):
    assert json.loads(get("/suggest", q="selam").body)["reading"] == "ሰላም"
    assert get("/", q="timhirt bet").texts("h1 b") == ["ትምህርት ቤት"]
    assert json.loads(get("/suggest", q="ሰላም").body)["reading"] == ""
    assert "ትምህርት" in json.loads(get("/suggest", q="ትምህ").body)["completions"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"source": "podcast", "order": "oldest"}, [MARKET, CEREMONY]),
        ({"order": "newest"}, [FARMING, CEREMONY, MARKET]),
        ({"length": "medium"}, [FARMING]),
        ({"since": "2024-03-09", "until": "2024-03-09"}, [FARMING]),
        ({"until": "2023"}, [MARKET]),
        ({"since": "2016-05", "until": "2016-05", "calendar": "ethiopian"}, [CEREMONY]),
        ({"since": "የካቲት 2016", "calendar": "gregorian"}, [FARMING]),
    ],
)
def test_filters(get, filters, expected):
    assert titles(get("/", q=COFFEE, **filters)) == expected


def test_exact_mode_leaves_out_sound_alikes(get):
    assert not get("/", q="ደብረማርቆስ", exact="1").all("mark.sound-alike")


def test_a_misspelling_gets_a_suggestion_that_finds_it(get):
    mended = get(get("/", q="መርካሎ").value("main a:has(b)", "href"))
    assert mended.texts(".hit mark") == ["መርካቶ"]
    assert not mended.all(".partial")


def test_more_possible_matches_loosens_the_search_and_says_so(get):
    loosened = get(get("/", q="ይዘልካል").value(".onward a", "href") + "&lang=en")
    assert loosened.texts("main .note") == ["Less certain matches are included. Show only likely ones"]
    assert loosened.texts(".hit mark") == ["ይዘልቃል።"]


def test_paging_reaches_every_recording_and_keeps_the_filters(get):
    first = get("/", q="ውርጭ", source="folder")
    second = get(first.value("[rel=next]", "href"))
    assert sorted(titles(first) + titles(second)) == sorted(f"የአየር ሁኔታ {n}" for n in range(1, 13))
    assert second.texts("[name=source] [selected]") == ["ማኅደር"]
    assert not second.all("[rel=next]")


def test_a_damaged_page_token_gives_the_first_page_and_says_so(get):
    page = get("/", q="ውርጭ", page="damaged", lang="en")
    assert len(titles(page)) == 10
    assert "here is the first" in page.texts(".note")[0]


@pytest.mark.parametrize("path", ["/", "/mentions", "/results.csv", "/feed.xml"])
@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"q": COFFEE, "since": "someday"}, "“someday” is not a date"), ({"q": "a " * 600}, "at most 64 words")],
)
def test_a_search_that_cannot_be_made_says_why(get, path, parameters, message):
    page = get(path, lang="en", **parameters)
    assert page.status == 400
    assert message in page.texts("main")[0]


def test_amharic_comes_first_and_english_is_remembered(get):
    amharic = get("/", {"Accept-Language": "en"}, q=COFFEE)
    assert amharic.value("html", "lang") == "am"
    english = get("/" + amharic.value("nav [lang=en]", "href"))
    assert titles(english) == titles(amharic)
    assert get("/help", {"Cookie": english.headers["Set-Cookie"].split(";")[0]}).texts("h1") == ["How to search"]


def test_the_chart_counts_per_hour_and_each_period_links_to_its_results(get):
    page = get("/mentions", q="መርካቶ", lang="en")
    assert page.texts("tbody tr:has(a) td") == ["1", "0.01", "80.00"]  # one recording of 45 seconds
    assert len(page.all("rect.column")) == 1
    assert titles(get(page.value("tbody a", "href"))) == [MARKET]


def test_a_search_has_a_preview(get):
    page = get("/", q="መርካቶ", lang="en")
    assert page.value("[property='og:title']", "content") == "መርካቶ"
    assert "መርካቶ የቡና ዋጋ" in page.value("[property='og:description']", "content")
    assert page.value("[property='og:description']", "content").endswith("Listen before you quote.")
    assert get(page.value("[property='og:image']", "content")).body.startswith(b"\x89PNG")


def test_a_spoken_search_listens_for_its_sounds_on_the_results_and_on_the_recording(get):
    sounds = sounds_of(written("ደብረማርቆስ").lattice)
    assert not titles(get("/", q="ሽሽሽ", more=1))
    results = get("/", q="ሽሽሽ", more=1, sounds=sounds, lang="en")
    assert results.texts(".hit mark") == ["ከደብር ማር ቆርሶ"]
    assert "This is what was heard" in results.texts(".note")[0]
    assert get(results.value(".hit", "href")).texts(".transcript mark") == ["ከደብር", "ማር", "ቆርሶ"]


@pytest.mark.parametrize("sounds", ["ሰ", "AAAA", "AAAAAAAAAAA=", "_wEBAQAAAAA=", "!", "AQEB" * 8 * 100])
def test_damaged_sounds_are_refused(get, sounds):
    assert get("/", q="ሰላም", sounds=sounds).status == 400
