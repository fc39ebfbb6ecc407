import asyncio
import errno
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from dimts.core.domain.errors import OutageError, PermanentError, TransientError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.runtime.worker import Worker, WorkerOptions

QUICK = WorkerOptions(max_attempts=3, first_retry_seconds=0.001, outage_seconds=0.001, poll_seconds=0.005)


class Scripted:
    """Raises each of `errors` in turn, then succeeds once `release` is set."""

    kind, stage, concurrency = Recording, Stage.DETECT, 2

    def __init__(self, *errors, held=False):
        self.errors, self.calls, self.release = list(errors), [], asyncio.Event()
        if not held:
            self.release.set()

    async def handle(self, record, progress):
        self.calls.append(record.id)
        if self.errors:
            raise self.errors.pop(0)
        progress(0.5)
        await self.release.wait()
        return lambda now: replace(now, speech_ms=now.speech_ms + 1).queued(Stage.DONE)

    async def close(self):
        pass


@asynccontextmanager
async def working(store, handler, options=QUICK):
    task = asyncio.create_task(Worker(store, handler, options).run())
    yield
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def until(store, condition, record_id="a"):
    async with asyncio.timeout(60):
        while not condition(record := store.find(Recording, record_id)):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return record


def outcome(store, handler, options=QUICK):
    async def main():
        async with working(store, handler, options):
            return await until(store, lambda r: r.dead or r.stage == Stage.DONE)

    return asyncio.run(main())


@pytest.fixture(autouse=True)
def _one_recording_waits(store):
    store.submit(Recording(id="a").queued(Stage.DETECT))


def test_work_whose_message_was_lost_is_still_done(store):
    assert store.bus.receive(Stage.DETECT, 9) == ["a"]
    assert outcome(store, Scripted()).speech_ms == 1


def test_a_passing_failure_is_retried(store):
    record = outcome(store, Scripted(TransientError("busy"), TransientError("busy")))
    assert (record.stage, record.failure) == (Stage.DONE, "")


@pytest.mark.parametrize(
    ("errors", "calls", "reason"),
    [
        ([TransientError("busy")] * 9, 3, "busy"),
        ([PermanentError("not audio")], 1, "not audio"),
        ([KeyError("x")] * 9, 3, "unexpected KeyError: 'x'"),
    ],
)
def test_work_that_cannot_succeed_is_set_aside_with_its_reason(store, errors, calls, reason):
    handler = Scripted(*errors)
    record = outcome(store, handler)
    assert (record.dead, record.stage, record.failure, len(handler.calls)) == (True, Stage.DETECT, reason, calls)


@pytest.mark.parametrize("error", [OutageError("down"), OSError(errno.ENOSPC, "full")])
def test_an_outage_costs_no_attempt(store, error):
    assert outcome(store, Scripted(*[error] * 6)).stage == Stage.DONE


def test_a_lasting_outage_is_reported_once(store, caplog):
    outcome(
        store, Scripted(*[OutageError("the disk is full")] * 3), WorkerOptions(outage_seconds=0, patience_seconds=0)
    )
    assert caplog.messages == ["The detect stage is waiting: the disk is full"]


@pytest.mark.parametrize(("attempts", "dead"), [(1, False), (3, True)])
def test_a_dead_workers_job_is_taken_over_until_it_has_killed_too_many(store, attempts, dead):
    store.update(Recording, "a", lambda r: replace(r, lease="dead worker", attempts=attempts))
    record = outcome(store, Scripted())
    assert (record.dead, "died 3 times" in record.failure) == (dead, dead)


def test_shutdown_gives_the_job_back_at_no_cost(store):
    async def main():
        async with working(store, Scripted(held=True)):
            await until(store, lambda r: r.lease)

    asyncio.run(main())
    record = store.find(Recording, "a")
    assert (record.stage, record.lease, record.attempts) == (Stage.DETECT, "", 0)


def test_a_long_job_renews_its_lease_and_reports_progress(store):
    async def main():
        async with working(store, Scripted(held=True), WorkerOptions(lease_seconds=0.2)):
            first = await until(store, lambda r: r.lease)
            return first, await until(store, lambda r: r.due > first.due + 0.3)

    first, later = asyncio.run(main())
    assert (later.lease, later.attempts, later.progress) == (first.lease, 1, 0.5)


def test_two_workers_do_each_job_once(store):
    ids = ["a", *map(str, range(20))]
    for record_id in ids:
        store.submit(Recording(id=record_id).queued(Stage.DETECT))

    async def main():
        async with working(store, one := Scripted()), working(store, other := Scripted()):
            for record_id in ids:
                await until(store, lambda r: r.stage == Stage.DONE, record_id)
        return one.calls + other.calls

    assert sorted(asyncio.run(main())) == sorted(ids)


def test_a_result_is_dropped_when_the_record_was_queued_afresh_meanwhile(store):
    async def main():
        async with working(store, handler := Scripted(held=True)):
            await until(store, lambda r: handler.calls)
            store.update(Recording, "a", lambda r: r.queued(Stage.INDEX))
            handler.release.set()
            store.submit(Recording(id="b").queued(Stage.DETECT))
            await until(store, lambda r: r.stage == Stage.DONE, "b")

    asyncio.run(main())
    record = store.find(Recording, "a")
    assert (record.stage, record.speech_ms) == (Stage.INDEX, 0)
