"""Makes and checks a cluster's topics."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.conn import collect_hosts, create_conn

from dimts.core.backends.kafka_client import REQUEST_SECONDS, connection, security, topics
from dimts.core.backends.settings import KafkaSettings
from dimts.core.domain.errors import DimtsError, InvalidError, OutageError

_COPIES = 3
_KEPT = {"cleanup.policy": "delete", "retention.ms": str(30 * 24 * 3600 * 1000)}
_FAILURES = (errors.KafkaError, OSError, ValueError)


async def check(settings: KafkaSettings) -> None:
    async with _admin(settings, REQUEST_SECONDS) as admin:
        if missing := sorted(set(topics(settings)) - set(await admin.list_topics())):
            raise OutageError(f"Kafka has no topic {missing[0]}; `dimts setup` makes the topics")


async def set_up(settings: KafkaSettings) -> None:
    """Topics that have fewer partitions than the settings ask for gain some. None is ever taken away."""
    async with _admin(settings, 8 * REQUEST_SECONDS) as admin:
        copies = min(_COPIES, len((await admin.describe_cluster())["brokers"]))
        counts = await _partition_counts(admin)
        if missing := [name for name in topics(settings) if name not in counts]:
            wanted = [NewTopic(name, settings.partitions, copies, topic_configs=_KEPT) for name in missing]
            for name, code, *told in (await admin.create_topics(wanted)).topic_errors:
                if code not in (0, errors.TopicAlreadyExistsError.errno):
                    raise InvalidError(f"Kafka will not make the topic {name}: {errors.for_code(code)(*told)}")
        if small := [name for name in topics(settings) if 0 < counts.get(name, 0) < settings.partitions]:
            await admin.create_partitions(dict.fromkeys(small, NewPartitions(settings.partitions)))
        while min(counts.get(name, 0) for name in topics(settings)) < settings.partitions:
            await asyncio.sleep(0.1)  # a broker hears of them a moment after the controller
            counts = await _partition_counts(admin)


async def _partition_counts(admin: AIOKafkaAdminClient) -> dict[str, int]:
    return {one["topic"]: len(one["partitions"]) for one in await admin.describe_topics()}


@asynccontextmanager
async def _admin(settings: KafkaSettings, seconds: float) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection(settings))
    try:
        async with asyncio.timeout(seconds):
            await admin.start()
            yield admin
    except TimeoutError as error:
        raise OutageError(f"Kafka does not answer ({settings.servers})") from error
    except errors.BrokerResponseError as error:
        raise (OutageError if error.retriable else InvalidError)(f"Kafka refuses: {error}") from error
    except _FAILURES as error:
        raise await _cause(settings) from error
    finally:
        await admin.close()


async def _cause(settings: KafkaSettings) -> DimtsError:
    """A client says only that no server would do, whatever the reason, so this asks one of them itself."""
    host, port, _ = collect_hosts(settings.servers, randomize=False)[0]
    hint = "; if it is up, check whether it expects TLS or a password"
    try:
        (await create_conn(host, port, request_timeout_ms=5000, **security(settings))).close()
    except ssl.SSLCertVerificationError as error:
        return InvalidError(f"Kafka's certificate is not trusted: {error.verify_message} ({settings.servers})")
    except errors.SaslAuthenticationFailed:
        return InvalidError(f"Kafka does not accept the user and password ({settings.servers})")
    except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
        return InvalidError(f"Kafka does not offer sign-in by {settings.mechanism} ({settings.servers})")
    except (ConnectionRefusedError, TimeoutError):
        hint = ""
    except _FAILURES:
        pass
    return OutageError(f"Kafka does not answer ({settings.servers}){hint}")
