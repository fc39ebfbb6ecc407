"""Reads the index at the front of a playback copy, so that the player can fetch only the seconds that it plays.

Left to itself, a browser reads megabytes ahead of every hit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dimts.core.domain.errors import UnreadableError

_SEGMENT, _TRACKS, _CUES = 0x18538067, 0x1654AE6B, 0x1C53BB6B
_CUE_TIME, _CUE_TRACK_POSITIONS, _CUE_CLUSTER_POSITION = 0xB3, 0xB7, 0xF1
_FRONT_BYTES = 16_384  # the index starts within these


@dataclass(frozen=True, slots=True)
class Pieces:
    """After the head, any piece can be played by itself."""

    head: bytes
    starts_ms: list[int]
    offsets: list[int]


def read_pieces(read: Callable[[int, int], bytes]) -> Pieces:
    """`read(start, end)` gives those bytes of the file."""
    front = read(0, _FRONT_BYTES)
    try:
        segment = _children(front, range(len(front)))[_SEGMENT]
        parts = _children(front, range(segment.start, len(front)), until=_CUES)
        cues = read(parts[_CUES].start, parts[_CUES].stop)
        starts_ms, offsets = [], []
        for _, body in _elements(cues, range(len(cues))):
            point = _children(cues, body)
            position = _children(cues, point[_CUE_TRACK_POSITIONS])[_CUE_CLUSTER_POSITION]
            starts_ms.append(_number(cues, point[_CUE_TIME]))
            offsets.append(segment.start + _number(cues, position))
        return Pieces(front[: parts[_TRACKS].stop], starts_ms, offsets)
    except (KeyError, IndexError) as error:
        raise UnreadableError("the playback copy has no index at its front") from error


def _children(data: bytes, span: range, until: int = 0) -> dict[int, range]:
    found = {}
    for name, body in _elements(data, span):
        found[name] = body
        if name == until:
            break
    return found


def _elements(data: bytes, span: range) -> Iterator[tuple[int, range]]:
    """Each element is a name, a size and a body. The leading zeros of a name or a size say how long it is."""
    at = span.start
    while at < span.stop:
        name = range(at, at + 9 - data[at].bit_length())
        size = range(name.stop, name.stop + 9 - data[name.stop].bit_length())
        at = size.stop + _number(data, size) % (1 << 7 * len(size))
        yield _number(data, name), range(size.stop, at)


def _number(data: bytes, span: range) -> int:
    return int.from_bytes(data[span.start : span.stop])
