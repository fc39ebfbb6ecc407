import numpy as np
import pytest

from dimts.core.amharic.phonemes import pronounce, pronounce_words
from dimts.core.domain.errors import UnreadableError
from dimts.core.speech import language_model
from dimts.core.speech.language_model import LanguageModel, bundled_language_model
from dimts.core.speech.spelling import usual_spelling
from support.language import sentences, small_model

SAID = "ሚኒስትሩ ዛሬ ሰፊ መንገድ አስመርቋል"


def test_a_score_needs_no_word_boundaries():
    with_boundaries = small_model().word_scores(pronounce_words(SAID)).sum()
    assert small_model().score(pronounce(SAID)) == pytest.approx(with_boundaries, abs=4)
    assert small_model().score(b"") == 0


def test_the_bundled_model_prefers_amharic_to_the_same_phonemes_backwards():
    said = pronounce(SAID)
    assert bundled_language_model().score(said) / len(said) > -2
    assert -8 < bundled_language_model().score(said[::-1]) / len(said) < -3


def test_a_mixture_is_the_same_after_saving(tmp_path):
    other = LanguageModel.from_sentences(sentences(50, who=["ቶሎሳ"]))
    mixed = small_model().mixed(other, 0.25, "both")
    mixed.save(tmp_path / "model")
    loaded = LanguageModel.load(tmp_path / "model")
    sounds = pronounce_words("ቶሎሳ ዛሬ " + SAID)
    expected = np.log(0.75 * np.exp(small_model().word_scores(sounds)) + 0.25 * np.exp(other.word_scores(sounds)))
    assert loaded.word_scores(sounds) == pytest.approx(expected, abs=1e-4)
    assert loaded.name == mixed.name != small_model().mixed(other, 0.5, "both").name
    assert all(map(np.array_equal, loaded.lexicon.table, mixed.lexicon.table))


def test_merged_lexicons_add_their_counts_and_keep_the_commoner_spelling():
    one = LanguageModel.from_sentences(["ዓለም ሰፊ", "ዓለም ሰፊ", "አለም ጠባብ", "ሠላም"]).lexicon
    merged = one.merged(LanguageModel.from_sentences(["አለም ሰፊ", "ሰላም", "ሰላም ሕዝብ"]).lexicon)
    world, wide, peace, people = pronounce_words("አለም ሰፊ ሰላም ህዝብ")
    assert (merged.count(world), merged.pair_count(world, wide), merged.pair_count(wide, world)) == (4, 3, 0)
    assert [merged.spelling(word) for word in (world, peace, people, pronounce("ሌላ"))] == ["ዓለም", "ሰላም", "ሕዝብ", None]


@pytest.mark.parametrize("word", ["መንግሥት", "የመንግሥትንም", "መንግሥቶቻችን", "ለኃላፊዎቹ", "ቶሎሳ"])
def test_an_unknown_word_is_spelled_like_the_known_one_within_it(word):
    assert usual_spelling(small_model().lexicon, pronounce(word)) == word


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"<html>",
        lambda data: data[:-300],
        lambda data: data[:900] + bytes(50) + data[950:],
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    small_model().save(path := tmp_path / "model")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UnreadableError, match="model is damaged"):
        LanguageModel.load(path)


def test_another_format_is_refused(tmp_path, monkeypatch):
    small_model().save(tmp_path / "model")
    monkeypatch.setattr(language_model, "FORMAT", 2)
    with pytest.raises(UnreadableError, match="another version"):
        LanguageModel.load(tmp_path / "model")
