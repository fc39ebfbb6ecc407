"""How to reach Kafka, what the topics are called, and what a message holds."""

import asyncio
import logging
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn

from google.protobuf.message import DecodeError

from dimts.core.backends.settings import KafkaSettings
from dimts.core.domain.errors import InvalidError, UnreadableError
from dimts.core.domain.record import Stage
from dimts.v1.job_pb2 import Job

log = logging.getLogger(__name__)
logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # in an outage it would log several lines a second

STAGES = tuple(stage for stage in Stage if stage != Stage.DONE)
REQUEST_SECONDS = 15
STOP_SECONDS = 3

_FORMAT = 1
_LONGEST_ID = 512


def group(settings: KafkaSettings, stage: Stage) -> str:
    return f"{settings.name}.{stage}"


def topic(settings: KafkaSettings, stage: Stage, *, urgent: bool) -> str:
    """Urgent work has a topic of its own, because a partition is read only in order."""
    return group(settings, stage) + (".urgent" if urgent else "")


def topics(settings: KafkaSettings) -> list[str]:
    return [topic(settings, stage, urgent=urgent) for stage in STAGES for urgent in (False, True)]


def encode(record_id: str) -> bytes:
    return Job(format=_FORMAT, id=record_id).SerializeToString()


def decode(value: bytes | None) -> str:
    try:
        job = Job.FromString(value or b"")
    except DecodeError as error:
        raise UnreadableError("it is not a dimts.v1.Job message") from error
    if job.format != _FORMAT:
        raise UnreadableError(f"it has format {job.format}, and this dimts reads format {_FORMAT}")
    if not 0 < len(job.id.encode()) <= _LONGEST_ID:
        raise UnreadableError(f"its id is empty or longer than {_LONGEST_ID} bytes")
    return job.id


def security(settings: KafkaSettings) -> dict[str, Any]:
    try:
        trust = ssl.create_default_context(cafile=settings.ca) if settings.tls or settings.ca else None
    except OSError as error:
        raise InvalidError(f"cannot read {settings.ca} as a PEM certificate: {error.strerror}") from error
    return {
        "security_protocol": ("SASL_" if settings.user else "") + ("SSL" if trust else "PLAINTEXT"),
        "ssl_context": trust,
        "sasl_mechanism": settings.mechanism,
        "sasl_plain_username": settings.user,
        "sasl_plain_password": settings.password,
    }


def connection(settings: KafkaSettings) -> dict[str, Any]:
    """What every aiokafka client takes."""
    return {
        "bootstrap_servers": settings.servers,
        "client_id": "dimts",
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "retry_backoff_ms": 500,
        "metadata_max_age_ms": 30_000,
        **security(settings),
    }


@asynccontextmanager
async def started(client: Any) -> AsyncIterator[Any]:
    """Stopping a client waits for the broker, which may be gone."""
    try:
        await client.start()
        yield client
    finally:
        with suppress(Exception):
            await asyncio.wait_for(client.stop(), STOP_SECONDS)


class Reconnecting:
    """Runs a session with Kafka again whenever it fails, and says so at most once a minute."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    async def run(self, session: Callable[[], Awaitable[None]]) -> NoReturn:
        while True:
            try:
                await session()
            except Exception as error:
                self.report(repr(error))
            await asyncio.sleep(2)

    def report(self, trouble: str) -> None:
        if time.time() > self._quiet_until:
            self._quiet_until = time.time() + 60
            log.warning("Kafka cannot be used (%s). Workers find their jobs in the catalog meanwhile.", trouble)
