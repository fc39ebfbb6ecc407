"""Where someone speaks, by the Silero model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dimts.core.audio.samples import SAMPLES_PER_MS, Samples
from dimts.core.domain.spans import Sound, Span
from dimts.core.speech import bundled
from dimts.core.speech.sessions import open_session

STEP_MS = 32
STEP = STEP_MS * SAMPLES_PER_MS
CHUNK = 256 * STEP  # about 8 s. Each chunk is heard afresh and at its own level, so any can be heard alone
LEAD_IN = 24 * STEP  # of the sound before a chunk, for the model to settle on

_CONTEXT = 64  # samples of the step before, which the model wants with each step
_LOUD_LEVEL = 0.1
_MAX_GAIN = 3000.0

Probabilities = NDArray[np.float32]  # of speech, one a step


@dataclass(frozen=True, slots=True)
class SpanOptions:
    start: float = 0.5  # a span must reach this probability somewhere
    stop: float = 0.2  # and stretches both ways until it falls below this one
    min_speech_ms: int = 128
    pad_ms: int = 320  # on each side; spans that then touch are joined


def with_probabilities(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, Probabilities]]:
    """The same sound in chunks of CHUNK samples (the last may be shorter), each with its probabilities."""
    before = np.zeros(0, np.float32)
    for chunk in _chunks(blocks):
        yield chunk, speech_probabilities(chunk, before)
        before = chunk


def speech_probabilities(chunk: Samples, before: Samples) -> Probabilities:
    """For one chunk, given the sound that leads up to it, which is empty or at least LEAD_IN long."""
    lead_in = before[-LEAD_IN:]
    sound = np.concatenate([np.zeros(_CONTEXT, np.float32), lead_in, chunk, np.zeros(-len(chunk) % STEP, np.float32)])
    steps = sliding_window_view(sound, _CONTEXT + STEP)[::STEP]
    # The model misses quiet speech, so bring the loud steps to the level of ordinary speech.
    loud = float(np.sqrt(np.quantile(np.einsum("ij,ij->i", steps, steps), 0.95) / steps.shape[1]))
    levelled = np.clip(steps * np.float32(_LOUD_LEVEL / max(loud, _LOUD_LEVEL / _MAX_GAIN)), -1, 1)
    (probabilities,) = _session().run(None, {"input": levelled})
    return np.asarray(probabilities[len(lead_in) // STEP :], np.float32)


def speech_spans(probabilities: Probabilities, duration_ms: int, options: SpanOptions | None = None) -> list[Span]:
    options = options or SpanOptions()
    spans: list[Span] = []
    for first, last in runs(probabilities >= options.stop):
        if (last - first) * STEP_MS >= options.min_speech_ms and probabilities[first:last].max() >= options.start:
            start_ms = max(0, first * STEP_MS - options.pad_ms)
            if spans and start_ms <= spans[-1].end_ms:
                start_ms = spans.pop().start_ms
            spans.append(Span(Sound.SPEECH, start_ms, min(duration_ms, last * STEP_MS + options.pad_ms)))
    return spans


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and end of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _chunks(blocks: Iterable[Samples]) -> Iterator[Samples]:
    waiting = np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= CHUNK:
            yield waiting[:CHUNK]
            waiting = waiting[CHUNK:]
    if len(waiting):
        yield waiting


@cache
def _session() -> onnxruntime.InferenceSession:
    return open_session(bundled.FOLDER / "silero-vad.onnx")
