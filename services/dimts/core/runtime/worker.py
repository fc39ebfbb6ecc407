"""The one loop that runs every stage: claim a record, keep its lease, store the result or the failure."""

import asyncio
import errno
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, Protocol, TypeVar

from msgspec.structs import replace

from dimts.core.domain.errors import DimtsError, OutageError, PermanentError
from dimts.core.domain.ports import R
from dimts.core.domain.record import Record, Stage
from dimts.core.domain.store import Store
from dimts.core.runtime.inbox import Inbox
from dimts.core.runtime.leases import Leases

log = logging.getLogger(__name__)

T = TypeVar("T")
Progress = Callable[[float], None]

current_job: ContextVar[tuple[Stage, str] | None] = ContextVar("current_job", default=None)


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
    idle_sweep_seconds: float = 0
    sweep_seconds: float = 30  # while messages keep it busy
    grace_seconds: float = 0  # for the jobs in hand to finish at shutdown


CLUSTER = WorkerOptions(lease_seconds=30, idle_sweep_seconds=3)


class Ending(StrEnum):
    DONE = "done"
    RETRY = "retry"
    DEAD = "dead"
    OUTAGE = "outage"
    GIVEN_BACK = "given_back"
    LOST = "lost"  # someone else has queued or claimed the record meanwhile


@dataclass(frozen=True, slots=True)
class JobEnd:
    stage: Stage
    before: Record
    after: Record | None  # as stored, if it was
    ending: Ending
    seconds: float


@dataclass(slots=True)
class _Job(Generic[R]):
    record: R
    handling: asyncio.Task[Callable[[R], R]] = field(init=False)
    whole: asyncio.Task[None] = field(init=False)  # the handling, and then storing its outcome
    started_at: float = field(default_factory=time.monotonic)
    progress: float = 0.0

    def stop(self) -> None:
        if not self.handling.cancelling():  # a second time would cut its clean-up short
            self.handling.cancel()


