"""Makes the index, and the blobs, agree with what the catalog says of one recording."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace as copied

from msgspec.structs import replace

from dimts.core.domain import keys
from dimts.core.domain.copies import at_rest, write_copy
from dimts.core.domain.errors import NotFoundError, PermanentError
from dimts.core.domain.parallel import for_each
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.runtime.worker import Progress
from dimts.core.search import analysis
from dimts.core.search.index import EntriesRefusedError, Entry, Index
from dimts.indexer.rebuild import INDEXED, rebuild

_TICK_SECONDS = 1e-5

_Change = tuple[Recording, Entry | None]  # without an entry, the recording is dropped
_Outcomes = dict[str, Recording | str]  # for each id: its record as written, or why the index refused it


class Indexer:
    """A commit costs the same for one recording as for many, so jobs that are in hand together share one."""

    kind = Recording
    stage = Stage.INDEX
    concurrency = 64

    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index
        self._analysing = asyncio.Lock()
        self._committing = asyncio.Lock()
        self._gathering: tuple[dict[str, _Change], asyncio.Task[_Outcomes]] | None = None
        self._closing = threading.Event()

    async def handle(self, record: Recording, progress: Progress) -> Callable[[Recording], Recording]:
        async with self._analysing:  # more threads would only take turns, and starve the rest of the process
            entry = await asyncio.to_thread(self._entry, record)
        indexed = await self._commit_with_others(record, entry)

        def done(current: Recording) -> Recording:
            return replace(current, state=indexed.state, searchable_at=indexed.searchable_at).queued(Stage.DONE)

        return done

    async def close(self) -> None:
        self._closing.set()
        async with self._committing:
            self._index.close()

    def _entry(self, record: Recording) -> Entry | None:
        if record.state not in INDEXED:
            return None
        try:
            return analysis.entry(record, self._store.transcript(record.id))
        except NotFoundError as error:
            raise PermanentError("its transcript is missing; reprocess it") from error

    async def _commit_with_others(self, record: Recording, entry: Entry | None) -> Recording:
        if self._gathering is None:
            changes: dict[str, _Change] = {}
            self._gathering = (changes, asyncio.create_task(self._commit_in_turn(changes)))
        changes, commit = self._gathering
        changes[record.id] = (record, entry)
        if isinstance(outcome := (await asyncio.shield(commit))[record.id], str):
            raise PermanentError(outcome)
        return outcome

    async def _commit_in_turn(self, changes: dict[str, _Change]) -> _Outcomes:
        async with self._committing:
            async with self._analysing:  # those who already wait their turn there join this commit
                self._gathering = None
            return {} if self._closing.is_set() else await asyncio.to_thread(self._commit, list(changes.values()))

    def _commit(self, changes: Sequence[_Change]) -> _Outcomes:
        if self._index.snapshot().analyser != analysis.VERSION:
            rebuild(self._store, self._index, stop=self._closing)
        now = time.time()
        entries = [
            # No two share an instant, so that one can stand as a cursor.
            copied(entry, recording=_searchable(record, now + number * _TICK_SECONDS))
            for number, (record, entry) in enumerate(changes)
            if entry
        ]
        dropped = [record for record, entry in changes if not entry]
        refused: _Outcomes = {}
        try:
            self._index.write(entries, [record.id for record in dropped])
        except EntriesRefusedError as error:
            refused |= error.reasons
        written = [*dropped, *(entry.recording for entry in entries if entry.recording.id not in refused)]
        for_each(self._settle_blobs, settled := self._still_true(written))
        self._still_true(settled)  # for a change that came while the blobs were written
        return refused | {record.id: record for record in written}

    def _still_true(self, written: Sequence[Recording]) -> list[Recording]:
        """The others are queued again: another indexer may have finished their newer jobs before we wrote."""
        current = self._store.recordings.get([record.id for record in written])
        changed = {one.id for one in written if one.id in current and _facts(current[one.id]) != _facts(one)}
        for recording_id in changed:
            self._store.update(Recording, recording_id, _queued_again)
        return [record for record in written if record.id not in changed]

    def _settle_blobs(self, record: Recording) -> None:
        blobs = self._store.blobs
        write_copy(self._store, record.queued(Stage.DONE))
        if record.state != State.FOUND:
            blobs.delete(keys.download(record.id))
        if record.state in (State.REFUSED, State.REMOVED):
            for key in (keys.captions, keys.correction, keys.spans, keys.playback, keys.transcript):
                blobs.delete(key(record.id))
        if record.state == State.REFUSED:  # a removed one's holds no sound, and keeps its twins out
            blobs.delete(keys.fingerprint(record.id))


def renew_if_outdated(store: Store, index: Index) -> None:
    """After an upgrade, or with the index lost. Any one job has the indexer that takes it build the whole index."""
    if index.snapshot().analyser != analysis.VERSION:
        for record in store.recordings.scan({"state": State.SEARCHABLE}, limit=10):
            store.update(Recording, record.id, _queued_again)


def _facts(record: Recording) -> Recording:
    """All but what indexing itself changes."""
    state = State.SEARCHABLE if record.state in INDEXED else record.state
    return at_rest(replace(record, stage=Stage.DONE, state=state, searchable_at=0))


def _queued_again(record: Recording) -> Recording | None:
    return record.queued(Stage.INDEX) if record.stage in (Stage.INDEX, Stage.DONE) else None


def _searchable(record: Recording, now: float) -> Recording:
    return replace(record, state=State.SEARCHABLE, searchable_at=record.searchable_at or now)
