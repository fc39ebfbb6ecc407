"""One programme in two qualities is one recording, and two bulletins are two."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dimts.core.audio.decode import read_samples
from dimts.core.audio.fingerprint import Fingerprinter
from dimts.core.audio.samples import RATE
from dimts.core.domain.recording import Recording, State
from dimts.detector.duplicates import find_twin
from support.media import encoded


def babble(seed, seconds=16):
    """Syllables of noise, each with a colour of its own."""
    rng, length = np.random.default_rng(seed), RATE // 5
    colours = np.repeat(rng.random((5 * seconds, 64)) ** 4, 26, axis=1)[:, : length // 2 + 1]
    syllables = np.fft.irfft(np.fft.rfft(rng.normal(0, 0.3, (5 * seconds, length))) * colours) * np.hanning(length)
    return syllables.ravel().astype(np.float32)


def fingerprint(*blocks):
    printer = Fingerprinter()
    for block in blocks:
        printer.feed(block)
    return printer.finish()


def twin_of(store, name, samples, **facts):
    recording = Recording(id=name, **facts)
    store.submit(recording)
    twin = find_twin(store, recording, fingerprint(samples))
    return twin and twin.id


@pytest.mark.parametrize("state", [State.FOUND, State.SEARCHABLE, State.REMOVED])
def test_a_quieter_trimmed_mp3_is_the_same_programme(store, tmp_path, state):
    (tmp_path / "copy").write_bytes(encoded(0.3 * babble(1)[7000:], "mp3", "libmp3lame", 8000))
    assert twin_of(store, "first", babble(1), state=state) is None
    assert twin_of(store, "first", babble(1), state=state) is None  # judged again after a crash
    assert twin_of(store, "copy", read_samples(tmp_path / "copy")) == "first"


def test_a_bulletin_with_one_story_changed_or_added_is_another(store):
    changed = np.concatenate([babble(1, 40)[: 32 * RATE], babble(2, 8)])
    assert twin_of(store, "morning", babble(1, 40)) is None
    assert twin_of(store, "noon", changed) is None
    assert twin_of(store, "evening", np.concatenate([babble(1, 40), babble(3, 4)])) is None


@pytest.mark.parametrize("start", [0, 2.2, 6.2, 12.4])
def test_one_short_sentence_makes_another_recording_wherever_it_falls(store, start):
    changed, sentence = babble(1), babble(2, 4)[: int(3.6 * RATE)]
    changed[round(start * RATE) :][: len(sentence)] = sentence
    assert twin_of(store, "first", babble(1)) is None
    assert twin_of(store, "second", changed) is None


@pytest.mark.parametrize("facts", [{"overruled": True}, {"has_captions": True}, {"searchable_at": 1.0}])
def test_what_is_wanted_for_its_own_sake_is_no_twin(store, facts):
    twin_of(store, "first", babble(1))
    assert twin_of(store, "second", babble(1), **facts) is None


@pytest.mark.parametrize("samples", [np.zeros(9 * RATE, np.float32), np.zeros(0, np.float32), babble(1, 1)])
def test_silence_and_scraps_prove_nothing(store, samples):
    twin_of(store, "first", samples)
    assert twin_of(store, "second", samples) is None


@settings(max_examples=20)
@given(st.lists(st.integers(0, 3 * RATE), max_size=5))
def test_the_print_does_not_depend_on_the_blocks(cuts):
    samples = babble(1, 3)
    assert fingerprint(*np.split(samples, sorted(cuts))) == fingerprint(samples)
