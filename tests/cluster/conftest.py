"""Real Kafka, OpenSearch and S3. Each test has a cluster of its own on them, under a fresh name.

They are started for the session, unless $DIMTS_TEST_SERVERS names the folder of a running `python -m tools.cluster`.
"""

import os
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from tools.cluster.servers import Servers, running

from dimts.core.backends.settings import ClusterSettings, KafkaSettings, OpenSearchSettings, S3Settings


@pytest.fixture(scope="session")
def own_servers():
    """For a test that stops them. It must leave them running."""
    with running() as started:
        yield started


@pytest.fixture(scope="session")
def servers(request):
    folder = os.environ.get("DIMTS_TEST_SERVERS")
    return Servers(Path(folder)) if folder else request.getfixturevalue("own_servers")


@pytest.fixture
def variables(servers):
    """What points a `dimts` command at this test's cluster. Nothing is set up yet."""
    name = f"test-{uuid.uuid4().hex[:10]}"
    own = {"DIMTS_CLUSTER_NAME": name, "DIMTS_S3": f"{servers.variables['DIMTS_S3']}/{name}"}
    return servers.variables | own | {"DIMTS_KAFKA_PARTITIONS": "2"}


@pytest.fixture
def settings(variables):
    """The same cluster, whose indexes and topics are deleted afterwards."""
    from dimts.core.backends.opensearch_client import Client

    name = variables["DIMTS_CLUSTER_NAME"]
    keys = {"access_key": variables["DIMTS_S3_ACCESS_KEY"], "secret_key": variables["DIMTS_S3_SECRET_KEY"]}
    cluster = ClusterSettings(
        kafka=KafkaSettings(servers=variables["DIMTS_KAFKA"], name=name, partitions=2),
        opensearch=OpenSearchSettings(url=variables["DIMTS_OPENSEARCH"], name=name),
        s3=S3Settings(url=variables["DIMTS_S3"], endpoint=variables["DIMTS_S3_ENDPOINT"], **keys),
    )
    yield cluster
    with closing(Client(cluster.opensearch)) as client:
        client.delete_indexes()


@pytest.fixture
def backends(settings, tmp_path):
    """The same cluster, set up and open."""
    from dimts.core.backends.cluster import open_cluster

    with open_cluster(settings, tmp_path / "scratch") as opened:
        for server in opened.servers.values():
            server.set_up()
        yield opened


@pytest.fixture
def store(backends):
    return backends.store
