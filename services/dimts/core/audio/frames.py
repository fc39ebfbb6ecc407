"""Decodes a file's sound packet by packet, and goes on past damage with later times kept in place."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
from av.container import InputContainer
from av.stream import Discard

from dimts.core.audio.container import DAMAGE
from dimts.core.domain.errors import UnreadableError

_RATES = range(4_000, 768_001)
_BARE_FORMATS = ("mp3", "aac")  # frames with no container around them, and so with no times of their own
_SHORTEST_HOLE_SECONDS = 0.1  # below this, times merely jitter
_LONGEST_HOLE_SECONDS = 30.0  # above this, the file's clock was set anew
_MAX_FAILED_READS = 100  # in a row; some demuxers fail for ever at one place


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
        self._container = container
        self._bare = container.format.name in _BARE_FORMATS
        self._good_bytes, self._good_seconds = 0, 0.0
        self.damaged_packets = 0

    @property
    def any_sound(self) -> bool:
        return self._good_seconds > 0

    def __iter__(self) -> Iterator[av.AudioFrame | Gap]:
        expected: float | None = None  # where the next frame should start, on the file's own clock
        for packet in self._packets():
            frames = self._decoded(packet)
            seconds = sum(frame.samples / frame.sample_rate for frame in frames or ())
            if self._bare and packet.size and (frames is None or memoryview(packet)[0] != 0xFF):
                self.damaged_packets += 1
                yield Gap(max(0.0, self._seconds_in(packet) - seconds))
            elif frames is None:
                self.damaged_packets += 1  # the next frame's time shows how much was lost
            else:
                self._good_bytes += packet.size
                self._good_seconds += seconds
            if frames and not self._bare and frames[0].pts is not None:
                start = frames[0].time
                if expected is not None and start - expected > _SHORTEST_HOLE_SECONDS:
                    if start - expected < _LONGEST_HOLE_SECONDS:
                        yield Gap(start - expected)
                    expected = None
                expected = (start if expected is None or start < expected else expected) + seconds
            yield from frames or ()

    def _packets(self) -> Iterator[av.Packet]:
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

    def _decoded(self, packet: av.Packet) -> list[av.AudioFrame] | None:
        try:
            frames = self._stream.decode(packet)
        except DAMAGE:
            return None
        return frames if all(frame.sample_rate in _RATES for frame in frames) else None

    def _seconds_in(self, damaged: av.Packet) -> float:
        """Damage comes joined to the next whole frame, so its size tells its length. So does a joined file's tag."""
        if not self._good_bytes or bytes(damaged).startswith((b"ID3", b"TAG", b"APETAGEX")):
            return 0.0
        return min(_LONGEST_HOLE_SECONDS, damaged.size * self._good_seconds / self._good_bytes)
