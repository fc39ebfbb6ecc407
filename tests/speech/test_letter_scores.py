import numpy as np
import pytest

from dimts.core.amharic.phonemes import BLANK, pronounce
from dimts.core.speech.letter_scores import LetterReader

UNITS = ["[PAD]", "|", "[AMH]", "ሰ", "ላ", "ም", "ቋ", "ን", "ራ"]


def read(*frames):
    shares = np.full((len(frames), len(UNITS)), 1e-7, np.float32)
    for number, frame in enumerate(frames):
        for unit, share in (frame if isinstance(frame, dict) else {frame: 1}).items():
            shares[number, UNITS.index(unit)] = share
    return LetterReader(UNITS, blank=0, frame_ms=20).read(np.log(shares), 1000)


def test_letters_become_timed_words_without_the_language_tag():
    words, lattice = read("[AMH]", "ሰ", "ሰ", "[PAD]", "ላ", "ም", "|", "ቋ", "ን", "ቋ")
    assert [(w.text, w.start_ms, w.end_ms) for w in words] == [("ሰላም", 1020, 1120), ("ቋንቋ", 1140, 1200)]
    assert bytes(p for p in lattice.phonemes[:, 0] if p != BLANK) == pronounce("ሰላምቋንቋ")


def test_doubt_between_letters_is_doubt_only_about_the_sound_in_which_they_differ():
    (word,), lattice = read({"ላ": 0.6, "ራ": 0.4})
    assert word.confidence == pytest.approx(0.6)
    assert lattice.phonemes[0, :2].tolist() == [*pronounce("ልር")]
    assert lattice.costs[:, 1].tolist() == [13, 255]


def test_nothing_heard_gives_nothing():
    words, lattice = read()
    assert (words, len(lattice.times_ms)) == ([], 0)
