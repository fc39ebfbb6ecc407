"""What the transcript got wrong is found in the lattice."""

import numpy as np
import pytest

from dimts.core.domain.transcript import Transcript, Word
from dimts.core.search.analysis import PASSAGE_MS
from dimts.core.search.confidence import Evidence, log_odds
from dimts.core.speech.lattices import spelled_lattice
from dimts.query.search import hearing
from dimts.query.search.values import Kind, SearchRequest
from support.collection import WORD_MS, id_of, misheard, timed

SAID, WRITTEN = "ዛሬ ፕሬዚዳንቱ መግለጫ ሰጥተዋል", "ዛሬ ፕራዚዳንዱ መቅለጫ ሰጥተዋል"


@pytest.fixture(params=["scanned", "retrieved"])
def heard(collection, request, monkeypatch):
    if request.param == "retrieved":
        monkeypatch.setattr(hearing, "CANDIDATES", 2)
    others = {f"other{n}": misheard(text, text) for n, text in enumerate(["ነገ ዝናብ ይዘንባል", "ገበያው ደራ", "ኳስ ጨዋታ"])}
    return collection.add(wrong=misheard(SAID, WRITTEN), **others)


def test_a_misheard_phrase_is_found_at_its_moment(heard):
    (result,) = heard.search("ፕሬዚዳንቱ መግለጫ").results
    (match,) = result.matches
    assert (match.kind, match.text, match.start_ms) == (Kind.SOUND_ALIKE, "ፕራዚዳንዱ መቅለጫ", WORD_MS)
    assert 0.5 < match.confidence <= 1


def test_sounds_obey_the_rest_of_the_query(heard):
    assert (
        heard.titles("ሰጥተዋል ፕሬዚዳንቱ") == heard.titles("ፕሬዚዳንቱ OR ውሻ") == heard.titles("prezidantu meglecha") == ["wrong"]
    )
    assert not heard.titles("ፕሬዚዳንቱ መግለጫ", exact=True)
    assert not heard.titles("ፕሬዚዳንቱ መግለጫ -ዛሬ")
    assert not heard.titles("ፕሬዚዳንቱ መግለጫ", source_ids=("elsewhere",))
    assert not heard.titles("ፕሬዚዳንቱ ዝናብ")
    assert not heard.titles("ዩኒቨርሲቲዎች", more_matches=True)


def test_a_spoken_query_finds_a_name_that_was_misheard_both_times(heard):
    reply = heard.searcher.search_spoken(misheard("ፕሬዚዳንቱ", "ብሬሲታንቱ"), SearchRequest())
    assert (reply.reading, reply.partial, reply.results[0].recording.title) == ("ብሬሲታንቱ", False, "wrong")
    assert not heard.searcher.search_spoken(misheard("", ""), SearchRequest()).results


def test_the_written_word_ranks_first_and_captions_have_no_sound_alikes(collection):
    collection.add(wrong=misheard(SAID, WRITTEN), right=misheard(SAID, SAID), captioned=WRITTEN)
    assert collection.titles("ፕሬዚዳንቱ መግለጫ") == ["right", "wrong"]


