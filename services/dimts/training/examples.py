"""Turns clips into training examples, and keeps on disk what the frozen half of the model makes of them.

An example is a pair: a lightly and a harshly degraded view of one reading, frame for frame alike in time.
"""

import uuid
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.audio.decode import read_samples
from dimts.core.audio.features import HOP, Frames, log_mel
from dimts.core.audio.samples import RATE, Samples
from dimts.core.speech.manifest import Clip
from dimts.core.speech.sessions import open_session
from dimts.training.augment import degraded, trimmed, varied_frames
from dimts.training.backgrounds import Backgrounds, at_speed

LONGEST_SECONDS = 25
_HARSHNESS = (0.25, 1.0)
_FRAMES_A_PHONEME = 1.3  # the fastest speech that 40 ms frames can still spell


@dataclass(slots=True)
class Example:
    file: Path  # float16: views, frames, features
    frames: int
    words: list[bytes]
    cuts: list[int] | None = None  # the frame before each word and after the last, once the model can tell

    def views(self) -> NDArray[np.float16]:
        return np.asarray(np.load(self.file))


class ExampleMaker:
    """Makes each example once: a later run with the same work folder finds it there."""

    def __init__(self, frozen: Path, backgrounds: Backgrounds, folder: Path, threads: int) -> None:
        self._session = open_session(frozen)
        self._backgrounds = backgrounds
        self._folder = folder
        self._threads = threads
        folder.mkdir(parents=True, exist_ok=True)

    def pairs(self, clips: Sequence[Clip], copy: int) -> Iterator[Example]:
        with ThreadPoolExecutor(self._threads) as pool:
            made = pool.map(lambda clip: self._pair(clip, copy), clips)
            yield from (example for example in made if example)

    def unchanged(self, clips: Sequence[Clip]) -> Iterator[Example]:
        with ThreadPoolExecutor(self._threads) as pool:
            yield from pool.map(self._unchanged, clips)

    def without_speech(self, count: int) -> Iterator[Example]:
        with ThreadPoolExecutor(self._threads) as pool:
            yield from pool.map(self._without_speech, range(count))

    def _pair(self, clip: Clip, copy: int) -> Example | None:
        words, (file, rng) = pronounce_words(clip.transcript), self._place(clip, str(copy))
        if not file.exists():
            speech = at_speed(trimmed(read_samples(clip.path), rng), rng.uniform(0.88, 1.18))
            least = _FRAMES_A_PHONEME * sum(map(len, words))
            if not least <= len(speech) / (4 * HOP) * 1.2 <= 30 * LONGEST_SECONDS:
                return None
            frames = max(least, len(speech) / (4 * HOP) / rng.uniform(0.88, 1.35))
            self._store(file, self._views(speech, int(frames) + 1, rng))
        return _example(file, words)

    def _unchanged(self, clip: Clip) -> Example:
        file, _ = self._place(clip, "unchanged")
        if not file.exists():
            frames = log_mel(read_samples(clip.path))
            self._store(file, [frames[: len(frames) // 4 * 4]])
        return _example(file, pronounce_words(clip.transcript))

    def _without_speech(self, number: int) -> Example:
        file, rng = self._folder / f"no-speech-{number}.npy", np.random.default_rng(number)
        if not file.exists():
            source = self._backgrounds.some_music if number % 5 < 3 else self._backgrounds.some_noise
            sound = source(int(RATE * rng.uniform(1.5, 6)), rng)
            self._store(file, self._views(sound, len(sound) // (4 * HOP), rng))
        return _example(file, [])

    def _place(self, clip: Clip, variety: str) -> tuple[Path, Generator]:
        seed = [zlib.crc32(clip.path.read_bytes()), zlib.crc32(f"{variety} {clip.transcript}".encode())]
        return self._folder / f"{seed[0]:08x}{seed[1]:08x}.npy", np.random.default_rng(seed)

    def _views(self, sound: Samples, frames: int, rng: Generator) -> list[Frames]:
        return [varied_frames(degraded(sound, self._backgrounds, h, rng), 4 * frames, h, rng) for h in _HARSHNESS]

    def _store(self, file: Path, views: list[Frames]) -> None:
        features = np.concatenate([self._session.run(None, {"input": view[None]})[0] for view in views])
        unfinished = file.with_suffix(f".{uuid.uuid4().hex}.npy")  # two runs may share the folder
        np.save(unfinished, features.astype(np.float16))
        unfinished.replace(file)


def _example(file: Path, words: list[bytes]) -> Example:
    return Example(file, np.load(file, mmap_mode="r").shape[1], words)
