"""The cluster's bus. Kafka is spoken to on a thread of its own, so no caller ever waits for it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaProducer

from dimts.core.backends import kafka_client, kafka_topics
from dimts.core.backends.kafka_client import REQUEST_SECONDS, STOP_SECONDS, Reconnecting, started
from dimts.core.backends.kafka_reader import Patience, Reader
from dimts.core.backends.settings import KafkaSettings
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import OutageError
from dimts.core.domain.record import Stage

_MOST_UNSENT = 100_000  # kept through an outage; the catalog makes up for the rest
_FLUSH_SECONDS = 5


class KafkaBus:
    def __init__(self, settings: KafkaSettings, patience: Patience | None = None) -> None:
        self._connection = kafka_client.connection(settings)
        self._settings = settings
        self._patience = patience or Patience()
        self._retrying = Reconnecting()
        self._readers: dict[Stage, Reader] = {}
        self._starting = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True)
        self._thread.start()
        # The rest belongs to that thread.
        self._sessions: dict[Callable[[], Awaitable[None]], asyncio.Task[None]] = {}
        self._unsent: dict[tuple[str, str], None] = {}
        self._has_news, self._is_flushed = asyncio.Event(), asyncio.Event()
        self._is_flushed.set()

    def send(self, stage: Stage, ids: Sequence[str], *, urgent: bool = False) -> None:
        topic = kafka_client.topic(self._settings, stage, urgent=urgent)
        self._loop.call_soon_threadsafe(self._post, [(topic, one) for one in ids])

    def receive(self, stage: Stage, limit: int) -> list[str | BadMessage]:
        """The first call joins the stage's group."""
        with self._starting:
            if stage not in self._readers:
                self._readers[stage] = Reader(self._settings, stage, self._patience, self._retrying)
                self._loop.call_soon_threadsafe(self._keep_running, self._readers[stage].session)
        return self._readers[stage].take(limit)

    def acknowledge(self, stage: Stage, ids: Sequence[str]) -> None:
        self._readers[stage].acknowledge(ids)

    def check(self) -> None:
        self._wait_for(kafka_topics.check(self._settings), 2 * REQUEST_SECONDS)

    def set_up(self) -> None:
        self._wait_for(kafka_topics.set_up(self._settings), 10 * REQUEST_SECONDS)

    def close(self) -> None:
        """Sends what is unsent and leaves the groups, if Kafka lets it within seconds."""
        if self._thread.is_alive():
            with suppress(OutageError):
                self._wait_for(self._finish(), _FLUSH_SECONDS + 2 * STOP_SECONDS + 1)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _wait_for(self, work: Coroutine[Any, Any, None], seconds: float) -> None:
        try:
            asyncio.run_coroutine_threadsafe(work, self._loop).result(seconds)
        except TimeoutError as error:
            raise OutageError(f"Kafka does not answer ({self._settings.servers})") from error

    def _keep_running(self, session: Callable[[], Awaitable[None]]) -> None:
        if session not in self._sessions:
            self._sessions[session] = asyncio.create_task(self._retrying.run(session))

    def _post(self, messages: Sequence[tuple[str, str]]) -> None:
        self._unsent |= dict.fromkeys(messages[: max(0, _MOST_UNSENT - len(self._unsent))])
        self._is_flushed.clear()
        self._has_news.set()
        self._keep_running(self._send_on)

    async def _send_on(self) -> None:
        async with started(AIOKafkaProducer(**self._connection, enable_idempotence=True)) as producer:
            while True:
                self._has_news.clear()
                if not (batch := self._unsent):
                    self._is_flushed.set()
                    await self._has_news.wait()
                    continue
                self._unsent = {}
                try:
                    sent = [await producer.send(to, kafka_client.encode(one), one.encode()) for to, one in batch]
                    await asyncio.gather(*sent)
                except Exception:
                    self._unsent = batch | dict.fromkeys(list(self._unsent)[: _MOST_UNSENT - len(batch)])
                    raise

    async def _finish(self) -> None:
        self._loop.set_exception_handler(lambda *_: None)  # clients that are cut short complain as they are collected
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_flushed.wait(), _FLUSH_SECONDS)
        for session in self._sessions.values():
            session.cancel()
        await asyncio.gather(*self._sessions.values(), return_exceptions=True)
        if left := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in left:
                task.cancel()
            await asyncio.wait(left, timeout=1)
