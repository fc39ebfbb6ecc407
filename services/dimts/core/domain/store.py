"""A collection's ports together, and the few ways in which every service uses them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from dimts.core.domain import keys
from dimts.core.domain.errors import NotFoundError, OutageError
from dimts.core.domain.ports import Blobs, Bus, Catalog, R, Table, Where
from dimts.core.domain.record import Record, Stage
from dimts.core.domain.recording import Recording
from dimts.core.domain.transcript import Transcript

_PAGE = 1000


@dataclass(frozen=True, slots=True)
class Store:
    catalog: Catalog
    bus: Bus
    blobs: Blobs
    scratch: Path  # this process's own; what it leaves there is cleared away after it ends

    @property
    def recordings(self) -> Table[Recording]:
        return self.catalog.table(Recording)

    def find(self, kind: type[R], record_id: str) -> R | None:
        return self.catalog.table(kind).get([record_id]).get(record_id)

    def every(self, kind: type[R], where: Where) -> Iterator[R]:
        after = None
        while page := self.catalog.table(kind).scan(where, after=after, limit=_PAGE):
            yield from page
            after = page[-1]

    def submit(self, record: R) -> bool:
        """Store a record if its id is new, and tell the workers of its stage."""
        created = self.catalog.table(type(record)).create([record])
        self.announce(created)
        return bool(created)

    def update(self, kind: type[R], record_id: str, change: Callable[[R], R | None]) -> R | None:
        """Apply `change` to the current record, again if another writer came between.

        Returns what was stored, or None if there is no such record or `change` returned None.
        """
        while (current := self.find(kind, record_id)) and (changed := change(current)):
            if stored := self.catalog.table(kind).swap([changed]):
                self.announce(stored)
                return stored[0]
        return None

    def announce(self, records: Sequence[Record]) -> None:
        for record in records:
            if record.stage != Stage.DONE and not record.lease and not record.dead:
                with suppress(OutageError):  # the record is stored, so a sweep will find it
                    self.bus.send(record.stage, [record.id], urgent=record.urgent)

    def has(self, key: str) -> bool:
        try:
            self.blobs.size(key)
        except NotFoundError:
            return False
        return True

    def read_or_empty(self, key: str) -> bytes:
        try:
            return self.blobs.read(key)
        except NotFoundError:
            return b""

    def original(self, recording: Recording) -> AbstractContextManager[Path]:
        """The audio as it was found: the user's own file, or the download. An imported file is a download too."""
        if recording.local_path and not self.has(keys.download(recording.id)):
            return nullcontext(Path(recording.local_path))
        return self.blobs.local(keys.download(recording.id))

    def transcript(self, recording_id: str) -> Transcript:
        return Transcript.from_bytes(self.transcript_bytes(recording_id))

    def transcript_bytes(self, recording_id: str) -> bytes:
        """The operator's correction, if there is one."""
        with suppress(NotFoundError):
            return self.blobs.read(keys.correction(recording_id))
        return self.blobs.read(keys.transcript(recording_id))
