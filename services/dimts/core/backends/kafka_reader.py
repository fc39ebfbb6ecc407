"""Reads one stage's topics ahead of its worker, and commits only what the worker has acknowledged.

So a group's lag counts the jobs in hand too, and a scaler never takes a busy stage for an idle one.
Reading goes on while jobs run, so a job of any length keeps its replica in the group.
"""

import asyncio
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from dimts.core.backends import kafka_client
from dimts.core.backends.kafka_client import REQUEST_SECONDS, STOP_SECONDS, Reconnecting, started
from dimts.core.backends.settings import KafkaSettings
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.record import Stage

_AHEAD = 500  # messages of one partition, past which it is paused
_RECOMMIT_SECONDS = 30  # even if nothing has moved: Kafka forgets the offsets of a topic that is made again


@dataclass(frozen=True, slots=True)
class Patience:
    session_seconds: float = 15  # until a killed replica's partitions go to the others
    poll_seconds: float = 300  # Kafka's limit between two reads


class _Held:
    """What has been read under one assignment of partitions and not yet acknowledged."""

    def __init__(self) -> None:
        self.waiting: defaultdict[TopicPartition, deque[ConsumerRecord]] = defaultdict(deque)
        self.given: dict[str, tuple[TopicPartition, int]] = {}  # by id; a later message stands in for an earlier

    def commits(self, positions: Mapping[TopicPartition, int]) -> dict[TopicPartition, int]:
        offsets = dict(positions)
        heads = ((partition, queue[0].offset) for partition, queue in self.waiting.items() if queue)
        for partition, offset in (*heads, *self.given.values()):
            offsets[partition] = min(offsets[partition], offset)
        return offsets


class Reader(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, settings: KafkaSettings, stage: Stage, patience: Patience, retrying: Reconnecting) -> None:
        self._settings = settings
        self._stage = stage
        self._patience = patience
        self._retrying = retrying
        self._urgent = kafka_client.topic(settings, stage, urgent=True)
        self._lock = threading.Lock()
        self._held = _Held()
        self._committed: dict[TopicPartition, int] = {}
        self._committed_at = 0.0

    def take(self, limit: int) -> list[str | BadMessage]:
        """Urgent messages first, and otherwise the oldest."""
        taken: dict[str, str | BadMessage] = {}
        with self._lock:
            while len(taken) < limit and (queues := [queue for queue in self._held.waiting.values() if queue]):
                message = min(queues, key=lambda queue: (queue[0].topic != self._urgent, queue[0].timestamp)).popleft()
                read = self._read(message)
                name = read if isinstance(read, str) else read.id
                taken[name] = read
                self._held.given[name] = (TopicPartition(message.topic, message.partition), message.offset)
        return list(taken.values())

    def acknowledge(self, ids: Sequence[str]) -> None:
        with self._lock:
            for one in ids:
                self._held.given.pop(one, None)

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        """Whoever gets them next, even this reader, starts again from what was committed."""
        with self._lock:
            self._held, self._committed = _Held(), {}

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.on_partitions_revoked(())

    async def session(self) -> None:
        consumer = AIOKafkaConsumer(
            **kafka_client.connection(self._settings),
            group_id=kafka_client.group(self._settings, self._stage),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_partition_fetch_bytes=1 << 16,
            session_timeout_ms=int(1000 * self._patience.session_seconds),
            heartbeat_interval_ms=int(100 * self._patience.session_seconds),
            max_poll_interval_ms=int(1000 * self._patience.poll_seconds),
            rebalance_timeout_ms=1000 * (REQUEST_SECONDS - 5),  # joining is one request
        )
        consumer.subscribe([self._urgent, kafka_client.topic(self._settings, self._stage, urgent=False)], listener=self)
        async with started(consumer):
            try:
                while True:
                    self._keep(consumer, await consumer.getmany(timeout_ms=500))
                    await self._commit(consumer, REQUEST_SECONDS)
            finally:
                await self._commit(consumer, STOP_SECONDS)

    def _keep(self, consumer: AIOKafkaConsumer, fetched: Mapping[TopicPartition, Sequence[ConsumerRecord]]) -> None:
        with self._lock:
            for partition, messages in fetched.items():
                self._held.waiting[partition].extend(messages)
            full = {partition for partition, queue in self._held.waiting.items() if len(queue) >= _AHEAD}
        consumer.resume(*consumer.paused() - full)
        consumer.pause(*full - consumer.paused())

    async def _commit(self, consumer: AIOKafkaConsumer, seconds: float) -> None:
        """Every partition's offset, even an unused one's: without one, a scaler cannot tell its lag."""
        held = self._held
        try:
            with suppress(KafkaError):  # the partitions have gone to another replica, which sees their messages again
                async with asyncio.timeout(seconds):
                    positions = {partition: await consumer.position(partition) for partition in consumer.assignment()}
                    with self._lock:
                        offsets = held.commits(positions) if held is self._held else {}
                    if offsets and (offsets != self._committed or time.time() > self._committed_at + _RECOMMIT_SECONDS):
                        await consumer.commit(offsets)
                        self._committed, self._committed_at = offsets if held is self._held else {}, time.time()
        except TimeoutError:
            self._retrying.report("it does not answer")

    def _read(self, message: ConsumerRecord) -> str | BadMessage:
        try:
            return kafka_client.decode(message.value)
        except UnreadableError as error:
            return BadMessage(
                id=f"{message.topic}-{message.partition}-{message.offset}-{message.timestamp}",
                stage=self._stage,
                dead=True,
                failure=str(error),
                due=min(max(0, message.timestamp / 1000), time.time()),
                place=f"{message.topic}, partition {message.partition}, offset {message.offset}",
                excerpt=repr((message.value or b"")[:100])[1:],
            )
