"""The embedded index: two Tantivy indexes, of recordings and of passages, and a flat file of sheets beside them.

They lie in one folder for each build. `current.json` names the build in use, and is rewritten after every commit,
which is how readers in any process know to look again.
"""

import mmap
import os
import shutil
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
import tantivy
from filelock import FileLock, Timeout

from dimts.core.backends import tantivy_schema as schema
from dimts.core.backends.folder_blobs import FolderBlobs
from dimts.core.backends.tantivy_snapshot import TantivySnapshot, map_sheets
from dimts.core.domain.errors import NotFoundError, OutageError
from dimts.core.search.index import Entry
from dimts.core.search.sheet import ROW_BYTES, Sheet

FORMAT = 2
_CURRENT, _SHEETS, _PARTS = "current.json", "sheets", ("recordings", "passages")
_SHEETS_START = b"dimts sheets\0\0\0\0"
_HEAP_BYTES = 600_000_000  # for each of two writers, and only as needed; less makes more segments to merge and search
_PATIENCE_SECONDS = 1
_MOST_READ = ("*/*.term", "*/*.fast", "*/*.fieldnorm", "*/*.store", "recordings/*.idx", "recordings/*.pos")
_WARMED_BYTES = 1_500_000_000


class _Current(msgspec.Struct):
    format: int
    analyser: str
    build: str
    commit: str


class TantivyIndex:
    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().resolve()
        self._files = FolderBlobs(self._path, self._path)
        self._guard = threading.Lock()
        self._seen: tuple[_Current | None, TantivySnapshot] | None = None
        self._opened: tuple[str, list[tantivy.Index]] | None = None  # each has a thread, so snapshots share them

    def snapshot(self) -> TantivySnapshot:
        with self._guard:
            while True:
                current = self._current()
                if self._seen and self._seen[0] == current:
                    return self._seen[1]
                try:
                    self._seen = (current, self._read(current))
                except (OSError, ValueError):
                    if current == self._current():  # or else a rebuild has just cleared that folder away
                        return self._read(None)

    def write(self, entries: Sequence[Entry], dropped_ids: Sequence[str] = ()) -> None:
        with self._writing():
            before, current = self.snapshot(), self._current()
            if not current or not before.analyser:
                raise OutageError("the index must be built again")
            folder = self._path / current.build
            ids = [*dropped_ids, *(entry.recording.id for entry in entries)]
            old = before.places(ids)
            # Erased before the commit, as a second attempt would no longer know where they lie.
            _erase(folder, [old[one] for one in dropped_ids if one in old])
            with _Batch(folder, _open(folder)).open() as batch:
                batch.drop(ids)
                for entry in entries:
                    place = old.get(entry.recording.id)
                    unchanged = place and before.stored(*place).tobytes() == entry.sheet
                    batch.add(entry, place[0] if place and unchanged else None)
            self._publish(current.analyser, current.build)

    def rebuild(self, entries: Iterable[Entry], analyser: str) -> None:
        with self._writing():
            self._clear_other_builds()
            folder = self._path / f"build-{uuid.uuid4().hex}"
            try:
                kinds = zip(_PARTS, (schema.RECORDINGS, schema.PASSAGES), strict=True)
                indexes = [schema.create(folder / part, kind) for part, kind in kinds]
                (folder / _SHEETS).write_bytes(_SHEETS_START)
                with _Batch(folder, indexes).open() as batch:
                    for entry in entries:
                        batch.add(entry)
                self._publish(analyser, folder.name)
            finally:
                self.close()
                self._clear_other_builds()

    def warm_up(self) -> None:
        """A search reads hundreds of places in these files, which a disk gives far sooner in one sweep."""
        files = (path for pattern in _MOST_READ for path in self._path.glob(f"build-*/{pattern}"))
        room = _WARMED_BYTES
        for path in files:
            with suppress(OSError), path.open("rb", buffering=0) as file:  # a merge may have just removed it
                while room > 0 and (size := len(file.read(1 << 20))):
                    room -= size

    def close(self) -> None:
        with self._guard:
            self._seen = self._opened = None

    def _current(self) -> _Current | None:
        try:
            return msgspec.json.decode(self._files.read(_CURRENT), type=_Current)
        except (NotFoundError, msgspec.DecodeError):
            return None

    def _read(self, current: _Current | None) -> TantivySnapshot:
        """An index that is missing, damaged or of another format reads as one that was never built."""
        if not current or current.format != FORMAT:
            recordings, passages = (tantivy.Index(kind).searcher() for kind in (schema.RECORDINGS, schema.PASSAGES))
            return TantivySnapshot("", recordings, passages, mmap.mmap(-1, 1))
        folder = self._path / current.build
        if not self._opened or self._opened[0] != current.build:
            self._opened = (current.build, _open(folder))
        for index in self._opened[1]:
            index.config_reader("manual")  # a new reader, of the last commit
        recordings, passages = (index.searcher() for index in self._opened[1])
        return TantivySnapshot(current.analyser, recordings, passages, map_sheets(folder / _SHEETS))

    def _publish(self, analyser: str, build: str) -> None:
        self._files.write(_CURRENT, msgspec.json.encode(_Current(FORMAT, analyser, build, uuid.uuid4().hex)))

    def _clear_other_builds(self) -> None:
        """Windows keeps a file that a reader has open; the next rebuild clears it."""
        current = self._current()
        for folder in self._path.glob("build-*"):
            if not current or folder.name != current.build:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            with FileLock(self._path / "writer.lock", timeout=_PATIENCE_SECONDS):
                yield
        except Timeout as error:
            raise OutageError("another dimts command is writing the index") from error
        except OSError as error:
            raise OutageError(f"cannot write the index: {error.strerror}") from error
        except ValueError as error:  # Tantivy's one kind of error
            raise OutageError(f"cannot write the index: {error}") from error


