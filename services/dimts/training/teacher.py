"""Makes training clips of untranscribed recordings, from the stretches where a teacher model is sure of its words."""

import wave
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from dimts.core.audio.decode import open_audio
from dimts.core.audio.samples import RATE, SAMPLES_PER_MS, Samples
from dimts.core.domain.transcript import Word
from dimts.core.speech.manifest import Clip
from dimts.core.speech.recogniser import Recogniser

_SURE = 0.5  # every word of a stretch is at least this likely to be right
_SHORTEST_MS, _LONGEST_MS = 1500, 9000
_PAUSE_MS = 600  # a longer gap may hide a word that the teacher missed or smoothed away
_MARGIN_MS = 240

Stretch = tuple[int, int, str]


def taught_clips(teacher: Recogniser, recordings: Iterable[Path], folder: Path, most_hours: float) -> list[Clip]:
    folder.mkdir(parents=True, exist_ok=True)
    clips: list[Clip] = []
    samples_left = most_hours * 3600 * RATE
    for recording in recordings:
        for samples, text in _cut(recording, list(sure_stretches(teacher.transcribe_file(recording).words))):
            clips.append(Clip(folder / f"{len(clips)}.wav", "taught", text))
            _write(clips[-1].path, samples)
            if (samples_left := samples_left - len(samples)) <= 0:
                return clips
    return clips


def sure_stretches(words: Sequence[Word]) -> Iterator[Stretch]:
    first = 0
    for number, word in enumerate(words):
        if word.confidence < _SURE:
            first = number + 1
            continue
        after = words[number + 1] if number + 1 < len(words) else None
        goes_on = after and after.confidence >= _SURE and after.start_ms - word.end_ms <= _PAUSE_MS
        if goes_on and word.end_ms - words[first].start_ms < _LONGEST_MS:
            continue
        if word.end_ms - words[first].start_ms >= _SHORTEST_MS:
            earliest = (words[first - 1].end_ms + words[first].start_ms) // 2 if first else 0
            latest = (word.end_ms + after.start_ms) // 2 if after else word.end_ms + _MARGIN_MS
            start_ms, end_ms = max(earliest, words[first].start_ms - _MARGIN_MS), min(latest, word.end_ms + _MARGIN_MS)
            yield start_ms, end_ms, " ".join(said.text for said in words[first : number + 1])
        first = number + 1


def _cut(recording: Path, stretches: list[Stretch]) -> Iterator[tuple[Samples, str]]:
    held, passed = np.zeros(0, np.float32), 0
    with open_audio(recording) as audio:
        blocks = audio.blocks()
        for start_ms, end_ms, text in stretches:
            start, end = start_ms * SAMPLES_PER_MS, end_ms * SAMPLES_PER_MS
            while passed + len(held) < end and (block := next(blocks, None)) is not None:
                spent = min(len(held), start - passed)
                held, passed = np.concatenate([held[spent:], block]), passed + spent
            yield held[start - passed : end - passed], text


def _write(path: Path, samples: Samples) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples / (np.abs(samples).max() + 1e-6) * 30_000).astype("<i2").tobytes())
