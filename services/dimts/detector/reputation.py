"""Whether a source's record so far says that its next recording will be Amharic."""

import time

from dimts.core.domain.recording import State
from dimts.core.domain.store import Store

_FEWEST_KEPT = 10
_KEPT_SHARE = 0.9
_FRESH_SECONDS = 60  # counting a large source for each of its recordings would take quadratic time


class Reputations:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, tuple[float, bool]] = {}

    def is_amharic(self, source_id: str) -> bool:
        until, answer = self._known.get(source_id, (0.0, False))
        if source_id and time.monotonic() >= until:
            counts = self._store.recordings.count({"source_id": source_id}, by="state")
            kept = counts.get(State.SEARCHABLE, 0)
            answer = kept >= _FEWEST_KEPT and kept >= _KEPT_SHARE * (kept + counts.get(State.REFUSED, 0))
            self._known[source_id] = (time.monotonic() + _FRESH_SECONDS * (kept >= _FEWEST_KEPT), answer)
        return answer