class _Batch:
    """Changes that are committed together, sheets first, so that no document points at what is not yet on disk."""

    _sheets: BinaryIO

    def __init__(self, folder: Path, indexes: Sequence[tantivy.Index]) -> None:
        self._folder = folder
        self._recordings, self._passages = (index.writer(_HEAP_BYTES, num_threads=1) for index in indexes)

    @contextmanager
    def open(self) -> Iterator["_Batch"]:
        try:
            with (self._folder / _SHEETS).open("ab") as self._sheets:
                yield self
                self._sheets.flush()
                os.fsync(self._sheets.fileno())
            self._passages.commit()
            self._recordings.commit()
        finally:
            for writer in (self._passages, self._recordings):
                writer.wait_merging_threads()  # and lets go of Tantivy's own lock

    def drop(self, recording_ids: Sequence[str]) -> None:
        for recording_id in recording_ids:
            self._passages.delete_documents_by_term("id", recording_id)
            self._recordings.delete_documents_by_term("id", recording_id)

    def add(self, entry: Entry, sheet_at: int | None = None) -> None:
        if sheet_at is None:
            self._sheets.write(bytes(-self._sheets.tell() % 8))  # numpy would copy keys that are not aligned
            sheet_at = self._sheets.tell()
            self._sheets.write(entry.sheet)
        self._recordings.add_document(schema.recording_document(entry, sheet_at))
        rows_at = sheet_at + Sheet(entry.sheet).rows_at
        for first, end, grams in entry.passages:
            document = schema.passage_document(entry.recording, grams, first, rows_at + first * ROW_BYTES, end - first)
            self._passages.add_document(document)


def _open(folder: Path) -> list[tantivy.Index]:
    return [tantivy.Index.open(str(folder / part)) for part in _PARTS]


def _erase(folder: Path, places: Iterable[tuple[int, int]]) -> None:
    """The words are gone at once. The room that they took comes back at the next rebuild."""
    with (folder / _SHEETS).open("r+b") as file:
        for at, size in places:
            file.seek(at)
            file.write(bytes(size))