class Worker(Generic[R]):
    def __init__(
        self,
        store: Store,
        handler: Handler[R],
        options: WorkerOptions | None = None,
        on_end: Callable[[JobEnd], None] = lambda _: None,
    ) -> None:
        self._store = store
        self._handler = handler
        self._options = options = options or WorkerOptions()
        self._on_end = on_end
        self._table = store.catalog.table(handler.kind)
        self._inbox = Inbox(store, handler.kind, handler.stage, options.idle_sweep_seconds, options.sweep_seconds)
        self._leases = Leases(self._table, self._inbox, options.lease_seconds, options.max_attempts)
        self._threads = ThreadPoolExecutor(2)  # its own, so that jobs that use up the loop's cost no lease
        self._jobs: dict[str, _Job[R]] = {}
        self._stirred = asyncio.Event()
        self._is_stopping = self._is_out_of_time = False
        self._outage_seen_at = self._outage_due_at = -math.inf

    @property
    def in_hand(self) -> int:
        return len(self._jobs)

    async def run(self) -> None:
        """Until cancelled. Jobs in hand that outlast the grace are then given back, at no cost to their attempts."""
        taking, renewing = asyncio.create_task(self._keep_taking()), asyncio.create_task(self._keep_renewing())
        try:
            for failed in (await asyncio.wait([taking, renewing], return_when=asyncio.FIRST_COMPLETED))[0]:
                failed.result()
        finally:
            stopping = asyncio.create_task(self._stop(taking, renewing))
            try:
                await asyncio.shield(stopping)
            finally:
                await stopping  # also when cancelled again, or a finished job's result would be lost

    async def _stop(self, taking: asyncio.Task[None], renewing: asyncio.Task[None]) -> None:
        self._is_stopping = True
        self._stirred.set()
        await asyncio.wait([taking, *(job.whole for job in self._jobs.values())], timeout=self._options.grace_seconds)
        self._is_out_of_time = True
        for job in self._jobs.values():
            job.stop()
        await asyncio.wait([taking])
        await asyncio.gather(*(job.whole for job in self._jobs.values()), return_exceptions=True)
        renewing.cancel()
        with suppress(OutageError):
            await self._aside(self._inbox.review, ())  # acknowledges the last jobs
        await asyncio.to_thread(self._threads.shutdown)
        await self._handler.close()

    async def _keep_taking(self) -> None:
        pause = poll = self._options.poll_seconds
        while not self._is_stopping:
            self._stirred.clear()
            if (rest := self._outage_seen_at + self._options.outage_seconds - time.monotonic()) <= 0:
                if await self._take_work():
                    continue
                pause = poll if self._jobs else min(1.2 * pause, 10 * poll)
            with suppress(TimeoutError):
                async with asyncio.timeout(rest if rest > 0 else pause):
                    await self._stirred.wait()
                    pause = poll

    async def _take_work(self) -> bool:
        """True if it is worth looking again at once."""
        if (room := self._handler.concurrency - len(self._jobs)) <= 0:
            return False
        leased: list[R] = []
        try:
            in_hand = {key: job.record for key, job in self._jobs.items()}
            leased = await self._aside(self._leases.propose, room, in_hand, self._outage_seen_at)
            claimed = await self._aside(self._table.swap, leased) if leased else []
        except OutageError as error:
            self._report_outage(error)
            for record in leased:  # the claim may have been stored all the same
                self._start(record, is_wanted=False)
            return False
        for record in claimed:
            if record.dead:
                self._on_end(JobEnd(self._handler.stage, record, record, Ending.DEAD, 0))
            else:
                self._start(record, is_wanted=not self._is_stopping)
        return self._inbox.has_more or not all(one.lease for one in claimed) or len(claimed) < len(leased)

    def _start(self, record: R, *, is_wanted: bool) -> None:
        async def handle() -> Callable[[R], R]:
            return await self._handler.handle(record, lambda share: setattr(job, "progress", share))

        if not record.lease:
            return
        job = self._jobs[record.id] = _Job(record)
        outside = current_job.set((self._handler.stage, record.id))
        job.handling = asyncio.create_task(handle())
        job.whole = asyncio.create_task(self._see_through(job))
        current_job.reset(outside)
        if not is_wanted:
            job.stop()

    async def _see_through(self, job: _Job[R]) -> None:
        try:
            try:
                change, ending = await job.handling, Ending.DONE
            except asyncio.CancelledError:
                change, ending = self._given_back, Ending.GIVEN_BACK
            except Exception as error:
                change, ending = self._after_failure(job.record, error)
            try:
                stored = await self._settle(job, change)
            except Exception as error:  # the result itself cannot be stored
                change, ending = self._after_failure(job.record, error)
                stored = await self._settle(job, change)
            seconds = time.monotonic() - job.started_at
            self._on_end(JobEnd(self._handler.stage, job.record, stored, ending if stored else Ending.LOST, seconds))
        finally:
            del self._jobs[job.record.id]
            self._stirred.set()

    async def _settle(self, job: _Job[R], change: Callable[[R], R]) -> R | None:
        """Apply the change if the lease is still ours. An outage is waited out, so that no result is thrown away."""
        kind, ours = self._handler.kind, job.record

        def if_ours(now: R) -> R | None:
            return change(now) if now.lease == ours.lease else None

        def refunded(now: R) -> R | None:
            """Whoever took the job over in an outage counted this worker as dead."""
            is_taken_over = now.lease and now.stage == ours.stage and now.attempts > ours.attempts
            return replace(now, attempts=now.attempts - 1) if is_taken_over else None

        while True:
            try:
                stored = await asyncio.to_thread(self._store.update, kind, ours.id, if_ours)
                if not stored and self._outage_seen_at > job.started_at:
                    await asyncio.to_thread(self._store.update, kind, ours.id, refunded)
                return stored
            except OutageError as error:
                self._report_outage(error)
                if self._is_out_of_time:
                    log.warning("%s of %s could not be saved: %s", self._handler.stage, ours.id, error)
                    return None
            await asyncio.sleep(self._options.outage_seconds)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._options.lease_seconds / 8)
            old_enough = time.monotonic() - self._options.lease_seconds / 16
            if not (jobs := [job for job in self._jobs.values() if job.started_at < old_enough]):
                continue
            progress = {job.record.lease: job.progress for job in jobs}
            try:
                kept = await self._aside(self._leases.renew, progress, [job.record.id for job in jobs])
            except OutageError as error:
                self._report_outage(error)
                continue
            for job in jobs:
                if job.record.lease not in kept:
                    job.stop()

    async def _aside(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    def _report_outage(self, error: OutageError) -> None:
        now = time.monotonic()
        if now > self._outage_seen_at + self._options.patience_seconds + 60:  # the last one is over
            self._outage_due_at = now + self._options.patience_seconds
        self._outage_seen_at = now
        if now >= self._outage_due_at:
            self._outage_due_at = now + 60
            log.warning("The %s stage is waiting: %s", self._handler.stage, error)

    def _given_back(self, record: R, wait_seconds: float = 0) -> R:
        return replace(record, lease="", attempts=record.attempts - 1, due=time.time() + wait_seconds, progress=0.0)

    def _after_failure(self, record: R, error: Exception) -> tuple[Callable[[R], R], Ending]:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            error = OutageError("the disk is full")
        reason, wait_seconds = str(error), self._options.outage_seconds
        if isinstance(error, OutageError):
            self._report_outage(error)
            return lambda now: replace(self._given_back(now, wait_seconds), failure=reason), Ending.OUTAGE
        if not isinstance(error, DimtsError):
            log.error("%s of %s failed", self._handler.stage, record.id, exc_info=error)
            reason = f"unexpected {type(error).__name__}: {error}"
        dead = isinstance(error, PermanentError) or record.attempts >= self._options.max_attempts
        due = time.time() + self._options.first_retry_seconds * 2 ** (record.attempts - 1)
        ending = Ending.DEAD if dead else Ending.RETRY
        return lambda now: replace(now, lease="", due=due, failure=reason, dead=dead, progress=0.0), ending
