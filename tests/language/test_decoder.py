from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.phonemes import BLANK, COUNT
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.language_model import bundled_language_model
from support.language import heard, sentences, small_model

SAID = "መንግሥት ዛሬ አዲስ ዕቅድ አስተዋውቋል"


def text(words):
    return " ".join(word.text for word in words)


def test_words_get_boundaries_spellings_and_times():
    words = Decoder(small_model()).words(heard(SAID), 5_000)
    assert text(words) == SAID
    assert [(word.start_ms, word.end_ms) for word in words[:2]] == [(5_000, 5_440), (5_480, 5_760)]


def test_the_language_model_mends_a_near_miss_but_not_clear_speech():
    decoder, rival = Decoder(small_model()), SAID.replace("ዛሬ", "ሳሬ")
    assert text(decoder.words(heard(SAID, rival, lead=2), 0)) == SAID
    assert text(decoder.words(heard(rival), 0)).replace(" ", "") == rival.replace(" ", "")


def test_a_word_that_no_text_holds_is_heard():
    said = "አቶ ዘንጨባሎ ዛሬ መግለጫ ሰጥተዋል"
    assert text(Decoder(bundled_language_model()).words(heard(said), 0)) == said


def test_a_pause_parts_words():
    decoder = Decoder(bundled_language_model())
    assert text(decoder.words(heard("እንደ ገና"), 0)) == "እንደገና"
    assert text(decoder.words(heard("እንደ|ገና"), 0)) == "እንደ ገና"


def test_a_passage_may_hold_many_sentences():
    said = sentences(12, seed=5)
    assert text(Decoder(small_model()).words(heard("|".join(said)), 0)) == " ".join(said)


def test_a_doubtful_word_has_less_confidence():
    decoder = Decoder(bundled_language_model())
    clear = decoder.words(heard("አቶ ተስፋዬ ተናግረዋል"), 0)
    torn = decoder.words(heard("አቶ ባልቻ ተናግረዋል", "አቶ ባንጫ ተናግረዋል", lead=1.5), 0)
    assert torn[1].confidence < 0.8 < min(word.confidence for word in clear)


@pytest.mark.parametrize("prefix", ["", "የ"])
def test_a_favoured_name_wins_a_close_call_in_its_own_spelling(prefix):
    said = f"ዛሬ {prefix}ሐሰኖሬ ጉዳይ ታይቷል"
    scores = heard(said, said.replace("ኖ", "ና").replace("ሬ ጉ", "ሪ ጉ"), lead=1)
    model = bundled_language_model()
    assert "ኖሬ" not in text(Decoder(model).words(scores, 0))
    assert text(Decoder(model, ["ሐሰኖሬ", "ቶሎሳ ገመቹ"]).words(scores, 0)) == said


def test_a_favoured_name_is_not_heard_where_it_was_not_said():
    said = "አቶ ተስፋዬ ተናግረዋል"
    assert text(Decoder(bundled_language_model(), ["ተስፋጌ"]).words(heard(said, "አቶ ተስፋጌ ተናግረዋል", -4), 0)) == said


@pytest.mark.parametrize("frames", [0, 1, 300])
def test_silence_has_no_words(frames):
    scores = np.full((frames, COUNT), -9, np.float32)
    scores[:, BLANK] = 0
    assert Decoder(small_model()).words(scores, 0) == []


@given(st.integers(0, 1000), st.integers(0, 60), st.sampled_from([0, 1, 4, 30]))
def test_any_scores_give_ordered_words_within_the_clip(seed, frames, sharpness):
    scores = np.random.default_rng(seed).normal(0, sharpness, (frames, COUNT)).astype(np.float32)
    words = Decoder(small_model()).words(scores, 80)
    times = [80, *(time for word in words for time in (word.start_ms, word.end_ms)), 80 + 40 * frames]
    assert all(one <= other for one, other in pairwise(times))
    assert all(word.text and 0 <= word.confidence <= 1 for word in words)


def test_threads_share_a_decoder():
    decoder, said = Decoder(small_model()), sentences(40, seed=3)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda sentence: text(decoder.words(heard(sentence), 0)), said)) == said
