"""Decodes a file's sound packet by packet, and goes on past damage with later times kept in place."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import av
from av.container import InputContainer
from av.stream import Discard

from dimts.core.audio.container import DAMAGE
from dimts.core.domain.errors import UnreadableError

_RATES = range(4_000, 768_001)
_BARE_FORMATS = ("mp3", "aac")  # frames with no container around them, and so with no times of their own
_SHORTEST_HOLE_SECONDS = 0.1  # below this, times merely jitter
_LONGEST_HOLE_SECONDS = 30.0
_LONGEST_JITTER_SECONDS = 1.0
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_MAX_FAILED_READS = 100  # in a row; some demuxers fail for ever at one place

Packet: TypeAlias = "av.Packet[av.AudioStream]"
Frames = list[av.AudioFrame] | None  # of one packet; None if it could not be decoded


@dataclass(frozen=True, slots=True)
class Gap:
    """Sound that was lost."""

    seconds: float


class SoundFrames:
    def __init__(self, container: InputContainer) -> None:
        if not container.streams.audio:
            raise UnreadableError("it has no sound track")
        readable = [stream for stream in container.streams.audio if stream.codec_context]
        if not readable:
            raise UnreadableError("its sound is in a codec that dimts cannot decode")
        best = container.streams.best("audio")
        self._stream = next((stream for stream in readable if stream is best), readable[0])
        for stream in container.streams:
            if stream is not self._stream:
                stream.discard = Discard.all
        if self._stream.codec_context.name == "flac":  # or damage is decoded as a burst of noise
            self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._container = container
        self._timeline = _TimelineByBytes() if container.format.name in _BARE_FORMATS else _TimelineByClock()
        self.damaged_packets = 0
        self.any_sound = False

    def __iter__(self) -> Iterator[av.AudioFrame | Gap]:
        for packet in self._packets():
            frames = self._decoded(packet)
            seconds = sum(frame.samples / frame.sample_rate for frame in frames or ())
            lost = self._timeline.seconds_lost_before(packet, frames, seconds)
            self.damaged_packets += frames is None or lost > 0
            self.any_sound |= seconds > 0
            if lost > 0:
                yield Gap(lost)
            yield from frames or ()

    def _packets(self) -> Iterator[Packet]:
        failed_reads = 0
        while failed_reads < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux(self._stream):
                    failed_reads = 0
                    yield packet
                return
            except DAMAGE:
                self.damaged_packets += not failed_reads
                failed_reads += 1

    def _decoded(self, packet: Packet) -> Frames:
        try:
            frames = self._stream.decode(packet)
        except DAMAGE:
            return None
        return frames if all(frame.sample_rate in _RATES for frame in frames) else None


class _TimelineByClock:
    """For containers that give each packet a time."""

    def __init__(self) -> None:
        self._due = -math.inf  # where the next frame should start

    def seconds_lost_before(self, packet: Packet, frames: Frames, seconds: float) -> float:
        start = frames[0].time if frames else None
        late = 0.0 if start is None else start - self._due
        if start is not None and not -_LONGEST_JITTER_SECONDS < late < _LONGEST_HOLE_SECONDS:
            self._due, late = start, 0.0  # the file's clock has begun, or was set anew
        lost = late if late > _SHORTEST_HOLE_SECONDS else 0.0
        self._due += lost + seconds
        return lost


class _TimelineByBytes:
    """For bare frames, where only the number of bytes lost tells how long they lasted."""

    def __init__(self) -> None:
        self._good_bytes, self._good_seconds = 0, 0.0

    def seconds_lost_before(self, packet: Packet, frames: Frames, seconds: float) -> float:
        if frames is not None and (not packet.size or memoryview(packet)[0] == 0xFF):
            self._good_bytes += packet.size
            self._good_seconds += seconds
            return 0.0
        if bytes(packet).startswith(_TAGS):  # where two files were joined; a tag and its picture take no time
            return 0.0
        lasted = packet.size * self._good_seconds / max(1, self._good_bytes)
        return min(_LONGEST_HOLE_SECONDS, lasted - seconds)  # damage comes joined to the next whole frame
