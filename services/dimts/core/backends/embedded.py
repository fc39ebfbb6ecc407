"""Opens a data folder as a collection. Several commands may have one open at once."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dimts.core.backends.folder_blobs import FolderBlobs
from dimts.core.backends.sqlite_bus import SqliteBus
from dimts.core.backends.sqlite_catalog import SqliteCatalog
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.store import Store


@contextmanager
def open_store(data: Path) -> Iterator[Store]:
    data = data.expanduser().resolve()
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(_own_scratch(data / "scratch"))
        except OSError as error:
            raise InvalidError(f"cannot use {data} as the data folder: {error.strerror}") from error
        catalog, bus = SqliteCatalog(data / "catalog.sqlite"), SqliteBus(data / "bus.sqlite")
        yield Store(catalog, bus, FolderBlobs(data / "blobs", scratch), scratch)


@contextmanager
def _own_scratch(root: Path) -> Iterator[Path]:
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
