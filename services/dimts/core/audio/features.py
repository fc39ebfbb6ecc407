"""Log-mel frames, as Whisper's encoder expects them, made independent of the recording's level."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dimts.core.audio.samples import RATE, Samples

BANDS = 80
HOP = 160
_WINDOW = np.hanning(401)[:-1].astype(np.float32)
_LOUD_LEVEL = 0.5  # log10 of the power that the loud frames are brought to
_RANGE = 8.0  # Whisper keeps 80 dB

Frames = NDArray[np.float32]


def power_spectrum(samples: Samples) -> Frames:
    """One row each 10 ms, 201 bins of 40 Hz."""
    windows = sliding_window_view(np.pad(samples, len(_WINDOW) // 2), len(_WINDOW))[:-1:HOP]
    spectrum = np.fft.rfft(windows * _WINDOW)
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)


def log_mel(samples: Samples, warp: float = 1.0) -> Frames:
    """One row each 10 ms. `warp` scales the frequency axis, as a shorter or longer vocal tract would."""
    mel = power_spectrum(samples) @ _filters(warp) + np.float32(1e-20)
    logs = np.log10(mel) + (_LOUD_LEVEL - np.log10(np.quantile(mel.sum(axis=1), 0.9) + 1e-9))
    return np.asarray((np.maximum(logs, max(logs.max(), 0) - _RANGE) + 4) / 4, np.float32)


@lru_cache(maxsize=64)
def _filters(warp: float) -> Frames:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz (15 mel), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    knee = 5600 / max(warp, 1)
    hertz = np.interp(np.fft.rfftfreq(len(_WINDOW), 1 / RATE), [0, knee, RATE / 2], [0, knee * warp, RATE / 2])
    rising = (hertz[:, None] - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - hertz[:, None]) / np.diff(edges)[1:]
    return np.asarray(np.maximum(0, np.minimum(rising, falling)) * 2 / (edges[2:] - edges[:-2]), np.float32)
