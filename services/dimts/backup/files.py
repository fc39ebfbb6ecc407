"""Opens an archive's file, or for `-` a standard stream."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dimts.backup.archive import ArchiveReader
from dimts.core.domain.errors import InvalidError, UnreadableError


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        if str(path) == "-":
            yield _piped(sys.stdin.buffer)
        else:
            with path.expanduser().open("rb") as file:
                yield file
    except UnreadableError as error:
        raise InvalidError(f"cannot import {path}: {error}") from error
    except OSError as error:
        raise InvalidError(f"cannot import {path}: {error.strerror}") from error


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """A file gets its name only when it is whole. Its owner alone can read it: a feed's address may hold a password."""
    try:
        if str(path) == "-":
            yield _piped(sys.stdout.buffer)
            return
        path = path.expanduser().resolve()
        _check_replaceable(path)
        descriptor, unfinished = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            with open(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            os.replace(unfinished, path)
        finally:
            Path(unfinished).unlink(missing_ok=True)
    except OSError as error:  # a broken pipe too, which for other commands is no failure
        raise InvalidError(f"cannot export to {path}: {error.strerror}") from error


def _piped(stream: IO[bytes]) -> IO[bytes]:
    if stream.isatty():
        raise InvalidError("an archive is not text; name a file, or use a pipe")
    return stream


def _check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InvalidError(f"{path} is not an ordinary file; name one, such as collection.dimts")
    try:
        with path.open("rb") as file:
            if file.peek(1):
                ArchiveReader(file)
    except UnreadableError as error:
        raise InvalidError(
            f"{path} holds something other than an archive of this version; choose a new name"
        ) from error
