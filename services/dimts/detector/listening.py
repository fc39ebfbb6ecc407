"""Runs the acoustic model on the speech of one chunk."""

import numpy as np

from dimts.core.audio.samples import SAMPLES_PER_MS
from dimts.core.speech.acoustic import FRAME_MS, bundled_model
from dimts.core.speech.spoken_language import weigh
from dimts.core.speech.voice_activity import STEP_MS, SpanOptions, speech_spans
from dimts.detector.sampling import Sample
from dimts.detector.tape import Tape
from dimts.detector.tones import MUSICAL, tonality

_SPANS = SpanOptions(min_speech_ms=192)
_PART_MS = 3000  # of speech, at least, where there is that much
_FEWEST_PHONEMES = 3
_SURE = 0.9  # a probability of speech that talk reaches most of the time, and singing seldom
_SURE_SHARE = 0.8


def listen(tape: Tape, chunk: int) -> Sample:
    """Pauses, singing, and sounds that only seemed to be speech count for nothing."""
    probabilities = tape.probabilities(chunk)
    spans = speech_spans(probabilities, len(probabilities) * STEP_MS, _SPANS)
    if not spans:
        return Sample(chunk)
    sound = tape.chunk(chunk)
    speech = np.concatenate([sound[span.start_ms * SAMPLES_PER_MS : span.end_ms * SAMPLES_PER_MS] for span in spans])
    log_probs = bundled_model().hear(speech)
    parts = tuple(map(weigh, np.array_split(log_probs, max(1, len(log_probs) * FRAME_MS // _PART_MS))))
    if sum(part.phonemes for part in parts) < _FEWEST_PHONEMES and _sure_share(tape, chunk) < _SURE_SHARE:
        return Sample(chunk)
    if not any(part.clear for part in parts) and may_be_song(tape, chunk):
        return Sample(chunk)
    return Sample(chunk, len(speech) // SAMPLES_PER_MS, parts)


def may_be_song(tape: Tape, chunk: int) -> bool:
    return _sure_share(tape, chunk) < _SURE_SHARE and tonality(tape.chunk(chunk)) > MUSICAL + 0.05


def _sure_share(tape: Tape, chunk: int) -> float:
    probabilities = tape.probabilities(chunk)
    return np.count_nonzero(probabilities >= _SURE) / max(1, np.count_nonzero(probabilities >= _SPANS.stop))