@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_a_phrase_across_two_passages_is_found_once(collection, shift):
    lead = "ቀጥሎ " * (PASSAGE_MS // WORD_MS - 2 + shift)
    collection.add(wrong=misheard(lead + SAID, lead + WRITTEN), right=misheard(lead + SAID, lead + SAID))
    results = collection.search('"ፕሬዚዳንቱ መግለጫ"').results
    assert [[match.start_ms for match in result.matches] for result in results] == [
        [PASSAGE_MS + (shift - 1) * WORD_MS]
    ] * 2


def test_no_sound_is_matched_across_a_long_silence(collection):
    def apart(text):
        return tuple(Word(word, 9000 * n, 9000 * n + 500, 0.3) for n, word in enumerate(text.split()))

    collection.add(one=Transcript(apart("ፕራዚ ዳንቱ"), spelled_lattice(apart("ፕሬዚ ዳንቱ"))))
    assert not collection.titles("ፕሬዚዳንቱ")


def test_more_matches_brings_what_was_held_back(collection, monkeypatch):
    monkeypatch.setattr(hearing, "PLENTY", 1)
    collection.add(wrong=misheard(SAID, WRITTEN), right=misheard(SAID, SAID))
    reply, more = (collection.search("ፕሬዚዳንቱ", more_matches=flag) for flag in (False, True))
    assert (reply.total_size, reply.more_available, more.total_size, more.more_available) == (1, True, 2, False)
    assert collection.titles("ፕሬዚዳንቱ", recording_id=id_of("wrong")) == ["wrong"]


def test_another_form_counts_only_where_the_sound_bears_it_out(collection):
    unheard = Transcript(timed("የትምህርት ዜና"), spelled_lattice(timed("የጠቅላላው ዜና")))
    collection.add(clear=misheard("የትምህርት ዜና", "የትምህርት ዜና"), unheard=unheard)
    assert (collection.titles("ትምህርት"), collection.search("ትምህርት").more_available) == (["clear"], True)
    assert collection.titles("ትምህርት", more_matches=True) == ["clear", "unheard"]


def test_the_same_evidence_counts_for_less_in_a_larger_collection():
    evidence = Evidence(*[1.0] * len(Evidence._fields))
    assert log_odds(evidence, 10, 0) - log_odds(evidence, 10_000, 0) == pytest.approx(np.log(1000))


def test_a_transcript_without_words_or_rows_is_indexed(collection):
    collection.add(empty=misheard("", ""), bare=Transcript(timed("ሰላም ዓለም"), spelled_lattice([])))
    assert collection.titles("ሰላም ዓለም") == ["bare"]


def test_among_several_recognised_words_a_shared_root_is_not_enough(collection):
    said = "ሌሎችም ነገሮች እንዳሉ ከስብሰባው በኋላ ታውቋል"
    collection.add(heard=misheard(said, said))
    assert collection.titles("ሌሎች ስብሰባ") == collection.titles("ሌሎች ታወቀ", more_matches=True) == ["heard"]
    assert collection.titles("ሌሎች ታወቀ") == []


def test_side_by_side_any_form_of_a_recognised_word_counts(collection):
    sayings = {"same": "ዛሬ ገንዘቡን ወሰዱ", "other": "ትናንት ገንዘቡን አልወሰደችም", "apart": "ገንዘቡን ዛሬ ጠዋት አልወሰደችም"}
    collection.add(**{name: misheard(said, said) for name, said in sayings.items()})
    reply = collection.search("ገንዘቡን ወሰዱ")
    assert [(result.recording.title, result.matches[0].kind, result.matches[0].text) for result in reply.results] == [
        ("same", Kind.EXACT, "ገንዘቡን ወሰዱ"),
        ("other", Kind.INFLECTED, "ገንዘቡን አልወሰደችም"),
    ]
    assert reply.total_size == 2
    assert collection.titles("ገንዘቡን ወሰዱ", exact=True) == ["same"]
    assert collection.titles("ገንዘቡን ወሰዱ -ትናንት") == ["same"]


def test_recognised_verb_forms_find_each_other_with_the_opposite_polarity_last(collection):
    positive, negative = {"ወሰደ", "ወሰዱ", "ተወሰዱ", "ተወሰደች"}, {"አልወሰደም", "አልወሰደችም"}
    for number, form in enumerate(sorted(positive | negative)):
        collection.submit(str(number), misheard(form, form))
    collection.settle()
    for form in positive | negative:
        reply = collection.search(form)
        found = [result.matches[0].text for result in reply.results]
        alike = positive if form in positive else negative
        assert (reply.partial, found[0], set(found[: len(alike)]), set(found)) == (
            False,
            form,
            alike,
            positive | negative,
        )


def test_a_long_query_is_no_sound_alike_where_two_of_its_words_are_others(collection):
    said = "ጠቅላይ ሚኒስትሩ ትናንት ከሰዓት በኋላ {} ተጓዙ"
    collection.add(one=misheard(said.format("ጎንደርን ለመጎብኘት"), said.format("ጎንደርን ለመጎብኝት")))
    assert collection.titles(said.format("ጎንደርን ለመጎብኘት")) == ["one"]
    assert collection.titles(said.format("ሀዋሳን ለማስመረቅ")) == []
