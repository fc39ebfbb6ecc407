"""Estimates how much of a recording's speech is Amharic, from as few of its chunks as will settle it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from dimts.core.speech.spoken_language import Evidence, amharic_chances
from dimts.detector.tape import CHUNK_MS

_AT_ONCE = 2  # fixed, so that the answer does not depend on the number of threads
_FIRST_SAMPLES = 12  # or every other chunk of a short recording
_MOST_SAMPLES = 120
_TRACE = 0.03  # a share that is no sign of Amharic, so that a foreign recording costs only the first samples
_STRAY_PHONEMES, _STRAY_MS = 12, 4000  # less than two words, in all of a recording
_SHARE_ERROR = 0.045  # a standard error that puts over nine estimates in ten within 0.1


@dataclass(frozen=True, slots=True)
class Sample:
    """What was heard in one chunk."""

    chunk: int
    speech_ms: int = 0
    parts: tuple[Evidence, ...] = ()  # in time order; a language can change within a chunk
    is_speech: bool = True  # false if what seemed to be speech was a song or a noise


@dataclass(frozen=True, slots=True)
class Estimate:
    share: float  # of the speech that is Amharic; 0 if there is none
    error: float  # the share's standard error, from the chunks that were not heard
    clear_share: float  # of the speech that is Amharic beyond doubt
    speech_ms: int
    any_amharic: bool
    complete: bool  # every chunk was heard


def take_samples(
    chunks: int, listen: Callable[[Sequence[int]], Iterable[Sample]], min_share: float, *, expected: bool
) -> list[Sample]:
    """Listen until the share is known well, and is clearly above or below `min_share`."""
    order = spread(chunks)
    samples: list[Sample] = []
    while numbers := list(islice(order, _AT_ONCE)):
        heard = list(listen(numbers))
        samples += heard
        if any(sample.parts for sample in heard) and _is_settled(samples, chunks, min_share, expected):
            break
    return samples


def spread(count: int) -> Iterator[int]:
    """Each number below `count` once, such that the first few, however many, lie evenly over them all."""
    taken = set()
    bits = count.bit_length()
    for turn in range(1 << bits):
        place = int(f"{turn:0{bits}b}"[::-1], 2) / (1 << bits)
        # Starting a third of the way in keeps a programme's opening and closing from counting double.
        if count and (number := int((place + 1 / 3) % 1 * count)) not in taken:
            taken.add(number)
            yield number


def estimate(samples: Sequence[Sample], chunks: int, *, expected: bool) -> Estimate:
    """`expected` says that Amharic is likely here, which gives it the benefit of more doubt."""
    spoken = sorted((sample for sample in samples if sample.parts), key=lambda sample: sample.chunk)
    unheard = 1 - len(samples) / chunks
    if not spoken or (chunks > 1 and not unheard and _is_stray_sound(spoken)):
        return Estimate(0.0, 0.0, 0.0, 0, any_amharic=False, complete=not unheard)
    parts = [part for sample in spoken for part in sample.parts]
    places = [sample.chunk + n / len(sample.parts) for sample in spoken for n in range(len(sample.parts))]
    weights = np.array([sample.speech_ms / len(sample.parts) for sample in spoken for _ in sample.parts])
    chances = amharic_chances(parts, np.array(places) * CHUNK_MS / 1000, expected=expected)
    share = float(np.average(chances, weights=weights))
    return Estimate(
        share=share,
        error=_standard_error(share, len(spoken), 1 - unheard),
        clear_share=float(np.average(chances * [part.clear for part in parts], weights=weights)),
        speech_ms=round(weights.sum() * chunks / len(samples)),
        any_amharic=bool(chances.max() > 0.5),
        complete=not unheard,
    )


def _is_stray_sound(spoken: Sequence[Sample]) -> bool:
    """A bark or a sung syllable says nothing either way, and must not keep a whole file by the benefit of doubt."""
    phonemes = sum(part.phonemes for sample in spoken for part in sample.parts)
    return phonemes < _STRAY_PHONEMES and sum(sample.speech_ms for sample in spoken) < _STRAY_MS


def _is_settled(samples: Sequence[Sample], chunks: int, min_share: float, expected: bool) -> bool:
    spoken = sum(bool(sample.parts) for sample in samples)
    if spoken < min(_FIRST_SAMPLES, max(2, chunks / 2)):
        return False
    if spoken < _FIRST_SAMPLES:
        # Hearing the rest of a short recording costs less than a wrong refusal, so only clear Amharic ends early.
        return all(any(part.clear for part in sample.parts) for sample in samples if sample.parts)
    found = estimate(samples, chunks, expected=expected)
    if found.share < _TRACE:
        return True
    # A dozen samples that nearly agree show a smaller error than they have; one imagined of each kind mends that.
    share = (found.share * spoken + 1) / (spoken + 2)
    error = _standard_error(share, spoken, len(samples) / chunks)
    decided = not min_share or abs(found.share - min_share) > 2.5 * error
    return spoken >= _MOST_SAMPLES or (decided and error <= _SHARE_ERROR)


def _standard_error(share: float, samples: int, heard: float) -> float:
    return math.sqrt(max(0.0, share * (1 - share)) * (1 - heard) / samples)
