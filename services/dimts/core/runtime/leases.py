"""The rules by which one worker claims records, and keeps its claims alive."""

import time
import uuid
from collections.abc import Collection, Mapping
from typing import Generic

from msgspec.structs import replace

from dimts.core.domain.ports import R, Table
from dimts.core.runtime.inbox import Inbox


class Leases(Generic[R]):
    def __init__(self, table: Table[R], inbox: Inbox[R], seconds: float, max_attempts: int) -> None:
        self._table = table
        self._inbox = inbox
        self._seconds = seconds
        self._max_attempts = max_attempts
        self._suspect_from = max(1, max_attempts - 2)

    def propose(self, room: int, in_hand: Mapping[str, R], outage_seen_at: float) -> list[R]:
        """Ready records as they are to be stored: leased, or dead if too many workers have died with them.

        The attempt is counted before the work starts, so a file that kills its worker is set aside in the end.
        Of the records that were in hand at several deaths only one is taken at a time, so the innocent survive.
        """
        owners_may_return = time.monotonic() < outage_seen_at + self._seconds / 2  # they could not renew either
        has_suspect = any(one.attempts > self._suspect_from for one in in_hand.values())
        chosen: list[R] = []
        for record in self._inbox.ready(room, in_hand):
            is_suspect = bool(record.lease) and self._suspect_from <= record.attempts < self._max_attempts
            if (record.lease and owners_may_return) or (is_suspect and has_suspect):
                self._inbox.put_off(record.id, self._seconds / 12)
            elif len(chosen) < room:
                has_suspect |= is_suspect
                chosen.append(self._leased(record))
                self._inbox.put_off(record.id, 0)  # until it is no longer in hand
        return chosen

    def renew(self, progress: Mapping[str, float], ids: Collection[str]) -> set[str]:
        """`progress` is by lease. All go in one write, and those that are still ours are returned."""
        kept: set[str] = set()
        while ours := [one for one in self._table.get(list(ids)).values() if one.lease in progress]:
            due = time.time() + self._seconds
            renewed = self._table.swap([replace(one, due=due, progress=progress[one.lease]) for one in ours])
            kept |= {one.lease for one in renewed}
            if not (ids := [one.id for one in ours if one.lease not in kept]):
                break
        return kept

    def _leased(self, record: R) -> R:
        if record.attempts >= self._max_attempts:
            return replace(record, dead=True, lease="", failure=f"its worker died {record.attempts} times")
        due = time.time() + self._seconds
        return replace(record, lease=uuid.uuid4().hex, due=due, attempts=record.attempts + 1, progress=0.0)
