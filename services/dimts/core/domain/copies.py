"""Copies of records among the blobs, from which `dimts restore` rebuilds a lost catalog."""

from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.parallel import for_each
from dimts.core.domain.ports import R
from dimts.core.domain.record import Record
from dimts.core.domain.recording import Recording
from dimts.core.domain.store import Store


def at_rest(record: R) -> R:
    """Without what changes while workers pass it round."""
    return replace(record.queued(record.stage, not_before=0), version=0, urgent=False)


def write_copy(store: Store, record: Record) -> None:
    store.blobs.write(keys.copy(record.TABLE, record.id), msgspec.json.encode(at_rest(record)))


def keep_copies(store: Store, stored: Sequence[R]) -> None:
    """Of two writers the slower may hold the older record, so each looks again when it has written."""
    while stored:
        for_each(partial(write_copy, store), stored)
        written = {record.id: at_rest(record) for record in stored}
        current = store.catalog.table(type(stored[0])).get(list(written)).values()
        stored = [record for record in current if at_rest(record) != written[record.id]]


def check_catalog(store: Store) -> None:
    """Work on a lost catalog would take removed recordings in again, and write over the copies that say so."""
    key = next(filter(keys.is_copy, store.blobs.keys(keys.RECORDINGS)), "")
    if key and not store.find(Recording, keys.id_in(key)):
        raise InvalidError("the catalog has lost recordings that are still stored; `dimts restore` brings them back")
