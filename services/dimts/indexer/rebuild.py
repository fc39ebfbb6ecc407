"""Builds the whole index again from the stored transcripts. Nothing is recognised again."""

import gc
import multiprocessing
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field

from dimts.core.domain.errors import NotFoundError, OutageError, UnreadableError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Transcript
from dimts.core.runtime.child import follow_parent
from dimts.core.runtime.cores import available_cores
from dimts.core.runtime.worker import Progress
from dimts.core.search import analysis
from dimts.core.search.index import EntriesRefusedError, Entry, Index

INDEXED = (State.TRANSCRIBED, State.SEARCHABLE)

RECORDINGS_A_PROCESS = 500  # fewer do not pay for its start
_MAX_PROCESSES = 6  # more would only wait for the index's writers


@dataclass(slots=True)
class Rebuilt:
    recordings: int = 0
    duration_ms: int = 0
    left_out: dict[str, str] = field(default_factory=dict)  # recording id: why


def rebuild(
    store: Store, index: Index, *, stop: threading.Event | None = None, progress: Progress = lambda _: None
) -> Rebuilt:
    report = Rebuilt()
    counts = store.recordings.count({}, by="state")
    total = int(sum(counts.get(state, 0) for state in INDEXED))
    processes = min(available_cores(), _MAX_PROCESSES, total // RECORDINGS_A_PROCESS)

    def started(pool: Executor) -> Iterator[tuple[Recording, Future[Entry]]]:
        for recording in store.every(Recording, {}):
            if stop and stop.is_set():
                raise OutageError("the rebuilding of the index was stopped")
            try:
                if recording.state in INDEXED:
                    yield recording, pool.submit(_entry, recording, store.transcript_bytes(recording.id))
            except NotFoundError:
                report.left_out[recording.id] = "its transcript is missing"

    def entries(pool: Executor) -> Iterator[Entry]:
        for recording, job in _ahead(started(pool), 4 * processes + 4):
            try:
                entry = job.result()
            except UnreadableError as error:
                report.left_out[recording.id] = str(error)
                continue
            yield entry
            report.recordings += 1
            report.duration_ms += recording.duration_ms
            progress(report.recordings / max(total, report.recordings))

    with _pool(processes) as pool:
        try:
            index.rebuild(entries(pool), analysis.VERSION)
        except EntriesRefusedError as error:
            report.left_out |= error.reasons
            report.recordings -= len(error.reasons)
            report.duration_ms -= sum(one.duration_ms for one in store.recordings.get(list(error.reasons)).values())
    return report


def _pool(processes: int) -> Executor:
    if processes < 2:
        return ThreadPoolExecutor(1)
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _prepare_process)


def _prepare_process() -> None:
    follow_parent()
    gc.disable()  # analysis makes no cycles, and the collector would walk its caches again and again


def _entry(recording: Recording, transcript: bytes) -> Entry:
    return analysis.entry(recording, Transcript.from_bytes(transcript))


def _ahead(jobs: Iterable[tuple[Recording, Future[Entry]]], count: int) -> Iterator[tuple[Recording, Future[Entry]]]:
    waiting: deque[tuple[Recording, Future[Entry]]] = deque()
    for job in jobs:
        waiting.append(job)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting
