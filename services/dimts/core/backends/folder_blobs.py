"""The embedded blob store: a folder, written by flushing a scratch file and renaming it."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dimts.core.domain import keys
from dimts.core.domain.errors import NotFoundError, OutageError


class FolderBlobs:
    def __init__(self, root: Path, scratch: Path) -> None:
        """`scratch` must be on the same disk as `root`."""
        self._root = root
        self._scratch = scratch

    def write(self, key: str, data: bytes) -> None:
        unfinished = self._scratch / uuid.uuid4().hex
        try:
            with _translated(key):
                unfinished.write_bytes(data)
            self.move_in(key, unfinished)
        finally:
            unfinished.unlink(missing_ok=True)

    def move_in(self, key: str, source: Path) -> None:
        target = self._path(key)
        with _translated(key):
            with source.open("r+b") as file:
                os.fsync(file.fileno())
            target.parent.mkdir(parents=True, exist_ok=True)
            _replace(source, target)
            _flush_folder(target.parent)

    def read(self, key: str, start: int = 0, end: int | None = None) -> bytes:
        with _translated(key), self._path(key).open("rb") as file:
            file.seek(start)
            return file.read(-1 if end is None else max(0, end - start))

    def size(self, key: str) -> int:
        with _translated(key):
            return self._path(key).stat().st_size

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        self.size(key)
        yield self._path(key)

    def keys(self, prefix: str) -> Iterator[str]:
        for folder, _, names in os.walk(self._path(prefix.rpartition("/")[0])):
            found = (Path(folder, name).relative_to(self._root).as_posix() for name in names)
            yield from (key for key in found if key.startswith(prefix))

    def delete(self, key: str) -> None:
        with _translated(key):
            self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._root / keys.checked(key)


@contextmanager
def _translated(key: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NotFoundError(f"{key} is not stored") from error
    except OSError as error:
        raise OutageError(f"cannot use {key}: {error.strerror}") from error


def _replace(source: Path, target: Path) -> None:
    for _ in range(50 if os.name == "nt" else 0):  # Windows refuses for as long as a reader has the target open
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.04)
    source.replace(target)


def _flush_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals the rename itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
