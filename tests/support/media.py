"""Makes small media files, and damages them."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from dimts.core.audio.samples import RATE

# A second of 440 Hz in each of the codecs that PyAV cannot write, made with speexenc and SoX.
TONES = sorted((Path(__file__).parents[1] / "audio" / "files").glob("tone.*"))
FORMATS = {
    "mp3": {"container": "mp3", "codec": "libmp3lame", "rate": 44_100},
    "m4a": {"container": "ipod", "codec": "aac", "rate": 22_050},
    "aac": {"container": "adts", "codec": "aac", "rate": 22_050},
    "opus": {"container": "ogg", "codec": "libopus", "rate": 48_000},
    "webm": {"container": "webm", "codec": "libopus", "rate": 48_000, "layout": "stereo"},
    "wav": {"container": "wav", "codec": "pcm_s16le", "rate": 8_000},
    "surround.wav": {"container": "wav", "codec": "pcm_s24le", "rate": 8_000, "layout": "5.1"},
    "flac": {"container": "flac", "codec": "flac", "rate": 22_050},
    "aiff": {"container": "aiff", "codec": "pcm_s16be", "rate": 11_025},
    "wma": {"container": "asf", "codec": "wmav2", "rate": 22_050},
    "mp4": {"container": "mp4", "codec": "aac", "rate": 22_050, "video": "mpeg4"},
    "avi": {"container": "avi", "codec": "libmp3lame", "rate": 22_050, "video": "mpeg4"},
    "flv": {"container": "flv", "codec": "libmp3lame", "rate": 22_050, "video": "flv"},
    "ts": {"container": "mpegts", "codec": "aac", "rate": 22_050, "video": "mpeg2video"},
}


def tone(seconds, hertz=440, level=0.3):
    return (level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def beep_at(second, of):
    """A quiet hum with one loud tenth of a second, whose place `loud_from` finds again."""
    sound = tone(of, 200, 0.02)
    sound[round(second * RATE) :][: RATE // 10] = tone(0.1, 1000, 0.8)
    return sound


def loud_from(samples):
    return np.argmax(np.abs(samples) > 0.4) / RATE


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


def encoded(samples, container, codec, rate=RATE, layout="mono", video=None, title=None, options=None, muxing=None):
    """`samples` is one row of 16 kHz sound, or two for stereo."""
    file, rows = io.BytesIO(), np.atleast_2d(samples)
    with av.open(file, "w", container, container_options={"fflags": "bitexact", **(muxing or {})}) as output:
        if title:
            output.metadata["title"] = title
        pictures = output.add_stream(video, 25, width=32, height=32) if video else None
        stream = output.add_stream(codec, rate, options, layout=layout, bit_rate=48_000)
        if pictures:
            for _ in range(5):
                output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            output.mux(pictures.encode(None))
        frame = av.AudioFrame.from_ndarray(rows, format="fltp", layout=("mono", "stereo")[len(rows) - 1])
        frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


def wav(samples):
    return encoded(samples, "wav", "pcm_s16le")


def small_files():
    """One of each format, a second long."""
    made = {name: encoded(tone(1), **settings) for name, settings in FORMATS.items()}
    return made | {path.suffix[1:]: path.read_bytes() for path in TONES}


def mutated(data, rng):
    """Half of the changes fall in the first bytes, where the headers are."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8, 40])):
        at = rng.randrange(min(len(data), rng.choice([120, len(data)])))
        size = rng.choice([1, 1, 4, 300])
        match rng.randrange(12):
            case 0:
                del data[at + 1 :]
            case 1:
                del data[at + 1 : at + 1 + size]
            case 2:
                data[at:at] = rng.randbytes(size)
            case 3 | 4 | 5:
                data[at : at + size] = rng.choice([b"\0", b"\xff", b"\x7f"]) * size
            case _:
                data[at : at + size] = rng.randbytes(size)
    return bytes(data)
