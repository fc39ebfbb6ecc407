"""Cuts corrected recordings into short clips with their words, for `dimts train` and `dimts eval`."""

import io
import wave
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from dimts.core.amharic.phonemes import pronounce
from dimts.core.amharic.spoken import spell_out
from dimts.core.audio.decode import open_audio
from dimts.core.audio.samples import RATE, SAMPLES_PER_MS, Samples
from dimts.core.domain import keys
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Word

_SHORTEST_MS, _LONGEST_MS = 4000, 12_000  # where a clip with no long pause may end
_LONG_PAUSE_MS = 1500
_MARGIN_MS = 250


class TrainingClip(Struct, frozen=True):
    name: str  # a file name
    recording_id: str
    transcript: str  # as it is read aloud: numbers and abbreviations are spelled out
    wav: bytes


class _Stretch(NamedTuple):
    start_ms: int
    end_ms: int
    text: str


def training_clips(store: Store) -> Iterator[TrainingClip]:
    for recording in store.every(Recording, {"state": State.SEARCHABLE}):
        if recording.corrected:
            yield from _clips(store, recording.id)


def _clips(store: Store, recording_id: str) -> Iterator[TrainingClip]:
    stretches = list(_stretches(store.transcript(recording_id).words))
    with store.blobs.local(keys.playback(recording_id)) as path, open_audio(path) as audio:
        blocks, held, held_from = audio.blocks(), np.zeros(0, np.float32), 0
        for start_ms, end_ms, text in stretches:
            start, end = start_ms * SAMPLES_PER_MS, end_ms * SAMPLES_PER_MS
            while held_from + len(held) < end and (block := next(blocks, None)) is not None:
                spent = min(len(held), start - held_from)
                held, held_from = np.concatenate([held[spent:], block]), held_from + spent
            if len(samples := held[start - held_from : end - held_from]):
                yield TrainingClip(f"{recording_id}-{start_ms:09}.wav", recording_id, text, _wav(samples))


def _stretches(words: Sequence[Word]) -> Iterator[_Stretch]:
    """Each ends at its widest pause. One with a word whose sound we cannot tell, such as a Latin one, is left out."""
    pauses = [after.start_ms - word.end_ms for word, after in pairwise(words)] + [_LONG_PAUSE_MS]
    first = 0
    while first < len(words):
        start_ms, last = words[first].start_ms, first
        while pauses[last] < _LONG_PAUSE_MS and words[last + 1].end_ms - start_ms <= _LONGEST_MS:
            last += 1
        ends = [end for end in range(first, last + 1) if words[end].end_ms - start_ms >= _SHORTEST_MS]
        last = max(ends, key=pauses.__getitem__, default=last)
        before_ms = min(_MARGIN_MS, max(0, pauses[first - 1] // 2 if first else start_ms))
        end_ms = words[last].end_ms + min(_MARGIN_MS, max(0, pauses[last] // 2))
        text = spell_out(" ".join(word.text for word in words[first : last + 1]))
        sayable = all(pronounce(letter) for letter in text if letter.isalnum())
        if sayable and 0 < words[last].end_ms - start_ms <= _LONGEST_MS:
            yield _Stretch(start_ms - before_ms, end_ms, text)
        first = last + 1


def _wav(samples: Samples) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, len(samples), "NONE", ""))
        writer.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return file.getvalue()
