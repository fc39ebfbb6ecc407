"""A test's own cluster on real servers, and Kafka as an outsider sees it."""

import asyncio
import uuid
from contextlib import closing, contextmanager

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete

from dimts.core.backends import kafka_client
from dimts.core.backends.opensearch_client import Client
from dimts.core.backends.settings import ClusterSettings, KafkaSettings, OpenSearchSettings, S3Settings

PARTITIONS = 2


def fresh_variables(servers):
    name = f"test-{uuid.uuid4().hex[:10]}"
    own = {"DIMTS_CLUSTER_NAME": name, "DIMTS_S3": f"{servers.variables['DIMTS_S3']}/{name}"}
    return servers.variables | own | {"DIMTS_KAFKA_PARTITIONS": str(PARTITIONS)}


@contextmanager
def cleared_afterwards(variables):
    name = variables["DIMTS_CLUSTER_NAME"]
    keys = {"access_key": variables["DIMTS_S3_ACCESS_KEY"], "secret_key": variables["DIMTS_S3_SECRET_KEY"]}
    settings = ClusterSettings(
        kafka=KafkaSettings(servers=variables["DIMTS_KAFKA"], name=name, partitions=PARTITIONS),
        opensearch=OpenSearchSettings(url=variables["DIMTS_OPENSEARCH"], name=name),
        s3=S3Settings(url=variables["DIMTS_S3"], endpoint=variables["DIMTS_S3_ENDPOINT"], **keys),
    )
    yield settings
    delete_indexes(settings.opensearch)
    delete_topics(settings.kafka)


def delete_indexes(opensearch):
    with closing(Client(opensearch)) as client:
        client.delete_indexes()


def delete_topics(kafka):
    as_admin(kafka, lambda admin: admin.delete_topics(kafka_client.topics(kafka)))


def empty_topics(kafka):
    partitions = (TopicPartition(topic, n) for topic in kafka_client.topics(kafka) for n in range(kafka.partitions))
    everything = dict.fromkeys(partitions, RecordsToDelete(-1))
    as_admin(kafka, lambda admin: admin.delete_records(everything))


def send_raw(kafka, stage, *values, partition=0, **options):
    async def send(producer):
        for value in values:
            await producer.send_and_wait(kafka_client.topic(kafka, stage, urgent=False), value, b"key", partition)

    _using(lambda: AIOKafkaProducer(bootstrap_servers=kafka.servers, **options), send)


def end_offsets(kafka, stage):
    topics = [kafka_client.topic(kafka, stage, urgent=urgent) for urgent in (False, True)]
    partitions = [TopicPartition(topic, number) for topic in topics for number in range(kafka.partitions)]
    return _using(lambda: AIOKafkaConsumer(bootstrap_servers=kafka.servers), lambda one: one.end_offsets(partitions))


def lag(kafka, stage):
    """As a scaler works it out. None while some partition has no committed offset."""
    committed = as_admin(kafka, lambda admin: admin.list_consumer_group_offsets(kafka_client.group(kafka, stage)))
    ends = end_offsets(kafka, stage)
    return sum(end - committed[one].offset for one, end in ends.items()) if ends.keys() <= committed.keys() else None


def members(kafka, stage):
    """Their ids, which change when one is thrown out and joins again. Empty during a rebalance."""
    (reply,) = as_admin(kafka, lambda admin: admin.describe_consumer_groups([kafka_client.group(kafka, stage)]))
    (group,) = reply.to_object()["groups"]
    return {member["member_id"] for member in group["members"]} if group["state"] == "Stable" else set()


def as_admin(kafka, ask):
    return _using(lambda: AIOKafkaAdminClient(bootstrap_servers=kafka.servers), ask)


def _using(make, ask):
    async def main():
        client = make()
        try:
            await client.start()
            return await ask(client)
        finally:
            await (client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop())

    return asyncio.run(main())
