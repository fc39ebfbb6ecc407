"""Sound as Kaldi's features expect it, in training and in recognition alike."""

import numpy as np
from numpy.typing import NDArray

from dimts.core.audio.samples import Samples


def waveform(samples: Samples, peak: float = 0.5) -> NDArray[np.int16]:
    """The faint noise keeps the logarithm of digital silence in range. Kaldi's own dither differs from run to run."""
    gain = 32_000 * peak / max(float(np.abs(samples).max(initial=0)), 0.01)
    return np.asarray(samples * gain + np.random.default_rng(0).integers(-2, 3, len(samples)), np.int16)
