"""Any audio or video file as mono 16 kHz samples."""

from pathlib import Path

import av
import numpy as np

from dimts.core.audio.samples import RATE, Samples


def read_samples(path: Path) -> Samples:
    """The whole of a short file."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as container:
        frames = [*container.decode(audio=0), None]
    return np.concatenate([out.to_ndarray()[0] for frame in frames for out in resampler.resample(frame)])
