"""A recording decoded once into a scratch file, so that any part can be read exactly and none is held in memory."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from dimts.core.audio.samples import SAMPLES_PER_MS, Samples
from dimts.core.speech.voice_activity import CHUNK, LEAD_IN, Probabilities, speech_probabilities

CHUNK_MS = CHUNK // SAMPLES_PER_MS
_STORED = np.dtype(np.float16)  # as small as 16-bit integers, and as exact for a quiet recording as for a loud one


class Tape:
    """Safe from several threads at once. Speech is looked for only in the chunks that someone asks about."""

    def __init__(self, file: IO[bytes], blocks: Iterable[Samples]) -> None:
        self._file = file
        self._turn = threading.Lock()
        self._probabilities: dict[int, Probabilities] = {}
        length = sum(file.write(block.astype(_STORED).tobytes()) for block in blocks) // _STORED.itemsize
        self.duration_ms = length // SAMPLES_PER_MS
        self.chunks = -(-length // CHUNK)

    def read(self, start: int, end: int) -> Samples:
        with self._turn:
            self._file.seek(start * _STORED.itemsize)
            stored = self._file.read((end - start) * _STORED.itemsize)
        return np.frombuffer(stored, _STORED).astype(np.float32)

    def chunk(self, number: int) -> Samples:
        return self.read(number * CHUNK, (number + 1) * CHUNK)

    def probabilities(self, number: int) -> Probabilities:
        if number not in self._probabilities:
            before = self.read(max(0, number * CHUNK - LEAD_IN), number * CHUNK)
            self._probabilities[number] = speech_probabilities(self.chunk(number), before)
        return self._probabilities[number]


@contextmanager
def taped(blocks: Iterable[Samples], scratch: Path | None) -> Iterator[Tape]:
    """Takes 115 MB of disk an hour. The system removes the file even if the process is killed."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        yield Tape(file, blocks)
