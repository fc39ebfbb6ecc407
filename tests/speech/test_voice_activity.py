import numpy as np
import pytest

from dimts.core.domain.spans import Sound, Span
from dimts.core.speech import bundled
from dimts.core.speech.sessions import open_session
from dimts.core.speech.voice_activity import STEP, speech_spans, with_probabilities
from support.talk import hiss, silence, synthetic_amharic


def probabilities(blocks):
    return np.concatenate([chances for _, chances in with_probabilities(blocks)])


def test_how_the_sound_is_cut_into_blocks_changes_nothing():
    sound = np.concatenate([hiss(3), synthetic_amharic(), silence(1)[:100]])
    chunks = list(with_probabilities(np.split(sound, [1, 1, 700, 140_000])))
    assert np.array_equal(np.concatenate([chunk for chunk, _ in chunks]), sound)
    assert np.array_equal(np.concatenate([chances for _, chances in chunks]), probabilities([sound]))
    assert len(probabilities([sound])) == len(sound) // STEP + 1


@pytest.mark.parametrize("gain", [0.001, 1, 30], ids=["quiet", "plain", "clipped"])
def test_speech_is_found_at_any_level(gain):
    sound = np.clip(gain * np.concatenate([silence(4), synthetic_amharic(), silence(4)]), -1, 1)
    spans = speech_spans(probabilities([sound]), 16_000)
    assert 3500 <= spans[0].start_ms <= 4600
    assert 11_500 <= spans[-1].end_ms <= 12_900
    assert sum(span.end_ms - span.start_ms for span in spans) > 6500


def test_a_model_never_sizes_its_threads_from_the_host():
    options = open_session(bundled.FOLDER / "silero-vad.onnx").get_session_options()
    assert (options.intra_op_num_threads, options.inter_op_num_threads) == (1, 1)


def test_spans_are_padded_and_joined_and_need_a_sure_moment():
    chances = np.zeros(200, np.float32)
    chances[2:10], chances[5], chances[25:35] = 0.3, 0.9, 0.9
    chances[80:100], chances[130:132], chances[190:] = 0.4, 0.9, 0.9
    assert speech_spans(chances, 6390) == [Span(Sound.SPEECH, 0, 1440), Span(Sound.SPEECH, 5760, 6390)]
