"""Tells music from noise and speech: its notes hold their pitch."""

import numpy as np

from dimts.core.audio.samples import Samples

MUSICAL = 0.27  # tonality; noise and speech in a room score below it
ACCOMPANIED = 0.32  # a voice has to be well down in the music for the two to score this

_WINDOW = np.hanning(2048).astype(np.float32)  # 128 ms
_BINS = slice(8, 400)  # 60 to 3,100 Hz
_NEIGHBOURS = 15
_FAINTEST_PEAKS = 3.0  # keeps silence from matching itself


def tonality(samples: Samples) -> float:
    """How alike the spectral peaks of one moment and the next usually are: 0 for hiss, near 1 for a held chord."""
    frames = samples[: len(samples) // len(_WINDOW) * len(_WINDOW)].reshape(-1, len(_WINDOW))
    if len(frames) < 2:
        return 0.0
    spectra = np.abs(np.fft.rfft(frames * _WINDOW))[:, _BINS]
    logs = np.log(spectra + 1e-3 * spectra.max() + 1e-12)
    sums, half = np.cumsum(logs, axis=1), _NEIGHBOURS // 2
    peaks = logs[:, half + 1 : -half] - (sums[:, _NEIGHBOURS:] - sums[:, :-_NEIGHBOURS]) / _NEIGHBOURS
    peaks /= np.maximum(np.linalg.norm(peaks, axis=1, keepdims=True), _FAINTEST_PEAKS)
    return float(np.median((peaks[1:] * peaks[:-1]).sum(axis=1)))
