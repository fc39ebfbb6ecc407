"""Music and noise to put behind speech: recorded ones at many speeds, and endless made-up ones."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import resample_poly

from dimts.core.audio.samples import RATE, Samples

# The four pentatonic modes of Ethiopian music (tizita, bati, ambassel, anchihoye), in semitones.
_MODES = ((0, 2, 4, 7, 9), (0, 4, 5, 7, 11), (0, 1, 5, 7, 8), (0, 1, 5, 6, 9))


def at_speed(samples: Samples, speed: float) -> Samples:
    """Played faster or slower, which moves the pitch too."""
    return np.asarray(resample_poly(samples, 40, round(40 * speed)), np.float32)


@dataclass(frozen=True, slots=True)
class Backgrounds:
    music: Samples
    noise: Samples
    voices: Samples

    def some_music(self, length: int, rng: Generator) -> Samples:
        if len(self.music) and rng.random() < 0.6:
            return _excerpt(self.music, length, rng)
        return made_up_music(length, rng)

    def some_noise(self, length: int, rng: Generator) -> Samples:
        if len(self.noise) and rng.random() < 0.55:
            return _excerpt(self.noise, length, rng)
        return made_up_noise(length, rng)

    def some_voices(self, length: int, rng: Generator) -> Samples:
        if not len(self.voices):
            return made_up_noise(length, rng)
        return np.asarray(sum(_excerpt(self.voices, length, rng) for _ in range(rng.integers(1, 6))), np.float32)


def made_up_music(length: int, rng: Generator) -> Samples:
    """A few plucked, bowed or blown parts in one mode, over a drum."""
    mode, tonic = _MODES[rng.integers(len(_MODES))], 55 * 2 ** rng.random()
    beat = int(RATE * rng.uniform(0.12, 0.3))
    mix = np.zeros(length + 4 * beat, np.float32)
    for _ in range(rng.integers(1, 4)):
        span, octave = beat * int(rng.choice([1, 2, 4])), rng.integers(0, 4)
        seconds = np.arange(span, dtype=np.float32) / RATE
        envelope = np.minimum(1, seconds / rng.uniform(0.002, 0.06)) * np.exp(-seconds * rng.uniform(0, 12))
        bent = seconds + rng.uniform(0, 0.0006) * np.sin(2 * np.pi * rng.uniform(4, 7) * seconds)
        overtones = np.arange(1, 13, dtype=np.float32)
        timbre = rng.random(len(overtones)) * overtones ** -rng.uniform(0.3, 2) * rng.uniform(0.3, 1)
        pitches = [tonic * 2 ** (octave + step / 12) for step in mode]
        notes = [
            (timbre * (pitch * overtones < RATE / 2)) @ np.sin(2 * np.pi * pitch * overtones[:, None] * bent) * envelope
            for pitch in map(float, pitches)
        ]
        for start in range(0, length, span):
            mix[start : start + span] += notes[rng.integers(len(notes))]
    drum = made_up_noise(beat, rng) * np.exp(-np.arange(beat) / (RATE * rng.uniform(0.01, 0.06)))
    accents = rng.random(6) * (rng.random(6) < 0.6) * rng.uniform(0, 1.5)
    for number, start in enumerate(range(0, length, beat)):
        mix[start : start + beat] += drum * accents[number % 6]
    return mix[:length]


def made_up_noise(length: int, rng: Generator) -> Samples:
    """Coloured noise that swells and fades, sometimes with mains hum."""
    size = 1 << (length - 1).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / RATE) + 30
    colour = hertz ** -rng.uniform(-0.2, 1.1) * np.interp(hertz, np.linspace(0, RATE / 2, 12), rng.uniform(0.3, 1, 12))
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size, np.float32)) * colour, size)[:length]
    swell = rng.uniform(rng.random(), 1, 2 + length // 4000)
    noise *= np.interp(np.linspace(0, len(swell) - 1, length), np.arange(len(swell)), swell) / noise.std()
    if rng.random() < 0.15:
        noise += 2 * np.tanh(3 * np.sin(2 * np.pi * 50 * np.arange(length) / RATE))
    return noise.astype(np.float32)


def _excerpt(source: Samples, length: int, rng: Generator) -> Samples:
    speed = rng.uniform(0.7, 1.4)
    piece = source.take(np.arange(int(length * (speed + 0.05)) + 1) + rng.integers(len(source)), mode="wrap")
    return at_speed(piece, speed)[:length][:: 1 if rng.random() < 0.8 else -1]
