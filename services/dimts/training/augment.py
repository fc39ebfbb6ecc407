"""Makes read speech sound like radio: rooms, beds, telephones, codecs and other vocal tracts."""

import av
import numpy as np
from numpy.random import Generator
from scipy.signal import butter, fftconvolve, firwin2, resample_poly, sosfilt

from dimts.core.audio.features import BANDS, Frames, log_mel
from dimts.core.audio.samples import RATE, Samples
from dimts.training.backgrounds import Backgrounds


def trimmed(speech: Samples, rng: Generator) -> Samples:
    """Without most of the silence at its ends, which costs time to train on and teaches little."""
    step = RATE // 50
    levels = speech[: len(speech) // step * step].reshape(-1, step).std(axis=1)
    loud = np.flatnonzero(levels >= 0.06 * np.quantile(levels, 0.95))
    before, after = rng.integers(8, 20, 2)
    return speech[max(0, loud[0] - before) * step : (loud[-1] + after) * step]


def degraded(speech: Samples, backgrounds: Backgrounds, harshness: float, rng: Generator) -> Samples:
    """`harshness`, from 0 to 1, scales the chance of each kind of damage."""

    def happens(chance: float) -> bool:
        return rng.random() < chance * harshness

    sound = speech / np.float32(speech.std() + 1e-6)
    if happens(0.45):
        sound = _in_a_room(sound, rng)
    if happens(0.35):
        sound = _mixed(sound, backgrounds.some_music(len(sound), rng), rng.uniform(4, 20))
    if happens(0.45):
        sound = _mixed(sound, backgrounds.some_noise(len(sound), rng), rng.uniform(4, 26))
    if happens(0.15):
        sound = _mixed(sound, backgrounds.some_voices(len(sound), rng), rng.uniform(12, 24))
    if rng.random() < 0.3 + 0.5 * harshness:
        sound = _through_a_microphone(sound, rng)
    if happens(0.25):
        band = [rng.uniform(150, 450), rng.uniform(3000, 4000)]
        sound = sosfilt(butter(rng.integers(4, 20), band, "bandpass", fs=RATE, output="sos"), sound)
    if happens(0.15):
        sound = np.tanh(sound / (sound.std() * rng.uniform(0.8, 3) + 1e-9))
    sound = (sound / (1.1 * np.abs(sound).max() + 1e-9)).astype(np.float32)
    return _through_a_codec(sound, rng) if happens(0.2) else sound


def varied_frames(sound: Samples, count: int, harshness: float, rng: Generator) -> Frames:
    """`count` log-mel frames, which sets the tempo, from a changed vocal tract and with some bands hidden."""
    frames = log_mel(sound, warp=round(1 + rng.uniform(-0.12, 0.12) * (0.5 + harshness / 2), 2))
    frames = frames[np.linspace(0, len(frames) - 1, count).round().astype(int)]
    for _ in range(rng.binomial(2, 0.5 * harshness)):
        low = rng.integers(BANDS)
        band = frames[:, low : low + rng.integers(2, 12)]
        band[:] = band.mean()
    return np.asarray(frames)


def _mixed(speech: Samples, bed: Samples, decibels_below: float) -> Samples:
    return np.asarray(speech + bed * (speech.std() / (bed.std() + 1e-4) * 10 ** (-decibels_below / 20)), np.float32)


def _in_a_room(speech: Samples, rng: Generator) -> Samples:
    length = int(RATE * rng.uniform(0.12, 0.9))
    echo = rng.normal(size=length) * 10 ** (-3 * np.linspace(0, 1, length))
    if rng.random() < 0.5:  # soft walls, and a few strong early reflections
        echo = sosfilt(butter(1, rng.uniform(1000, 6000), fs=RATE, output="sos"), echo)
        echo[rng.integers(20, 800, 6)] += rng.normal(0, 0.25 * np.linalg.norm(echo), 6)
    echo *= rng.uniform(0.2, 1.2) / np.linalg.norm(echo)
    echo[0] = 1
    return np.asarray(fftconvolve(speech, echo)[: len(speech)], np.float32)


def _through_a_microphone(sound: Samples, rng: Generator) -> Samples:
    hertz = [0, 120, 250, 500, 900, 1500, 2300, 3300, 4500, 6000, RATE / 2]
    decibels = rng.normal(0, 4, len(hertz)) + np.linspace(-1, 1, len(hertz)) * rng.uniform(-9, 9)
    return np.asarray(fftconvolve(sound, firwin2(257, hertz, 10 ** (decibels / 20), fs=RATE), "same"), np.float32)


def _through_a_codec(sound: Samples, rng: Generator) -> Samples:
    rate = int(rng.choice([8_000, 16_000]))
    name, decoder_name, layout, delay, bit_rates = (
        ("libmp3lame", "mp3float", "fltp", 0, (8_000, 16_000, 24_000)),
        ("libopus", "libopus", "flt", 312 * rate // 48_000, (6_000, 8_000, 12_000)),
    )[rng.integers(2)]
    encoder, decoder = av.CodecContext.create(name, "w"), av.CodecContext.create(decoder_name, "r")
    assert isinstance(encoder, av.AudioCodecContext)
    assert isinstance(decoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout, encoder.format = rate, "mono", layout
    encoder.bit_rate, encoder.options = int(rng.choice(bit_rates)), {"compression_level": "3"}
    narrow = resample_poly(np.pad(sound, (0, RATE // 4)), rate, RATE).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(narrow[None], format="flt", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler("flt", "mono", RATE)
    heard = [
        block.to_ndarray()[0]
        for packet in (*encoder.encode(frame), *encoder.encode(None))
        for decoded in decoder.decode(packet)
        for block in resampler.resample(decoded)
    ]
    late = delay * RATE // rate
    return np.asarray(np.concatenate(heard)[late : late + len(sound)], np.float32)
