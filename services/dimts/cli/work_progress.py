"""How far the work on some sources has come, and how long the rest will take."""

import time
from collections import Counter, deque
from collections.abc import Callable, Collection
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from dimts.cli.accounts import counted, duration, note
from dimts.core.admin.status import Backlog
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import State
from dimts.core.domain.store import Store

_DETECTION_SHARE = 0.3  # of the work on one recording
_LOG_SECONDS = 15
_MEASURED_SECONDS = 600


class WorkProgress:
    """A bar on a terminal; elsewhere a line now and then."""

    def __init__(self, store: Store, source_ids: Collection[str]) -> None:
        self._store = store
        self._source_ids = source_ids
        self._live = Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
        self._history: deque[tuple[float, float]] = deque()
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        if self._live.console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, backlog: Backlog, why_held: Callable[[], str]) -> None:
        if not self._live.is_started and time.monotonic() < self._logged_at + _LOG_SECONDS and self._history:
            return
        states = self._states()
        done, left = self._work(backlog, states)
        seconds_left = time_left(self._history, time.monotonic(), done, left)
        parts = [f"{states[State.SEARCHABLE]:,} kept", f"{states[State.REFUSED]:,} refused"]
        parts.append(f"{backlog.files + sum(backlog.recordings.values()):,} to go")
        if backlog.pages:
            parts.append(f"{counted(backlog.pages, 'page')} to read")
        if seconds_left is not None:
            parts.append(f"{'at least' if backlog.pages else 'about'} {duration(seconds_left)} left")
        if backlog.files and (reason := why_held()):
            parts.append(f"fetching waits: {reason}")
        if self._live.is_started:
            row = Table.grid(padding=(0, 1))
            row.add_row(ProgressBar(done + left or None, done, width=20), Text(", ".join(parts)))
            self._live.update(row, refresh=True)
        elif len(self._history) > 1:
            self._logged_at = time.monotonic()
            note(", ".join(parts))

    def _states(self) -> Counter[object]:
        states = Counter[object]()
        for state in (State.SEARCHABLE, State.REFUSED):
            counts = self._store.recordings.count({"state": state}, by="source_id")
            states[state] = int(sum(counts.get(one, 0) for one in self._source_ids))
        return states

    def _work(self, backlog: Backlog, states: Counter[object]) -> tuple[float, float]:
        """Done and left, in recordings. Those in hand count by their progress."""
        judged = backlog.recordings[Stage.TRANSCRIBE]
        done = states.total() + backlog.recordings[Stage.INDEX] + _DETECTION_SHARE * judged
        total = states.total() + sum(backlog.recordings.values()) + backlog.files
        for stage, share in ((Stage.DETECT, _DETECTION_SHARE), (Stage.TRANSCRIBE, 1 - _DETECTION_SHARE)):
            leased = self._store.recordings.scan(
                {"stage": stage, "dead": False}, order_by="due", descending=True, limit=8
            )
            done += share * sum(one.progress for one in leased if one.source_id in self._source_ids)
        return done, max(0, total - done)


def time_left(history: deque[tuple[float, float]], now: float, done: float, left: float) -> float | None:
    """At the pace of the last minutes, which `history` keeps. None until there is a pace."""
    history.append((now, done))
    while len(history) > 2 and history[1][0] < now - _MEASURED_SECONDS:
        history.popleft()
    since, done_before = history[0]
    return left * (now - since) / (done - done_before) if left and done > done_before and now - since >= 3 else None
