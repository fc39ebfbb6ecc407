"""Workers on real Kafka. Their catalog is SQLite, and they do not sweep it unless a test says so."""

import asyncio
import dataclasses
from contextlib import ExitStack, closing

import pytest
from tools.cluster.process import free_port

from dimts.core.backends import kafka_client
from dimts.core.backends.embedded import open_store
from dimts.core.backends.kafka_bus import KafkaBus
from dimts.core.backends.kafka_reader import Patience
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import InvalidError, OutageError, TransientError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.runtime.inbox import Inbox
from dimts.core.runtime.worker import WorkerOptions
from dimts.v1.job_pb2 import Job
from support import cluster as outside
from support.waiting import received
from support.working import Scripted, is_done, soon, submit, until, working

USUAL = WorkerOptions(lease_seconds=30)
DETECT = Stage.DETECT


@pytest.fixture
def kafka(settings):
    return settings.kafka


@pytest.fixture
def replica(kafka, tmp_path):
    """Opens the collection as another process would."""
    with ExitStack() as stack:

        def opened(**patience):
            bus = stack.enter_context(closing(KafkaBus(kafka, Patience(**patience))))
            bus.set_up()
            return dataclasses.replace(stack.enter_context(open_store(tmp_path)), bus=bus)

        yield opened


@pytest.fixture
def no_sweeps(monkeypatch):
    monkeypatch.setattr(Inbox, "_sweep", lambda *_: {})


async def lag_becomes(kafka, wanted):
    await soon(lambda: outside.lag(kafka, DETECT) == wanted, pause=0.3)


async def members_become(kafka, count):
    return await soon(lambda: len(found := outside.members(kafka, DETECT)) == count and found, pause=0.3)


def test_set_up_can_be_repeated_and_only_adds_partitions(kafka):
    def counts():
        described = outside.as_admin(kafka, lambda admin: admin.describe_topics(kafka_client.topics(kafka)))
        return [len(one["partitions"]) for one in described]

    with closing(KafkaBus(kafka)) as bus, closing(KafkaBus(dataclasses.replace(kafka, partitions=3))) as wider:
        with pytest.raises(OutageError, match="dimts setup"):
            bus.check()
        bus.set_up()
        bus.set_up()
        assert counts() == [2] * 8
        wider.set_up()
        bus.set_up()
        bus.check()
        assert counts() == [3] * 8


@pytest.mark.usefixtures("no_sweeps")
def test_lag_is_known_for_unused_partitions_and_counts_work_in_hand_and_retries(replica, kafka):
    store = replica()
    submit(store, "a")  # before the group exists

    async def main():
        options = dataclasses.replace(USUAL, first_retry_seconds=50)
        async with working(store, handler := Scripted(held=True), options):
            await soon(lambda: handler.calls)
            await lag_becomes(kafka, 1)
            await asyncio.sleep(2)  # time for a commit that should not come
            await lag_becomes(kafka, 1)
            handler.release.set()
            await lag_becomes(kafka, 0)
            handler.errors.append(TransientError("busy"))
            submit(store, "b")
            await until(store, lambda r: r.failure, "b")
            await asyncio.sleep(2)
            await lag_becomes(kafka, 1)

    asyncio.run(main())


@pytest.mark.usefixtures("no_sweeps")
def test_a_job_longer_than_the_poll_limit_is_done_once_and_nobody_leaves_the_group(replica, kafka):
    one, other = replica(poll_seconds=5), replica(poll_seconds=5)
    first, second = Scripted(held=True, concurrency=1), Scripted(held=True, concurrency=1)

    async def main():
        async with working(one, first, USUAL), working(other, second, USUAL):
            members = await members_become(kafka, 2)
            submit(one, "a")
            await until(one, lambda r: r.lease)
            await asyncio.sleep(12)
            assert await members_become(kafka, 2) == members
            first.release.set()
            second.release.set()
            await lag_becomes(kafka, 0)

    asyncio.run(main())
    assert (first.calls + second.calls, one.find(Recording, "a").speech_ms) == (["a"], 1)


@pytest.mark.usefixtures("no_sweeps")
def test_partitions_that_move_during_jobs_are_still_committed_and_nothing_is_done_twice(replica, kafka):
    one, other, ids = replica(), replica(), list("abcdefgh")
    first, second = Scripted(held=True, concurrency=8), Scripted()
    submit(one, *ids)

    async def main():
        options = dataclasses.replace(USUAL, lease_seconds=12)
        async with working(one, first, options):
            await soon(lambda: len(first.calls) == len(ids))
            async with working(other, second, options):
                await members_become(kafka, 2)
                await asyncio.sleep(2)
                await lag_becomes(kafka, len(ids))
                first.release.set()
                await lag_becomes(kafka, 0)

    asyncio.run(main())
    assert (sorted(first.calls), second.calls) == (ids, [])
    assert all(map(is_done, one.recordings.get(ids).values()))


