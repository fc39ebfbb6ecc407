"""Cutting sound into clips, and joining what was heard in them."""

from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dimts.core.domain.spans import Sound, Span
from dimts.core.speech.passages import passages
from dimts.core.speech.segments import cut_segments, segments_within
from dimts.core.speech.voice_activity import STEP, STEP_MS

# Steps of silence, then of speech
TALK = st.lists(st.tuples(st.integers(0, 500), st.integers(1, 900)), max_size=6)


def flags_of(talk):
    return np.array([flag for quiet, spoken in talk for flag in [False] * quiet + [True] * spoken], bool)


def cut(flags, block_steps, sound=None):
    sound = np.arange(len(flags) * STEP, dtype=np.float32) if sound is None else sound
    blocks = range(0, len(flags), block_steps)
    return list(cut_segments(((sound[n * STEP :][: block_steps * STEP], flags[n:][:block_steps]) for n in blocks), 8))


@settings(max_examples=40)
@given(TALK, st.integers(50, 600))
def test_all_speech_lies_in_exactly_one_short_segment(talk, block_steps):
    flags = flags_of(talk)
    found = cut(flags, block_steps)
    covered = np.zeros(len(flags), bool)
    for segment in found:
        covered[segment.start_ms // STEP_MS : segment.end_ms // STEP_MS] = True
        assert segment.samples[0] == (segment.start_ms - segment.lead_ms) * 16
        assert len(segment.samples) <= 14 * 16_000
        assert segment.start_ms % 40 == segment.lead_ms % 40 == 0
    assert covered[flags].all()
    assert all(one.end_ms <= other.start_ms for one, other in pairwise(found))


def test_running_speech_is_cut_where_it_is_quietest_and_heard_past_the_cut():
    sound = np.random.default_rng(0).normal(size=500 * STEP).astype(np.float32)
    sound[246 * STEP : 254 * STEP] *= 0.1
    first, second = cut(np.ones(500, bool), 256, sound)
    assert first.end_ms == second.start_ms == 250 * STEP_MS
    assert (len(first.samples), second.lead_ms) == (260 * STEP, 10 * STEP_MS)


def test_a_cut_never_leaves_a_scrap_too_short_to_be_heard_well():
    sound = np.random.default_rng(0).normal(size=420 * STEP).astype(np.float32)
    sound[310 * STEP : 320 * STEP] = 0
    assert min(one.end_ms - one.start_ms for one in cut(np.ones(420, bool), 256, sound)) > 5000


def test_only_the_spans_of_a_recording_are_heard():
    spans = [Span(Sound.SPEECH, 1600, 3200), Span(Sound.SPEECH, 40_000, 41_600)]
    blocks = np.array_split(np.zeros(60 * 16_000, np.float32), 37)
    assert [(s.start_ms, s.end_ms) for s in segments_within(blocks, spans)] == [(1600, 3200), (40_000, 41_600)]


@given(st.lists(st.tuples(st.integers(0, 30), st.lists(st.integers(0, 2), min_size=1, max_size=9)), max_size=12))
def test_passages_keep_every_sound_once_and_in_its_place(clips):
    heard, wanted, frame = [], {}, 0
    for gap, units in clips:
        frame, path = frame + gap, np.repeat(units, 40)
        heard.append((40 * frame, np.log(np.eye(3, dtype=np.float32)[path] + 1e-9)))
        wanted |= {frame + n: unit for n, unit in enumerate(path) if unit}
        frame += len(path)
    joined = list(passages(heard, 40, blank=0))
    found = [(ms // 40 + n, unit) for ms, scores in joined for n, unit in enumerate(scores.argmax(axis=1)) if unit]
    assert found == list(wanted.items())
    assert all(len(scores) <= 1400 for _, scores in joined)
