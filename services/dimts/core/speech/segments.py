"""Cuts a stream of sound into clips short enough for a model, at pauses wherever there are any."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from dimts.core.audio.samples import Samples
from dimts.core.domain.spans import Span
from dimts.core.speech.voice_activity import STEP, STEP_MS, with_probabilities

_SPEECH = 0.25  # low, since a model hears nothing in music but cannot hear what it is not given

# In steps of 32 ms
_GRID = 5  # cuts fall every 160 ms, where every model's frames begin too
_MARGIN = 8  # kept around speech
_PAUSE = 16  # a silence this long, margins aside, always ends a clip
_SHORTEST, _LONGEST = 160, 320  # where a clip with no such pause may end
_LONGEST_UNCUT = 400  # a cut costs some accuracy, so a clip runs on if such a pause is this near
_CONTEXT = 10  # heard on both sides of a cut in running speech, so that its sounds are heard whole
_LOOK_AHEAD = _LONGEST + _SHORTEST + _PAUSE + 3 * _MARGIN

Flags = NDArray[np.bool_]  # one a step: is this speech?


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    """Segments never overlap, though their samples may."""

    start_ms: int
    end_ms: int
    samples: Samples
    lead_ms: int  # how long before `start_ms` the samples begin


def find_segments(blocks: Iterable[Samples]) -> Iterator[Segment]:
    marked = ((chunk, probabilities >= _SPEECH) for chunk, probabilities in with_probabilities(blocks))
    return cut_segments(marked, _MARGIN)


def segments_within(blocks: Iterable[Samples], speech: Sequence[Span]) -> Iterator[Segment]:
    """For a recording whose speech has been found already. The spans hold their own margins."""
    edges = np.array([ms for span in speech for ms in (span.start_ms, span.end_ms)])

    def marked() -> Iterator[tuple[Samples, Flags]]:
        seen = 0
        for block in blocks:
            steps = np.arange(seen // STEP, (seen := seen + len(block)) // STEP)
            yield block, np.searchsorted(edges, steps * STEP_MS, side="right") % 2 == 1

    return cut_segments(marked(), 0)


def cut_segments(marked: Iterable[tuple[Samples, Flags]], margin: int) -> Iterator[Segment]:
    sound, speech = np.zeros(0, np.float32), np.zeros(0, np.bool_)
    origin = done = 0  # in steps: where the buffers begin, and where the last segment ended
    for block in chain(marked, [None]):
        if block:
            sound, speech = np.concatenate([sound, block[0]]), np.concatenate([speech, block[1]])
        while len(spoken := np.flatnonzero(speech & (np.arange(len(speech)) >= done - origin))):
            start = max(done - origin, _on_grid(int(spoken[0]) - margin), 0)
            if block and start + _LOOK_AHEAD > len(speech):
                break
            end = _end(sound, spoken, start, margin)
            first = max(0, start - _CONTEXT) if start == done - origin else start
            last = end + _CONTEXT if speech[end : end + _MARGIN].any() else end
            done = origin + end
            heard = sound[first * STEP : last * STEP].copy()
            yield Segment((origin + start) * STEP_MS, done * STEP_MS, heard, (start - first) * STEP_MS)
        spent = _on_grid(max(0, len(speech) - _LOOK_AHEAD - _CONTEXT))
        sound, speech, origin = sound[spent * STEP :], speech[spent:], origin + spent


def _end(sound: Samples, spoken: NDArray[np.intp], start: int, margin: int) -> int:
    """After the first long pause or, if that is too far off, at the quietest moment that leaves no scrap."""
    last_spoken = int(spoken[np.append(np.diff(spoken) > _PAUSE + 2 * margin, True)][0])
    end = _on_grid(last_spoken + margin + _GRID)
    if end - start <= _LONGEST_UNCUT:
        return end
    cuts = range(start + _SHORTEST, min(start + _LONGEST, end - _SHORTEST) + 1, _GRID)
    return min(cuts, key=lambda cut: float(sound[(cut - 3) * STEP : (cut + 3) * STEP].var()))


def _on_grid(step: int) -> int:
    return step // _GRID * _GRID
