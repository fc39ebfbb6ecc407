"""A print of a recording's sound that survives coding at another rate, and tells one bulletin from the next.

Each bit says whether the balance between two neighbouring bands has shifted up or down over a quarter of a second.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dimts.core.audio.samples import RATE, Samples

MAX_SHIFT_MS = 1500  # encoders pad, and editors trim a little

_FORMAT = b"\x01"
_FRAME = 512
_BITS = 15  # the sixteenth says that the frame is loud enough to count
_EDGES = np.round(np.geomspace(300, 3000, _BITS + 2) * _FRAME / RATE).astype(int)  # what even a telephone keeps
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_SPAN = 16  # half-overlapping frames whose energy is pooled
_STEP = 2  # so one value for each 32 ms
_VALUE_MS = _STEP * _FRAME // 2 * 1000 // RATE
_LOUD = np.uint16(1 << _BITS)
_QUIET_NATS = 7.0  # 30 dB below the recording's loud parts, where coding noise takes over
_STRETCH = 125  # values: four seconds
_PROBE = 250
_SAME = 0.3  # share of differing bits; unrelated sound gives 0.5


class Fingerprinter:
    def __init__(self) -> None:
        self._rest = np.zeros(0, np.float32)
        self._energies = np.zeros((0, _BITS + 1), np.float32)
        self._values: list[NDArray[np.uint16]] = []
        self._levels: list[NDArray[np.float32]] = []

    def feed(self, block: Samples) -> None:
        samples = np.concatenate([self._rest, block])
        count = max(0, len(samples) // (_FRAME // 2) - 1)
        self._rest = samples[count * _FRAME // 2 :]
        if count:
            frames = np.lib.stride_tricks.sliding_window_view(samples, _FRAME)[:: _FRAME // 2][:count]
            power = np.abs(np.fft.rfft(frames * _WINDOW)[:, : _EDGES[-1]]) ** 2
            self._pool(np.concatenate([self._energies, np.add.reduceat(power, _EDGES[:-1], axis=1)]))

    def finish(self) -> bytes:
        if not self._values:
            return _FORMAT
        values, levels = np.concatenate(self._values), np.concatenate(self._levels)
        is_loud = levels > max(float(np.percentile(levels, 90)) - _QUIET_NATS, -10)
        return _FORMAT + np.where(is_loud, values | _LOUD, values).astype("<u2").tobytes()

    def _pool(self, energies: NDArray[np.float32]) -> None:
        count = max(0, (len(energies) - 2 * _SPAN) // _STEP + 1)
        self._energies = energies[count * _STEP :]
        if count:
            pooled = np.lib.stride_tricks.sliding_window_view(energies, _SPAN, axis=0)[::_STEP].sum(axis=2) + 1e-9
            before, after = pooled[:count], pooled[_SPAN // _STEP :][:count]
            rises = np.diff(np.log(after / before), axis=1) > 0
            self._values.append((rises @ (1 << np.arange(_BITS))).astype(np.uint16))
            self._levels.append(np.log(np.minimum(before.sum(axis=1), after.sum(axis=1))))


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    values: NDArray[np.uint16]

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fingerprint":
        """One of another format matches nothing."""
        return cls(np.frombuffer(data[1:] if data.startswith(_FORMAT) else b"", "<u2"))

    @property
    def duration_ms(self) -> int:
        return len(self.values) * _VALUE_MS

    def probe(self) -> tuple[int, bytes]:
        """Where some of its loudest seconds start, and their values: enough to rule out nearly any other recording."""
        reach, length = MAX_SHIFT_MS // _VALUE_MS, min(_PROBE, len(self.values) // 2)
        middle = (len(self.values) - length) // 2  # the start and the end are often the same jingle
        starts = [at for at in (middle, middle // 2, 3 * middle // 2) if at == middle or at >= reach]
        start = max(starts, key=lambda at: np.count_nonzero(self.values[at : at + length] & _LOUD))
        return start, self.values[start : start + length].tobytes()

    def shift_of(self, start: int, probe: bytes) -> int | None:
        """By how many values this lags the recording that the probe is from, if the probe is found in it."""
        wanted, reach = np.frombuffer(probe, "<u2"), MAX_SHIFT_MS // _VALUE_MS
        first = max(0, start - reach)
        near = self.values[first : start + reach + len(wanted)]
        if len(wanted) < _STRETCH // 4 or len(near) < len(wanted):
            return None
        wrong, counted = _differences(np.lib.stride_tricks.sliding_window_view(near, len(wanted)), wanted)
        shares = wrong.sum(axis=1) / np.maximum(1, counted.sum(axis=1))
        shares[counted.sum(axis=1) < _BITS * len(wanted) // 5] = 1
        return first + int(shares.argmin()) - start if shares.min() < _SAME else None

    def worst_difference(self, other: "Fingerprint", shift: int) -> float:
        """In the four seconds where the two differ most, so that one changed story makes another bulletin."""
        ours, theirs = self.values[max(0, shift) :], other.values[max(0, -shift) :]
        length = min(len(ours), len(theirs))
        wrong, counted = _differences(ours[:length], theirs[:length])
        wrong_by_stretch, counted_by_stretch = (
            np.convolve(one, np.ones(_STRETCH), "valid") for one in (wrong, counted)
        )
        return float((wrong_by_stretch / np.maximum(counted_by_stretch, _BITS * _STRETCH // 3)).max())

    def sounds_like(self, other: "Fingerprint", shift: int) -> bool:
        return self.worst_difference(other, shift) < _SAME


def _differences(ours: NDArray[np.uint16], theirs: NDArray[np.uint16]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each value, how many bits differ and how many count. Only what is quiet in both does not."""
    counts = ((ours | theirs) >> _BITS).astype(np.int32)
    return np.bitwise_count((ours ^ theirs) & ~_LOUD) * counts, _BITS * counts
