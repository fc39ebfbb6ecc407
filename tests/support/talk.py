"""Speech and other sounds for tests of the detector, and evidence that needs no model."""

from functools import cache

import numpy as np

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.speech import bundled
from dimts.core.speech.manifest import read_manifest
from dimts.core.speech.spoken_language import Evidence, cuts


@cache
def synthetic_amharic(seconds=8):
    return read_samples(bundled.FOLDER / "sample" / "news.opus", seconds)


def recorded(public_data, name, seconds):
    sound = np.zeros(0, np.float32)
    for clip in read_manifest(public_data / "speech" / name):
        if len(sound) < seconds * RATE:
            sound = np.concatenate([sound, read_samples(clip.path)])
    return sound[: seconds * RATE]


def silence(seconds):
    return np.zeros(seconds * RATE, np.float32)


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 0.05, seconds * RATE).astype(np.float32)


def chords(seconds):
    times = np.arange(RATE) / RATE
    roots = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9], seconds) / 12)
    bars = [sum(np.sin(2 * np.pi * root * step * times) for step in (1, 1.25, 1.5, 2, 3, 4)) for root in roots]
    return (0.04 * np.concatenate(bars)).astype(np.float32)


def evidence(beyond_cut, seconds=8.0, against_tigrinya=0.3):
    return Evidence(seconds, round(10 * seconds), cuts().usual + beyond_cut, against_tigrinya)
