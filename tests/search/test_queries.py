"""Operators, filters, order, ranking and paging."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dimts.core.domain.errors import InvalidError
from dimts.core.domain.transcript import Origin, Transcript, Word
from dimts.core.search.days import start_of
from dimts.core.speech.lattices import spelled_lattice
from dimts.indexer.rebuild import rebuild
from dimts.query.search.searcher import RANKED_IN_FULL, Searcher
from dimts.query.search.values import Order, PageTokenError, QueryTooLongError, SearchRequest
from support.collection import id_of

FILLER = "ቀጥሎ " * 30


def day(year, month, number):
    return start_of(date(year, month, number).toordinal())


@pytest.fixture(scope="module")
def market(open_collection):
    with open_collection() as made:
        made.submit("together", "ዛሬ ስንዴ ገበያ ወጣ", source_id="a", published_at=day(2023, 9, 12), duration_ms=60_000)
        made.submit("inflected", "ዛሬ የስንዴ ገበያ ደራ", source_id="a", published_at=day(2024, 1, 1))
        made.submit("near", "ገበያ ላይ ያለው ስንዴ ተወደደ", source_id="b", published_at=day(2023, 9, 11), duration_ms=120_000)
        made.submit("far", f"ስንዴ {FILLER} ገበያ በርበሬ", source_id="b")
        yield made.add(pepper="በርበሬ ተሸጠ", teff="ጤፍ እና በቆሎ")


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ('"ስንዴ ገበያ"', {"together", "inflected"}),
        ("«ስንዴ ገበያ»", {"together", "inflected"}),
        ('"ስንዴ ገበያ', {"together", "inflected"}),
        ('"ገበያ ስንዴ"', set()),
        ('"ገበያ ላይ ያለው"', {"near"}),
        ('"ገበያ ያለው"', set()),
        ('"ስንዴ"', {"together", "near", "far"}),
        ("በርበሬ OR ጤፍ", {"far", "pepper", "teff"}),
        ("ገበያ በርበሬ OR ተወደደ", {"far", "near"}),
        ("ስንዴ -በርበሬ -ዛሬ", {"near"}),
        ('ስንዴ -"ገበያ ወጣ" NOT ደራ', {"near", "far"}),
        ("ስንዴ-ገበያ", {"together", "inflected", "near", "far"}),
        ("ስንዴ NEAR/1 ገበያ", {"together", "inflected"}),
        ("ስንዴ NEAR/2 ገበያ", {"together", "inflected", "near"}),
        ("ስንዴ NEAR/30 ገበያ", {"together", "inflected", "near", "far"}),
        ("ስንዴ NEAR/0 ስንዴ", set()),
        ("ዛሬ NEAR/0 ስንዴ NEAR/1 ወጣ OR ጤፍ", {"together", "teff"}),
        ("በርበ*", {"far", "pepper"}),
        ('"ገበያ በር*"', {"far"}),
        ("ስንዴ*", {"together", "inflected", "near", "far"}),
        ("berbe*", {"far", "pepper"}),
        ("(ስንዴ) (-ዛሬ)", {"near", "far"}),
        ("pepp*", {"pepper"}),
        ("እና", {"teff"}),
        ("-ስንዴ", set()),
        ("ጤፍ:በቆሎ", {"teff"}),
        ("ጤፍ::", {"teff"}),
        ("(ጤፍ AND በቆሎ)", {"teff"}),
        ("sa'at", set()),
        ("", set()),
    ],
)
def test_operators(market, query, titles):
    assert set(market.titles(query)) == titles


def test_exact_beats_inflected_and_together_beats_apart(market):
    results = market.search("ስንዴ ገበያ").results
    assert [(result.recording.title, result.far_apart) for result in results] == [
        ("together", False),
        ("inflected", False),
        ("near", False),
        ("far", True),
    ]
    assert [match.text for match in results[-1].matches] == ["ስንዴ", "ገበያ"]


def test_when_no_recording_has_every_word_the_best_partial_matches_come(market):
    reply = market.search("በርበሬ ተሸጠ ትናንት እና")
    assert (reply.partial, [result.recording.title for result in reply.results]) == (True, ["pepper", "far"])
    assert not market.search("በርበሬ ትናንት", exact=True).results
    assert not market.search("በርበሬ ትናንት", order=Order.ADDED).results


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        ({"source_ids": ("b",)}, ["near", "far"]),
        ({"source_ids": ("c",)}, []),
        ({"recording_id": id_of("far")}, ["far"]),
        ({"published_from": day(2023, 9, 12)}, ["together", "inflected"]),
        ({"published_before": day(2023, 9, 12)}, ["near"]),
        ({"published_from": day(2025, 1, 1), "published_before": day(2020, 1, 1)}, []),
        ({"min_duration_ms": 60_000, "max_duration_ms": 60_000}, ["together"]),
        ({"order": Order.NEWEST}, ["inflected", "together", "near", "far"]),
        ({"order": Order.OLDEST}, ["near", "together", "inflected", "far"]),
    ],
)
def test_filters_and_order(market, options, titles):
    assert market.titles("ስንዴ ገበያ", **options) == titles


def test_a_stream_resumes_after_the_last_recording_that_it_saw(market):
    results = market.search("ስንዴ", order=Order.ADDED).results
    later = market.search("ስንዴ", order=Order.ADDED, searchable_after=results[1].recording.searchable_at).results
    assert len(results) == 4
    assert [result.recording for result in later] == [result.recording for result in results[2:]]


def test_mentions_are_counted_by_the_months_of_either_calendar(market):
    months = market.searcher.mentions(SearchRequest(query="ዛሬ"))
    assert [(month.start, month.recordings) for month in months[::4]] == [(day(2023, 9, 1), 1), (day(2024, 1, 1), 1)]
    assert months[0].hours_indexed == pytest.approx(3 / 60)
    ethiopian = market.searcher.mentions(SearchRequest(query="ዛሬ"), ethiopian=True)
    assert [(month.end, month.recordings) for month in ethiopian[:2]] == [(day(2023, 9, 12), 0), (day(2023, 10, 12), 1)]


PIECES = ["ስንዴ", "ገበያ", "የ", "OR", "NOT", "NEAR/2", "-", '"', "*", "/", ".", "ጠ/", "12", "%", "sa'", "|", "~", " ", " "]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=3), max_size=12), st.booleans())
def test_no_text_is_an_error(market, pieces, exact):
    reply = market.search("".join(pieces), exact=exact)
    assert len(reply.results) == reply.total_size
    assert len(market.searcher.complete("".join(pieces), 3)) <= 3


@pytest.mark.parametrize("query", ["ሀ" * 1001, "ሰው " * 65, '"' + "ሰው " * 65])
def test_a_query_past_the_limits_is_refused(market, query):
    with pytest.raises(QueryTooLongError, match="the most is"):
        market.search(query)


def test_a_negative_page_size_is_refused(market):
    with pytest.raises(InvalidError, match="negative"):
        market.search("ስንዴ", page_size=-1)


def test_more_sayings_a_title_and_links_each_raise_a_recording(collection):
    for name, facts in {"plain": {}, "linked": {"inbound_links": 20}, "ቡና": {}}.items():
        collection.submit(name, "ቡና ተፈላ ቀጥሎ ቀጥሎ", **facts)
    titles = collection.add(often="ቡና ተፈላ ቡና ቀጥሎ").titles("ቡና")
    assert (titles[0], titles[-1], len(titles)) == ("ቡና", "plain", 4)


def test_titles_alone_never_bury_what_was_said(collection):
    for number in range(RANKED_IN_FULL + 2):
        collection.submit(f"ግብርና {number}", "ሰላም", programme="ግብርና")
    assert collection.add(said="ስለ ግብርና", inflected="የግብርና ዜና").titles("ግብርና")[:2] == ["said", "inflected"]


def test_undated_recordings_keep_their_order_however_the_index_lies(collection):
    for name in "abcd":
        collection.add(**{name: "ሰላም"})
    before = collection.titles("ሰላም", order=Order.NEWEST)
    rebuild(collection.store, collection.index)
    assert collection.titles("ሰላም", order=Order.NEWEST) == before


def test_surroundings_stop_at_a_long_silence(collection):
    words = tuple(Word(text, at, at + 400) for text, at in (("ትናንት", 0), ("ዛሬ", 9000), ("ቡና", 9500), ("ነገ", 20_000)))
    collection.add(one=Transcript(words, spelled_lattice(words), Origin.PUBLISHER))
    (match,) = collection.search("ቡና").results[0].matches
    assert (match.before, match.after) == ("ዛሬ", "")


def test_only_the_best_matches_are_shown_but_the_timeline_has_all(collection):
    (result,) = collection.add(one="ቡናው ቀጥሎ " * 6 + "ቡና").search("ቡና", max_matches=2).results
    assert [match.text for match in result.matches] == ["ቡናው", "ቡና"]
    assert len(result.match_starts_ms) == 7


def test_keywords_are_what_sets_a_recording_apart(collection):
    collection.add(a="ዜና እና ግድብ እና የግድቡ ግንባታ መንግስት", b="መንግስት ዜና", c="መንግስት ስፖርት")
    assert collection.searcher.keywords(id_of("a"), 2) == ["ግድብ", "ግንባታ"]
    assert collection.searcher.keywords("missing") == []


@pytest.mark.parametrize("order", [Order.RELEVANCE, Order.NEWEST])
@pytest.mark.parametrize("same_server", [True, False])
def test_paging_reaches_every_hit_once_while_more_are_added(collection, order, same_server):
    names = [f"r{number}" for number in range(RANKED_IN_FULL + 15)]
    collection.add(**{name: "ሰላም " * (1 + number % 3) + "ቀጥሎ" for number, name in enumerate(names)})
    reply = collection.search("ሰላም", page_size=7, order=order)
    seen = list(reply.results)
    collection.add(late="ሰላም ሰላም ሰላም ሰላም")
    while reply.next_page_token:
        searcher = collection.searcher if same_server else Searcher(collection.store, collection.index)
        reply = searcher.search(SearchRequest(query="ሰላም", page_size=12, order=order, page_token=reply.next_page_token))
        seen += reply.results
        assert (reply.total_size, reply.total_is_estimate) == (len(names), False)
    assert sorted(result.recording.title for result in seen) == sorted(names)


def test_a_page_token_fits_only_its_own_search(market):
    token = market.search("ስንዴ", page_size=1).next_page_token
    for query, options in (("ገበያ", {}), ("ስንዴ", {"exact": True})):
        with pytest.raises(PageTokenError, match="another search"):
            market.search(query, page_token=token, **options)
    for damaged in (token[:-3], "ሰላም", "B" + token[1:]):
        with pytest.raises(PageTokenError):
            market.search("ስንዴ", page_token=damaged)
