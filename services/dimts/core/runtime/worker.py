"""The one loop that runs every stage: claim a record, keep its lease, store the result or the failure."""

import asyncio
import errno
import logging
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol

from msgspec.structs import replace

from dimts.core.domain.errors import DimtsError, OutageError, PermanentError
from dimts.core.domain.ports import R, Where
from dimts.core.domain.record import Stage
from dimts.core.domain.store import Store

log = logging.getLogger(__name__)

Progress = Callable[[float], None]


class Handler(Protocol[R]):
    """One stage's own logic. Doing the same job twice must change nothing."""

    @property
    def kind(self) -> type[R]: ...

    @property
    def stage(self) -> Stage: ...

    @property
    def concurrency(self) -> int: ...

    async def handle(self, record: R, progress: Progress) -> Callable[[R], R]:
        """Make the results durable, then return the change to the record, which ends in `queued(next stage)`.

        The change is applied to the record as it is by then, unless someone has queued it afresh meanwhile.
        """

    async def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class WorkerOptions:
    lease_seconds: float = 12  # renewed while the job runs, so this is how long a killed worker's job waits
    max_attempts: int = 5
    first_retry_seconds: float = 1  # doubles with each attempt
    outage_seconds: float = 2
    patience_seconds: float = 10  # an outage that lasts longer is logged, and again each minute
    poll_seconds: float = 0.05
    sweep_seconds: float = 30  # while busy; an idle worker sweeps at every poll


