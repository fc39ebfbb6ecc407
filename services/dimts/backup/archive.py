"""The archive: a plain tar file that is written and read in one pass.

Each header's link field, which an ordinary file leaves unused, holds the SHA-256 of every byte before that header.
So no member is used before it is known to be whole, and only the last header shows that nothing is missing.
`tarfile` does the headers alone: its reader remembers every member, and believes extended headers of any size.
"""

import hashlib
import io
import tarfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec

from dimts.core.domain.errors import OutageError, UnreadableError

FORMAT = 1

_FIRST, _LAST = "dimts-archive.json", "end"
_CHUNK_BYTES = 1 << 20
_MAX_LABEL_BYTES = 10_000


class _Label(msgspec.Struct):
    format: int


@dataclass(frozen=True, slots=True)
class Member:
    name: str  # only ever compared, never made into a path
    path: Path  # a scratch file, which its reader moves or deletes


class ArchiveWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._digest = hashlib.sha256()
        self.add_bytes(_FIRST, msgspec.json.encode(_Label(FORMAT)))

    def add(self, name: str, file: IO[bytes]) -> None:
        header = tarfile.TarInfo(name)
        header.size, header.mtime, header.linkname = file.seek(0, 2), int(time.time()), self._digest.hexdigest()
        self._write(header.tobuf(tarfile.GNU_FORMAT))
        file.seek(0)
        for size in _chunk_sizes(header.size):
            if len(chunk := file.read(size)) < size:
                raise OutageError(f"{name} became shorter while it was being read")
            self._write(chunk)
        self._write(bytes(-header.size % tarfile.BLOCKSIZE))

    def add_bytes(self, name: str, data: bytes) -> None:
        self.add(name, io.BytesIO(data))

    def finish(self) -> None:
        self.add_bytes(_LAST, b"")
        self._write(bytes(2 * tarfile.BLOCKSIZE))
        self._stream.flush()

    def _write(self, data: bytes) -> None:
        self._digest.update(data)
        self._stream.write(data)


class ArchiveReader:
    """Raises `UnreadableError` for all that is not a whole archive."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._digest = hashlib.sha256()
        self.position = 0
        try:
            header = self._next_header()
            is_ours = header.name == _FIRST and header.size <= _MAX_LABEL_BYTES
        except UnreadableError:
            is_ours = False
        if not is_ours:
            raise UnreadableError("it is not an archive from `dimts export`; if you compressed it, unpack that first")
        try:
            found = msgspec.json.decode(b"".join(self._contents(header)), type=_Label).format
        except (msgspec.DecodeError, UnicodeError) as error:
            raise self._damaged() from error
        if found > FORMAT:
            raise UnreadableError(f"it has format {found}, from a newer dimts; upgrade to import it")

    def members(self, scratch: Path) -> Iterator[Member]:
        header = self._next_header()
        while header.name != _LAST:
            member = Member(header.name, scratch / uuid.uuid4().hex)
            with member.path.open("wb") as file:
                file.writelines(self._contents(header))
            header = self._next_header()
            yield member
        self._check_end()

    def check(self) -> None:
        while (header := self._next_header()).name != _LAST:
            for _ in self._contents(header):
                pass
        self._check_end()

    def _next_header(self) -> tarfile.TarInfo:
        expected = self._digest.hexdigest()
        try:
            header = tarfile.TarInfo.frombuf(self._read(tarfile.BLOCKSIZE), "utf-8", "replace")
        except tarfile.HeaderError as error:
            raise self._damaged() from error
        if header.linkname != expected or header.type != tarfile.REGTYPE or header.size < 0:
            raise self._damaged()
        return header

    def _contents(self, header: tarfile.TarInfo) -> Iterator[bytes]:
        yield from map(self._read, _chunk_sizes(header.size))
        self._read(-header.size % tarfile.BLOCKSIZE)

    def _read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._digest.update(data)
        self.position += len(data)
        if len(data) < size:
            raise UnreadableError(f"it is cut short after {self.position:,} bytes; export or copy it again")
        return data

    def _check_end(self) -> None:
        if any(self._stream.read(tarfile.RECORDSIZE)):
            raise UnreadableError("something else follows its end; import joined archives one at a time")

    def _damaged(self) -> UnreadableError:
        return UnreadableError(f"it is damaged before byte {self.position:,}; export or copy it again")


def _chunk_sizes(size: int) -> Iterator[int]:
    return (min(_CHUNK_BYTES, size - start) for start in range(0, size, _CHUNK_BYTES))
