"""A process's own folder for files in passing."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def own_scratch(root: Path) -> Iterator[Path]:
    """A folder that is locked while its process lives, so that the next one can clear what a killed one left."""
    root.mkdir(parents=True, exist_ok=True)
    for left in root.glob("dimts-*/"):
        _clear_if_abandoned(left)
    own = root / f"dimts-{uuid.uuid4().hex}"
    try:
        with FileLock(own.with_suffix(".lock")):
            own.mkdir()
            yield own
    finally:
        _clear_if_abandoned(own)


def _clear_if_abandoned(folder: Path) -> None:
    lock = folder.with_suffix(".lock")
    with suppress(Timeout, OSError):
        with FileLock(lock, blocking=False):
            shutil.rmtree(folder, ignore_errors=True)
        lock.unlink(missing_ok=True)
