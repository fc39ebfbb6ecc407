import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.phonemes import BLANK, COUNT, pronounce
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.transcript import ABSENT, COST_STEPS_PER_NAT, Origin, Transcript, Word
from dimts.core.speech.align import align
from dimts.core.speech.lattices import heard_lattice, spelled_lattice


def frames(*rows):
    log_probs = np.full((len(rows), COUNT), -30, np.float32)
    for number, row in enumerate(rows):
        log_probs[number, list(row)] = list(row.values())
    return log_probs


def test_a_lattice_keeps_doubt_and_drops_sure_blanks():
    lattice = heard_lattice(frames({BLANK: 0}, {5: -0.3, 6: -1.3}, {BLANK: -0.1, 7: -2.1}), start_ms=1000)
    assert lattice.times_ms.tolist() == [1040, 1080]
    assert lattice.phonemes[:, :2].tolist() == [[5, 6], [BLANK, 7]]
    assert lattice.costs[:, :3].tolist() == [[0, COST_STEPS_PER_NAT, ABSENT], [0, 2 * COST_STEPS_PER_NAT, ABSENT]]


def test_a_lattice_of_words_keeps_a_doubled_phoneme_apart():
    lattice = spelled_lattice([Word("ክልል", 0, 300), Word("radio", 300, 400)])
    k, first, second = pronounce("ክልል")
    assert lattice.phonemes[:, 0].tolist() == [k, first, BLANK, second]
    assert lattice.between(100, 200).phonemes[:, 0].tolist() == [first]


def test_a_transcript_is_stored_whole():
    words = (Word("ሰላም", 0, 400, 0.75), Word("ነው።", 400, 700))
    stored = Transcript(words, spelled_lattice(words), Origin.PUBLISHER, "captions")
    read = Transcript.from_bytes(stored.to_bytes())
    assert (read.words, read.origin, read.models) == (words, Origin.PUBLISHER, "captions")
    assert read.to_bytes() == stored.to_bytes()


def test_a_transcript_of_a_newer_format_is_refused():
    newer = msgspec.msgpack.decode(Transcript((), spelled_lattice([])).to_bytes()) | {"format": 99}
    with pytest.raises(UnreadableError, match="newer"):
        Transcript.from_bytes(msgspec.msgpack.encode(newer))


@given(st.lists(st.tuples(st.integers(1, COUNT - 1), st.integers(1, 3), st.integers(1, 3)), max_size=8))
def test_alignment_finds_the_first_frame_of_each_phoneme(said):
    path, firsts = [BLANK], []
    for phoneme, held, pause in said:
        firsts.append(len(path))
        path += [phoneme] * held + [BLANK] * pause
    assert align(frames(*({p: 0} for p in path)), bytes(p for p, _, _ in said)).tolist() == firsts


def test_alignment_says_when_the_frames_are_too_few():
    assert align(frames({1: 0}, {1: 0}), bytes([1, 1])) is None