@pytest.mark.usefixtures("no_sweeps")
def test_a_job_that_is_handed_back_reaches_the_next_replica_at_no_cost(replica, kafka):
    one, other = replica(), replica()
    submit(one, "a")

    async def main():
        async with working(one, first := Scripted(held=True), USUAL):
            await soon(lambda: first.calls)
        await asyncio.to_thread(one.bus.close)
        assert await asyncio.to_thread(outside.lag, kafka, DETECT) > 0
        async with working(other, second := Scripted(), USUAL):
            await until(other, is_done)
        await asyncio.to_thread(other.bus.close)
        return second.ends

    assert [end.before.attempts for end in asyncio.run(main())] == [1]
    assert (outside.lag(kafka, DETECT), outside.members(kafka, DETECT)) == (0, set())


def test_an_idle_replica_takes_what_waits_on_a_busy_ones_partition(replica, kafka):
    one, other, ids = replica(), replica(), [str(number) for number in range(12)]
    first, second = Scripted(held=["a"], concurrency=1), Scripted(concurrency=1)

    async def main():
        submit(one, "a")
        async with working(one, first, USUAL):
            await soon(lambda: first.calls)
            async with working(other, second, dataclasses.replace(USUAL, idle_sweep_seconds=1)):
                await members_become(kafka, 2)
                submit(one, *ids)
                await soon(lambda: all(map(is_done, one.recordings.get(ids).values())))
                first.release.set()
                await lag_becomes(kafka, 0)

    asyncio.run(main())
    assert (first.calls, sorted(second.calls)) == (["a"], sorted(ids))
    assert sum(outside.end_offsets(kafka, DETECT).values()) == 1 + len(ids)  # no sweep sent a message


@pytest.mark.usefixtures("no_sweeps")
def test_malformed_messages_become_dead_letters_and_block_nothing(replica, kafka):
    store = replica()
    store.recordings.create([Recording(id="a").queued(DETECT)])
    jobs = [Job(format=2, id="a"), Job(format=1), Job(format=1, id="x" * 600), Job(format=1, id="not in the catalog")]
    outside.send_raw(kafka, DETECT, None, b"\xff\x1b[2J" * 99_000, *(job.SerializeToString() for job in jobs))
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        outside.send_raw(kafka, DETECT, b'{"id": "a"}' * 50, compression_type=codec)
    outside.send_raw(kafka, DETECT, kafka_client.encode("a"))

    async def main():
        async with working(store, Scripted(concurrency=1), USUAL):
            await until(store, is_done)
            await lag_becomes(kafka, 0)

    asyncio.run(main())
    letters = sorted(store.every(BadMessage, {}), key=lambda one: one.place)
    assert [one.failure for one in letters] == [
        "it has format 0, and this dimts reads format 1",
        "it is not a dimts.v1.Job message",
        "it has format 2, and this dimts reads format 1",
        *["its id is empty or longer than 512 bytes"] * 2,
        *["it is not a dimts.v1.Job message"] * 4,
    ]
    assert letters[1].place == f"{kafka.name}.detect, partition 0, offset 1"
    assert all(one.dead and one.excerpt.isprintable() and len(one.excerpt) < 500 for one in letters)


def test_without_kafka_a_write_stands_and_a_worker_finds_it(kafka, tmp_path):
    with (
        closing(KafkaBus(dataclasses.replace(kafka, servers=f"127.0.0.1:{free_port()}"))) as bus,
        open_store(tmp_path) as embedded,
    ):
        submit(store := dataclasses.replace(embedded, bus=bus), "a")

        async def main():
            async with working(store, Scripted(), USUAL):
                await until(store, is_done)

        asyncio.run(main())
        with pytest.raises(OutageError, match="Kafka does not answer"):
            bus.check()


@pytest.fixture
def secure(kafka, servers):
    given = servers.tls_variables
    signing_in = {"user": given["DIMTS_KAFKA_USER"], "password": given["DIMTS_KAFKA_PASSWORD"]}
    return dataclasses.replace(kafka, servers=given["DIMTS_KAFKA"], ca=given["DIMTS_KAFKA_CA"], **signing_in)


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "PLAIN"])
def test_messages_pass_over_tls_with_a_password(secure, mechanism):
    with closing(KafkaBus(dataclasses.replace(secure, mechanism=mechanism))) as bus:
        bus.set_up()
        bus.send(DETECT, ["a"])
        assert received(bus, DETECT, 1) == ["a"]
        bus.acknowledge(DETECT, ["a"])


@pytest.mark.parametrize(
    ("wrong", "error", "reason"),
    [
        ({"password": "guess"}, InvalidError, "does not accept the user and password"),
        ({"ca": None, "tls": True}, InvalidError, "certificate is not trusted"),
        ({"mechanism": "SCRAM-SHA-256"}, InvalidError, "does not offer sign-in by SCRAM-SHA-256"),
        ({"user": "", "password": ""}, OutageError, "expects TLS or a password"),
        ({"ca": None}, OutageError, "expects TLS or a password"),
    ],
)
def test_a_wrong_setting_is_named(secure, wrong, error, reason):
    with closing(KafkaBus(dataclasses.replace(secure, **wrong))) as bus, pytest.raises(error, match=reason) as raised:
        bus.check()
    assert secure.password not in str(raised.value)
