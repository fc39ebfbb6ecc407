"""Builds the whole index again from the stored transcripts. Nothing is recognised again."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from dimts.core.domain.errors import NotFoundError, OutageError, UnreadableError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.search import analysis
from dimts.core.search.index import Entry, Index

INDEXED = (State.TRANSCRIBED, State.SEARCHABLE)


@dataclass(slots=True)
class Rebuilt:
    recordings: int = 0
    duration_ms: int = 0
    left_out: dict[str, str] = field(default_factory=dict)  # recording id: why


def rebuild(
    store: Store, index: Index, *, stop: threading.Event | None = None, on_each: Callable[[], object] = lambda: None
) -> Rebuilt:
    report = Rebuilt()

    def entries() -> Iterator[Entry]:
        for recording in store.every(Recording, {}):
            if stop and stop.is_set():
                raise OutageError("the rebuilding of the index was stopped")
            if recording.state not in INDEXED:
                continue
            try:
                yield analysis.entry(recording, store.transcript(recording.id))
                report.recordings += 1
                report.duration_ms += recording.duration_ms
            except (NotFoundError, UnreadableError) as error:
                report.left_out[recording.id] = str(error)
            on_each()

    index.rebuild(entries(), analysis.VERSION)
    return report
