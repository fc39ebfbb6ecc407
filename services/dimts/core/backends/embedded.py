"""Opens a data folder as a collection. Several commands may have one open at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dimts.core.backends.folder_blobs import FolderBlobs
from dimts.core.backends.opened import Backends
from dimts.core.backends.scratch import own_scratch
from dimts.core.backends.sqlite_bus import SqliteBus
from dimts.core.backends.sqlite_catalog import SqliteCatalog
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.store import Store

if TYPE_CHECKING:
    from dimts.core.search.index import Index


@contextmanager
def open_store(data: Path) -> Iterator[Store]:
    data = data.expanduser().resolve()
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(own_scratch(data / "scratch"))
        except OSError as error:
            raise InvalidError(f"cannot use {data} as the data folder: {error.strerror}") from error
        catalog, bus = SqliteCatalog(data / "catalog.sqlite"), SqliteBus(data / "bus.sqlite")
        yield Store(catalog, bus, FolderBlobs(data / "blobs", scratch), scratch)


def in_folder(store: Store, data: Path) -> Backends:
    def open_index() -> "Index":
        from dimts.core.backends.tantivy_index import TantivyIndex

        return TantivyIndex(data / "index")

    return Backends(store, open_index)