class Worker(Generic[R]):
    def __init__(self, store: Store, handler: Handler[R], options: WorkerOptions | None = None) -> None:
        self._store = store
        self._handler = handler
        self._options = options or WorkerOptions()
        self._table = store.catalog.table(handler.kind)
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._swept_at = 0.0
        self._outage_seen_at = self._outage_due_at = 0.0

    async def run(self) -> None:
        """Until cancelled. Jobs in hand are then given back, at no cost to their attempts."""
        pause = self._options.poll_seconds
        try:
            while True:
                busy = await self._take_work() or self._jobs
                pause = self._options.poll_seconds if busy else min(1.2 * pause, 10 * self._options.poll_seconds)
                if self._jobs:
                    await asyncio.wait(self._jobs.values(), timeout=pause, return_when=asyncio.FIRST_COMPLETED)
                else:
                    await asyncio.sleep(pause)
        finally:
            for job in self._jobs.values():
                job.cancel()
            await asyncio.gather(*self._jobs.values(), return_exceptions=True)
            await self._handler.close()

    async def _take_work(self) -> bool:
        self._jobs = {record_id: job for record_id, job in self._jobs.items() if not job.done()}
        if not (room := self._handler.concurrency - len(self._jobs)):
            return False
        claiming = asyncio.ensure_future(asyncio.to_thread(self._claim, room, set(self._jobs)))
        try:
            claimed = await asyncio.shield(claiming)
        except asyncio.CancelledError:
            for record in await claiming:
                await self._settle(record, self._given_back)
            raise
        self._jobs |= {record.id: asyncio.create_task(self._work_on(record)) for record in claimed}
        return bool(claimed)

    def _claim(self, room: int, in_hand: set[str]) -> list[R]:
        """The attempt is counted before the work starts, so a file that kills its worker is set aside in the end."""
        stage = self._handler.stage
        try:
            ids = self._store.bus.receive(stage, room)
            if (not ids or time.time() > self._swept_at + self._options.sweep_seconds) and self._sweep(in_hand):
                ids += self._store.bus.receive(stage, room - len(ids))
            found = self._table.get([one for one in ids if one not in in_hand]) if ids else {}
            records = (found[one] for one in dict.fromkeys(ids) if one in found)
            ready = [self._leased(r) for r in records if r.stage == stage and not r.dead and r.due <= time.time()]
            return [record for record in self._table.swap(ready) if not record.dead] if ready else []
        except OutageError as error:
            self._report_outage(error)
            time.sleep(self._options.outage_seconds)
            return []

    def _sweep(self, in_hand: set[str]) -> bool:
        """Send again for overdue work: retries, revisits, lost messages and the jobs of dead workers."""
        self._swept_at = time.time()
        where: Where = {"stage": self._handler.stage, "dead": False}
        overdue = self._table.scan(where, order_by="due", up_to=self._swept_at, limit=self._handler.concurrency + 100)
        for urgent in (True, False):
            if ids := [record.id for record in overdue if record.urgent == urgent and record.id not in in_hand]:
                self._store.bus.send(self._handler.stage, ids, urgent=urgent)
        return bool(overdue)

    def _leased(self, record: R) -> R:
        if record.attempts >= self._options.max_attempts:
            reason = f"its worker died {record.attempts} times"
            return replace(record, dead=True, lease="", failure=record.failure or reason)
        due = time.time() + self._options.lease_seconds
        return replace(record, lease=uuid.uuid4().hex, due=due, attempts=record.attempts + 1, progress=0.0)

    async def _work_on(self, record: R) -> None:
        shares = [0.0]
        job = asyncio.create_task(self._handler.handle(record, lambda share: shares.__setitem__(0, share)))
        change: Callable[[R], R] = self._given_back
        try:
            while not (await asyncio.wait([job], timeout=self._options.lease_seconds / 8))[0]:
                due = time.time() + self._options.lease_seconds
                if not await self._settle(record, lambda now: replace(now, due=due, progress=shares[0])):  # noqa: B023
                    return
            change = job.result()
        except Exception as error:
            change = self._after_failure(record, error)
        finally:
            ending = asyncio.create_task(self._end(job, record, change))
            try:
                await asyncio.shield(ending)
            finally:
                await ending  # also at shutdown, or a finished job's result would be lost

    async def _end(self, job: asyncio.Task[Callable[[R], R]], record: R, change: Callable[[R], R]) -> None:
        job.cancel()
        await asyncio.gather(job, return_exceptions=True)
        await self._settle(record, change)

    async def _settle(self, record: R, change: Callable[[R], R]) -> bool:
        """Apply the change if the lease is still ours. False means that it is known to be lost."""

        def if_ours(current: R) -> R | None:
            return change(current) if current.lease == record.lease else None

        try:
            return bool(await asyncio.to_thread(self._store.update, self._handler.kind, record.id, if_ours))
        except OutageError as error:
            log.warning("%s of %s could not be saved: %s", self._handler.stage, record.id, error)
            return True

    def _report_outage(self, error: OutageError) -> None:
        now = time.time()
        if now > self._outage_seen_at + self._options.patience_seconds + 60:  # the last one is over
            self._outage_due_at = now + self._options.patience_seconds
        self._outage_seen_at = now
        if now >= self._outage_due_at:
            self._outage_due_at = now + 60
            log.warning("The %s stage is waiting: %s", self._handler.stage, error)

    def _given_back(self, record: R, wait_seconds: float = 0) -> R:
        return replace(record, lease="", attempts=record.attempts - 1, due=time.time() + wait_seconds, progress=0.0)

    def _after_failure(self, record: R, error: Exception) -> Callable[[R], R]:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            error = OutageError("the disk is full")
        if isinstance(error, OutageError):
            self._report_outage(error)
            return lambda now: replace(self._given_back(now, self._options.outage_seconds), failure=str(error))
        reason = str(error)
        if not isinstance(error, DimtsError):
            log.error("%s of %s failed", self._handler.stage, record.id, exc_info=error)
            reason = f"unexpected {type(error).__name__}: {error}"
        dead = isinstance(error, PermanentError) or record.attempts >= self._options.max_attempts
        due = time.time() + self._options.first_retry_seconds * 2 ** (record.attempts - 1)
        return lambda now: replace(now, lease="", due=due, failure=reason, dead=dead, progress=0.0)
