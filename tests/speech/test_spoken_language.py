import hashlib

import numpy as np
import pytest

from dimts.core.amharic.phonemes import BLANK, COUNT, pronounce
from dimts.core.speech import acoustic, bundled
from dimts.core.speech.spoken_language import Evidence, amharic_clips, cuts, weigh
from support.talk import evidence

AMHARIC = "ገበሬዎቹ ዘንድሮ ጥሩ ምርት እንደሚያገኙ ተስፋ አድርገዋል ዝናቡም በወቅቱ መጥቷል"
TIGRINYA = "እቶም ሓረስቶት ሎሚ ዓመት ጽቡቕ ምህርቲ ከም ዝረኽቡ ተስፋ ገይሮም ኣለዉ ዝናብ እውን ኣብ ግዚኡ መጺኡ"


def heard(phonemes):
    frames = [frame for phoneme in phonemes for frame in (phoneme, BLANK)]
    return np.where(np.eye(COUNT, dtype=bool)[frames], 0, -12).astype(np.float32)


def test_the_cuts_were_derived_for_the_bundled_model():
    digest = hashlib.sha256((bundled.FOLDER / acoustic.TRAINED).read_bytes()).hexdigest()
    assert cuts().model == digest[:12], "run benchmarks/spoken_language.py --write"


def test_amharic_is_told_from_its_own_phonemes_in_another_order():
    assert weigh(heard(pronounce(AMHARIC))).clear
    assert not weigh(heard(sorted(pronounce(AMHARIC), key=lambda phoneme: phoneme % 3))).may_be_amharic


def test_tigrinya_loses_to_its_rival():
    found = weigh(heard(pronounce(TIGRINYA)))
    assert found.against_tigrinya < 0
    assert not found.may_be_amharic
    assert amharic_clips([evidence(0.4, against_tigrinya=-0.3)] * 3) == [False] * 3


@pytest.mark.parametrize("phonemes", [b"", b"\0\0", b"\1", b"\1\2\3"])
def test_next_to_nothing_is_no_evidence(phonemes):
    assert abs(weigh(heard(phonemes)).log_odds(expected=True)) < 0.5


def test_a_foreign_stretch_is_dropped_and_the_amharic_around_it_kept():
    clips = [evidence(0.3)] * 2 + [evidence(-0.2)] * 3 + [evidence(0.3)]
    assert amharic_clips(clips) == [True, True, False, False, False, True]


def test_a_doubtful_clip_follows_its_neighbours():
    doubtful = evidence(-0.08)
    assert amharic_clips([evidence(0.3), doubtful, evidence(0.3)])[1]
    assert not amharic_clips([evidence(-0.3), evidence(0.05), evidence(-0.3)])[1]


def test_one_clear_clip_is_enough_among_foreign_ones():
    assert amharic_clips([evidence(-0.3), evidence(0.35), evidence(-0.3)]) == [False, True, False]


def test_a_few_words_alone_are_kept_but_long_speech_with_no_amharic_sounds_is_not():
    assert amharic_clips([evidence(-0.2, seconds=1.5)]) == [True]
    assert amharic_clips([Evidence(10.0, 0, 0.0, 0.0)]) == [False]
    assert amharic_clips([]) == []
