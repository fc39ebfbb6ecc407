"""The copy that listeners play, and clips of it to take away."""

import io
import math
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from dimts.core.audio.container import DAMAGE, open_container
from dimts.core.audio.samples import RATE, SAMPLES_PER_MS, Samples
from dimts.core.domain.errors import InvalidError, UnreadableError

PLAYBACK_TYPE = "audio/webm"
MAX_CLIP_MS = 10 * 60_000

_PLAYBACK_BIT_RATE = 24_000
_OPUS_OPTIONS = {"compression_level": "2", "frame_duration": "60", "application": "audio"}
_CUE_BYTES = 24
_CLIP_BIT_RATE = 48_000
_PRE_ROLL_MS = 400  # Opus needs some sound before the place that is sought


def write_playback(blocks: Iterable[Samples], duration_ms: int, target: Path) -> None:
    """Opus in WebM, with the index first: a player fetches the index and one cluster, and starts exactly."""
    # The index and one cluster are smallest together when they are the same size.
    cluster_ms = max(2000, round(math.sqrt(_CUE_BYTES * duration_ms * 8000 / _PLAYBACK_BIT_RATE)))
    options = {
        "cluster_time_limit": str(cluster_ms),
        "cluster_size_limit": str(1 << 24),
        "reserve_index_space": str(_CUE_BYTES * (duration_ms // cluster_ms + 4)),
        "fflags": "bitexact",  # the same sound gives the same bytes
    }
    with target.open("wb") as file, av.open(file, "w", "webm", container_options=options) as container:
        _encode(blocks, container, "libopus", _PLAYBACK_BIT_RATE, _OPUS_OPTIONS)


def mp3_clip(playback: Path, start_ms: int, end_ms: int, *, title: str = "") -> bytes:
    """A stretch of a playback copy. One that runs past the end stops there."""
    if not 0 <= start_ms < end_ms <= start_ms + MAX_CLIP_MS:
        raise InvalidError(f"a clip must end after it starts, and last at most {MAX_CLIP_MS // 60_000} minutes")
    samples = _read_stretch(playback, start_ms, end_ms)
    if not len(samples):
        raise InvalidError("the clip starts after the recording ends")
    clip = io.BytesIO()
    with av.open(clip, "w", "mp3") as container:
        if title:
            container.metadata["title"] = title
        _encode([samples], container, "libmp3lame", _CLIP_BIT_RATE, {"compression_level": "7"})
    return clip.getvalue()


def _encode(
    blocks: Iterable[Samples], container: OutputContainer, codec: str, bit_rate: int, options: dict[str, str]
) -> None:
    stream = container.add_stream(codec, RATE, options, layout="mono", bit_rate=bit_rate)
    assert isinstance(stream, av.AudioStream)
    done = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.clip(block, -1, 1)[None], format="flt", layout="mono")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), done
        container.mux(stream.encode(frame))
        done += len(block)
    container.mux(stream.encode(None))


def _read_stretch(playback: Path, start_ms: int, end_ms: int) -> Samples:
    resampler = av.AudioResampler("flt", "mono", RATE)
    parts, first_ms = [np.zeros(0, np.float32)], None
    with open_container(playback) as container:
        if start_ms * 1000 >= (container.duration or 0):
            return parts[0]
        try:
            if start_ms > _PRE_ROLL_MS:
                container.seek((start_ms - _PRE_ROLL_MS) * 1000)
            for frame in container.decode(audio=0):
                at_ms = max(0, round(1000 * (frame.time or 0)))
                first_ms = at_ms if first_ms is None else first_ms
                parts += [out.to_ndarray()[0] for out in resampler.resample(frame)]
                if at_ms > end_ms:
                    break
        except DAMAGE as error:
            raise UnreadableError("the playback copy is damaged") from error
    first, last = (max(0, ms - (first_ms or 0)) * SAMPLES_PER_MS for ms in (start_ms, end_ms))
    return np.concatenate(parts)[first:last]
