import asyncio
import dataclasses
import errno
import time
from collections import Counter

import pytest
from msgspec.structs import replace

from dimts.core.domain.errors import OutageError, PermanentError, TransientError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.runtime.reminder import remind
from dimts.core.runtime.worker import Ending, WorkerOptions, current_job
from support.working import QUICK, Scripted, is_done, soon, submit, until, working


class Unreliable:
    """Stands before a catalog or a bus, counts the calls, and fails those that are named in `down`."""

    def __init__(self, real, down=None, calls=None):
        self.real = real
        self.calls = Counter() if calls is None else calls
        self.down = {} if down is None else down

    def table(self, kind):
        return Unreliable(self.real.table(kind), self.down, self.calls)

    def __getattr__(self, name):
        def call(*arguments, **options):
            self.calls[name] += 1
            if self.down.get(name) == "before":
                raise OutageError("it does not answer")
            result = getattr(self.real, name)(*arguments, **options)
            if self.down.get(name) == "after":
                del self.down[name]
                raise OutageError("its answer was lost")
            return result

        return call


def behind_unreliable_catalog(store, **down):
    return dataclasses.replace(store, catalog=Unreliable(store.catalog, down))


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


def test_each_attempt_is_reported_and_knows_its_job(store):
    class Knowing(Scripted):
        async def handle(self, record, progress):
            assert current_job.get() == (Stage.DETECT, "a")
            return await super().handle(record, progress)

    outcome(store, handler := Knowing(OutageError("down"), TransientError("busy")))
    assert [end.ending for end in handler.ends] == [Ending.OUTAGE, Ending.RETRY, Ending.DONE]


def test_a_result_that_cannot_be_stored_fails_with_its_reason(store):
    class Faulty(Scripted):
        async def handle(self, record, progress):
            return lambda now: {}["x"]

    assert outcome(store, Faulty()).failure == "unexpected KeyError: 'x'"


def test_a_job_may_finish_within_the_grace_and_nothing_new_is_taken(store):
    async def main():
        async with working(store, handler := Scripted(held=True), WorkerOptions(grace_seconds=100)) as task:
            await until(store, lambda r: handler.calls)
            task.cancel()
            await asyncio.sleep(0.01)
            submit(store, "b")
            await asyncio.sleep(0.1)
            handler.release.set()
        return handler.calls

    assert asyncio.run(main()) == ["a"]
    assert is_done(store.find(Recording, "a"))


def test_a_write_stands_and_is_worked_on_when_its_message_cannot_be_sent(store):
    mute = dataclasses.replace(store, bus=Unreliable(store.bus, {"send": "before"}))
    assert mute.update(Recording, "a", lambda r: replace(r, title="ዜና")).title == "ዜና"
    assert outcome(mute, Scripted(TransientError("busy"))).speech_ms == 1


def test_an_urgent_record_without_a_message_goes_ahead_of_a_backlog(store):
    store.recordings.create([Recording(id=str(n)).queued(Stage.DETECT) for n in range(100)])
    store.recordings.create([Recording(id="fresh", urgent=True).queued(Stage.DETECT)])

    async def main():
        async with working(store, handler := Scripted(held=True, concurrency=1)):
            return await soon(lambda: handler.calls)

    assert asyncio.run(main()) == ["fresh"]


def test_an_idle_worker_leaves_the_catalog_and_the_bus_in_peace(store):
    counted = dataclasses.replace(behind_unreliable_catalog(store), bus=Unreliable(store.bus))

    async def main():
        options = dataclasses.replace(QUICK, poll_seconds=0.0001, idle_sweep_seconds=900, sweep_seconds=900)
        async with working(counted, Scripted(), options):
            await soon(lambda: counted.bus.calls["acknowledge"])
            await soon(lambda looks=counted.bus.calls["receive"]: counted.bus.calls["receive"] > looks + 3)
            before = counted.catalog.calls.copy()
            await soon(lambda looks=counted.bus.calls["receive"]: counted.bus.calls["receive"] > looks + 50)
            assert counted.catalog.calls == before

    asyncio.run(main())
    assert not counted.bus.calls["send"]


def test_a_result_waits_out_an_outage_of_the_catalog(store):
    unreliable = behind_unreliable_catalog(store)

    async def main():
        async with working(unreliable, handler := Scripted(held=True)):
            await soon(lambda: handler.calls)
            unreliable.catalog.down["swap"] = "before"
            handler.release.set()
            await soon(lambda: unreliable.catalog.calls["swap"] > 5)
            unreliable.catalog.down.clear()
            await until(store, is_done)
        return handler.calls

    assert asyncio.run(main()) == ["a"]


def test_a_claim_whose_answer_was_lost_costs_no_attempt(store):
    outcome(behind_unreliable_catalog(store, swap="after"), handler := Scripted())
    assert [(end.ending, end.before.attempts) for end in handler.ends] == [(Ending.GIVEN_BACK, 1), (Ending.DONE, 1)]


def test_a_lease_that_is_lost_in_an_outage_costs_no_attempt_and_gives_one_result(store):
    cut_off = behind_unreliable_catalog(store)

    async def main():
        options = dataclasses.replace(QUICK, lease_seconds=0.2)
        async with working(cut_off, first := Scripted(held=True), options):
            await soon(lambda: first.calls)
            cut_off.catalog.down.update(get="before", scan="before")
            await soon(lambda looks=cut_off.catalog.calls["get"]: cut_off.catalog.calls["get"] > looks + 1)
            async with working(store, second := Scripted(held=True)):
                await soon(lambda: second.calls)
                cut_off.catalog.down.clear()
                await soon(lambda: first.ends)
                assert (first.ends[0].ending, store.find(Recording, "a").attempts) == (Ending.LOST, 1)
                second.release.set()
                return await until(store, is_done)

    assert asyncio.run(main()).speech_ms == 1


def test_records_that_were_in_hand_at_several_deaths_are_tried_one_at_a_time(store):
    store.recordings.create([Recording(id=one, stage=Stage.DETECT, lease="dead worker", attempts=3) for one in "xy"])

    async def main():
        async with working(store, handler := Scripted(held="xy", concurrency=9), WorkerOptions(lease_seconds=2)):
            await until(store, is_done)
            assert sorted(handler.calls) == ["a", "x"]
            handler.release.set()
            await until(store, is_done, "y")

    asyncio.run(main())


def test_a_stage_at_which_nobody_works_is_reminded(store):
    store.bus.receive(Stage.DETECT, 9)
    store.recordings.create([Recording(id="later").queued(Stage.INDEX, not_before=time.time() + 900)])

    async def main():
        reminding = asyncio.create_task(remind(store, seconds=0.01))
        assert await soon(lambda: store.bus.receive(Stage.DETECT, 9)) == ["a"]
        reminding.cancel()

    asyncio.run(main())
    assert not store.bus.receive(Stage.INDEX, 9)
