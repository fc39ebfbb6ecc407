"""Lists a recording's speech, music and noise."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from dimts.core.audio.samples import SAMPLES_PER_MS, Samples
from dimts.core.domain.spans import Sound, Span
from dimts.detector.tape import Tape
from dimts.detector.tones import MUSICAL, tonality

_SHORTEST_MS = 1000  # a shorter gap in speech is a pause, whatever fills it
_PIECE_MS = 4000
_SILENCE = 3e-4  # of full scale: -70 dB
_SILENCE_BESIDE_SPEECH = 0.06  # of the level of the speech around it: the tone of the room
_SPEECH_LOOKED_AT_MS = 3000


def all_spans(tape: Tape, speech: Sequence[Span]) -> list[Span]:
    """The speech, with the music and noise between it, in time order."""
    spans: list[Span] = []
    for before, after in pairwise([None, *speech, None]):
        start_ms, end_ms = before.end_ms if before else 0, after.start_ms if after else tape.duration_ms
        if end_ms - start_ms >= _SHORTEST_MS:
            floor = max(_SILENCE, _SILENCE_BESIDE_SPEECH * max(_speech_level(tape, span) for span in (before, after)))
            for piece in _pieces(tape, start_ms, end_ms, floor):
                joins = spans and (spans[-1].kind, spans[-1].end_ms) == (piece.kind, piece.start_ms)
                spans.append(Span(piece.kind, spans.pop().start_ms, piece.end_ms) if joins else piece)
        if after:
            spans.append(after)
    return spans


def _pieces(tape: Tape, start_ms: int, end_ms: int, floor: float) -> Iterator[Span]:
    count = max(1, (end_ms - start_ms) // _PIECE_MS)
    for first, last in pairwise(start_ms + (end_ms - start_ms) * number // count for number in range(count + 1)):
        sound = _read(tape, first, last)
        seconds = np.array_split(sound, (last - first) // _SHORTEST_MS)
        if loud := [number for number, second in enumerate(seconds) if second.std() > floor]:
            kind = Sound.MUSIC if tonality(sound) > MUSICAL else Sound.NOISE
            yield Span(kind, *(first + (last - first) * edge // len(seconds) for edge in (loud[0], loud[-1] + 1)))


def _speech_level(tape: Tape, span: Span | None) -> float:
    return (
        float(_read(tape, span.start_ms, min(span.end_ms, span.start_ms + _SPEECH_LOOKED_AT_MS)).std()) if span else 0
    )


def _read(tape: Tape, start_ms: int, end_ms: int) -> Samples:
    return tape.read(start_ms * SAMPLES_PER_MS, end_ms * SAMPLES_PER_MS)
