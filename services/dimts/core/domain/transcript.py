"""What was said in a recording, and the doubt about it. Times count from the start of the recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from dimts.core.domain.errors import UnreadableError

FORMAT = 1
CHOICES = 4
COST_STEPS_PER_NAT = 32
ABSENT = 255  # the cost of a choice that is too unlikely to keep


class Word(msgspec.Struct, frozen=True, array_like=True, gc=False):
    text: str  # as shown; punctuation that follows the word is part of it
    start_ms: int
    end_ms: int
    confidence: float = 1.0


@dataclass(frozen=True, slots=True, eq=False)
class Lattice:
    """The few likely phonemes of each frame that is not surely blank.

    Rows are in time order and each row's choices best first. The blank can be a choice.
    One phoneme may hold over rows that are 40 ms apart; a longer gap between rows is sure blank.
    """

    times_ms: NDArray[np.int32]  # rows
    phonemes: NDArray[np.uint8]  # rows, CHOICES
    costs: NDArray[np.uint8]  # rows, CHOICES; how far below the row's best, in COST_STEPS_PER_NAT

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = np.zeros((0, CHOICES), np.uint8)
        return cls(
            np.concatenate([np.zeros(0, np.int32), *(part.times_ms for part in parts)]),
            np.concatenate([none, *(part.phonemes for part in parts)]),
            np.concatenate([none, *(part.costs for part in parts)]),
        )

    def between(self, start_ms: int, end_ms: int) -> Self:
        rows = slice(*np.searchsorted(self.times_ms, [start_ms, end_ms]))
        return type(self)(self.times_ms[rows], self.phonemes[rows], self.costs[rows])


class Origin(StrEnum):
    MACHINE = "machine"
    PUBLISHER = "publisher"
    CORRECTED = "corrected"  # by the operator; reprocessing leaves it


class _Stored(msgspec.Struct):
    format: int
    origin: Origin
    models: str
    words: tuple[Word, ...]
    times_ms: bytes  # little-endian
    phonemes: bytes
    costs: bytes


@dataclass(frozen=True, slots=True, eq=False)
class Transcript:
    words: tuple[Word, ...]
    lattice: Lattice
    origin: Origin = Origin.MACHINE
    models: str = ""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    def to_bytes(self) -> bytes:
        arrays = (self.lattice.times_ms.astype("<i4"), self.lattice.phonemes, self.lattice.costs)
        times_ms, phonemes, costs = (array.tobytes() for array in arrays)
        return msgspec.msgpack.encode(_Stored(FORMAT, self.origin, self.models, self.words, times_ms, phonemes, costs))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            stored = msgspec.msgpack.decode(data, type=_Stored)
        except msgspec.DecodeError as error:
            raise UnreadableError(f"the stored transcript is damaged: {error}") from error
        if stored.format != FORMAT:
            raise UnreadableError(f"the transcript has format {stored.format}, from a newer dimts; upgrade to read it")
        phonemes, costs = (np.frombuffer(raw, np.uint8).reshape(-1, CHOICES) for raw in (stored.phonemes, stored.costs))
        lattice = Lattice(np.frombuffer(stored.times_ms, "<i4"), phonemes, costs)
        return cls(stored.words, lattice, stored.origin, stored.models)
