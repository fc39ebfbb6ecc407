"""Any audio or video file as mono 16 kHz samples, a block at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from dimts.core.audio.container import DAMAGE, open_container, title_of
from dimts.core.audio.frames import Gap, SoundFrames
from dimts.core.audio.samples import RATE, SAMPLES_PER_MS, Samples
from dimts.core.domain.errors import UnreadableError

MAX_HOURS = 24
_BATCH = 1 << 16  # samples of the source that are resampled at once; one call a frame costs more than the work
_LOUDEST = 8.0  # times full scale; float formats can hold anything


class Audio:
    """An open file. Its times come from the samples decoded, never from its header."""

    def __init__(self, container: InputContainer) -> None:
        self._frames = SoundFrames(container)
        self._samples = 0
        self.title = title_of(container)
        self.estimated_ms = max(0, container.duration or 0) // 1000  # the header's claim; 0 if it makes none

    @property
    def decoded_ms(self) -> int:
        return self._samples // SAMPLES_PER_MS

    @property
    def progress(self) -> float:
        return min(1.0, self.decoded_ms / self.estimated_ms) if self.estimated_ms else 0.0

    @property
    def damaged_packets(self) -> int:
        """So far. Silence stands in for each, so later times stay in place."""
        return self._frames.damaged_packets

    def blocks(self) -> Iterator[Samples]:
        """All the sound, once, in blocks of up to some seconds."""
        for block in _converted(self._frames):
            self._samples += len(block)
            if self._samples > MAX_HOURS * 3600 * RATE:
                raise UnreadableError(f"it is longer than {MAX_HOURS} hours; split it into parts")
            yield block
        if not self._frames.any_sound or not self._samples:
            raise UnreadableError("no sound could be decoded: the file is damaged, cut short or encrypted")


@contextmanager
def open_audio(source: Path | bytes) -> Iterator[Audio]:
    """This and `Audio.blocks` raise `UnreadableError` with a reason that does not name the file."""
    with open_container(source) as container:
        yield Audio(container)


def read_samples(source: Path | bytes, max_seconds: float | None = None) -> Samples:
    """The whole of a short file, or its first `max_seconds`; the rest is then never decoded."""
    blocks = []
    with open_audio(source) as audio:
        for block in audio.blocks():
            blocks.append(block)
            if max_seconds is not None and audio.decoded_ms > 1000 * max_seconds:
                return np.concatenate(blocks)[: round(max_seconds * RATE)]
    return np.concatenate(blocks)


def read_title(path: Path) -> str:
    """The cleaned title tag; "" if there is none or the file cannot be read."""
    try:
        with open_container(path) as container:
            return title_of(container)
    except UnreadableError:
        return ""


def _converted(frames: SoundFrames) -> Iterator[Samples]:
    run: _Run | None = None
    try:
        for frame in frames:
            if run and (isinstance(frame, Gap) or _shape(frame) != run.shape):
                yield from run.finish()
                run = None
            if isinstance(frame, Gap):
                length = round(frame.seconds * RATE)
                yield from (np.zeros(min(_BATCH, length - done), np.float32) for done in range(0, length, _BATCH))
            else:
                run = run or _Run(frame)
                yield from run.add(frame)
        if run:
            yield from run.finish()
    except DAMAGE as error:
        raise UnreadableError("its sound has a layout of channels that cannot be mixed down") from error


def _shape(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


class _Run:
    """Resamples frames of one rate, format and layout; a resampler cannot change any of them."""

    def __init__(self, first: av.AudioFrame) -> None:
        self.shape = _shape(first)
        self._waiting = av.AudioFifo()
        self._resampler = av.AudioResampler("fltp", "mono" if first.layout.nb_channels == 1 else "stereo", RATE)

    def add(self, frame: av.AudioFrame) -> list[Samples]:
        frame.pts = None  # or the queue refuses frames whose times are not exactly consecutive
        self._waiting.write(frame)
        return self._resampled(self._waiting.read()) if self._waiting.samples >= _BATCH else []

    def finish(self) -> list[Samples]:
        last = self._resampled(self._waiting.read()) if self._waiting.samples else []
        return last + self._resampled(None)

    def _resampled(self, frame: av.AudioFrame | None) -> list[Samples]:
        return [_mono(np.asarray(out.to_ndarray(), np.float32)) for out in self._resampler.resample(frame) if out]


def _mono(channels: Samples) -> Samples:
    if not np.abs(channels).max(initial=0) <= _LOUDEST:
        channels = np.clip(np.nan_to_num(channels), -_LOUDEST, _LOUDEST)
    if len(channels) == 1:
        return np.asarray(channels[0])
    middle, side = (channels[0] + channels[1]) / 2, (channels[0] - channels[1]) / 2
    # A miswired cable inverts one channel, and the plain mix of such a recording is silence.
    return np.asarray(side if side @ side > 10 * (middle @ middle) else middle, np.float32)
