"""Writes a collection as an archive, while its services go on changing it."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from dimts.backup import layout
from dimts.backup.archive import ArchiveWriter
from dimts.core.domain import keys
from dimts.core.domain.address import Address, Episode, Lane, Outcome, Role
from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.host import Host
from dimts.core.domain.parallel import in_parallel
from dimts.core.domain.record import Record, Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store
from dimts.core.runtime.api.keys import Key
from dimts.core.runtime.worker import Progress
from dimts.core.speech.adopted import adopted

_PART_BYTES = 500_000
_VISIT_SECONDS = 300  # from the start of a page's visit until scans show what it found


def export(store: Store, stream: IO[bytes], progress: Progress = lambda _: None) -> Counter[State]:
    """Returns how many recordings it wrote. The order lets an import that stops anywhere leave a sound collection."""
    archive, started_at = ArchiveWriter(stream), time.time()
    for kind in (Key, Ban, Source):
        _add_records(archive, store.every(kind, {}))

    states, total = Counter[State](), sum(store.recordings.count({}, by="state").values())
    for recording, files, held in in_parallel(partial(_opened, store), store.every(Recording, {})):
        with held:
            archive.add_bytes(keys.recording(recording.id), msgspec.json.encode(recording))
            for key, file in files.items():
                archive.add(key, file)
        states[recording.state] += 1
        progress(states.total() / max(total, states.total()))

    _add_records(archive, _addresses(store, archive, started_at))
    _add_records(archive, store.every(Episode, {}))
    _add_records(archive, store.every(Host, {}))
    for key, text in in_parallel(partial(_read, store), store.blobs.keys(keys.PAGE_TEXT)):
        if text:
            archive.add_bytes(key, text)

    if (language := adopted(store.blobs)).model:
        with store.blobs.local(language.key) as path, path.open("rb") as file:
            archive.add(layout.LANGUAGE_MODEL, file)
    archive.add_bytes(layout.LANGUAGE_CHOICE, msgspec.json.encode(language))
    archive.finish()
    return states


def _add_records(archive: ArchiveWriter, records: Iterable[Record]) -> None:
    remaining = iter(records)
    for part in count(1):
        lines, table = bytearray(), ""
        while len(lines) < _PART_BYTES and (record := next(remaining, None)):
            lines += msgspec.json.encode(record) + b"\n"
            table = record.TABLE
        if not lines:
            return
        archive.add_bytes(layout.records_name(table, part), bytes(lines))


def _opened(store: Store, scanned: Recording) -> tuple[Recording, dict[str, IO[bytes]], ExitStack]:
    """The record is read last. Whatever it has come to by then, these blobs let its work go on."""
    files: dict[str, IO[bytes]] = {}
    with ExitStack() as held:
        for key in _blobs_of(scanned):
            with suppress(NotFoundError, FileNotFoundError):
                files[key] = held.enter_context(held.enter_context(store.blobs.local(key)).open("rb"))
        if scanned.stage == Stage.DETECT and scanned.local_path and keys.download(scanned.id) not in files:
            with suppress(OSError):  # the other machine may not have it
                if (path := Path(scanned.local_path)).is_file() and content_id(path) == scanned.id:
                    files[keys.download(scanned.id)] = held.enter_context(path.open("rb"))
        recording = store.find(Recording, scanned.id) or scanned
        return recording, {key: files[key] for key in _blobs_of(recording) if key in files}, held.pop_all()


def _blobs_of(recording: Recording) -> list[str]:
    if recording.state == State.REMOVED:
        return [keys.fingerprint(recording.id)]
    return [] if recording.state == State.REFUSED else [key(recording.id) for key in layout.RECORDING_BLOBS]


def _addresses(store: Store, archive: ArchiveWriter, started_at: float) -> Iterator[Address]:
    for address in store.every(Address, {}):
        if address.role is Role.CAPTIONS and address.outcome == Outcome.READ:  # kept under it until its audio comes
            key, captions = _read(store, keys.captions(address.origin_id or address.id))
            if captions:
                archive.add_bytes(key, captions)
        elif address.checked_at > started_at - _VISIT_SECONDS and _leads_on(address):
            # The scan may have passed the places of its links before they were stored.
            address = replace(address.forgotten(), due=min(address.due, started_at))
        yield address


def _leads_on(address: Address) -> bool:
    return address.lane == Lane.RESTING and address.outcome in (Outcome.READ, Outcome.REDIRECTED)


def _read(store: Store, key: str) -> tuple[str, bytes]:
    return key, store.read_or_empty(key)
