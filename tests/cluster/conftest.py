"""Real Kafka, OpenSearch and S3. Each test has a cluster of its own on them, under a fresh name.

They are started for the session, unless $DIMTS_TEST_SERVERS names the folder of a running `python -m tools.cluster`.
"""

import os
from contextlib import nullcontext
from pathlib import Path

import pytest
from tools.cluster.servers import Servers, running

from dimts.core.backends.cluster import open_cluster
from support.cluster import cleared_afterwards, fresh_variables


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(900))  # whichever comes first also installs and starts the servers


@pytest.fixture(scope="session")
def servers():
    folder = os.environ.get("DIMTS_TEST_SERVERS")
    with nullcontext(Servers(Path(folder))) if folder else running() as found:
        yield found


@pytest.fixture
def variables(servers):
    """What points a `dimts` command at this test's cluster. Nothing is set up yet."""
    return fresh_variables(servers)


@pytest.fixture
def settings(variables):
    """The same cluster, whose indexes and topics are deleted afterwards."""
    with cleared_afterwards(variables) as cluster:
        yield cluster


@pytest.fixture
def backends(settings, tmp_path):
    """The same cluster, set up and open."""
    with open_cluster(settings, tmp_path / "scratch") as opened:
        for server in opened.servers.values():
            server.set_up()
        yield opened


@pytest.fixture
def store(backends):
    return backends.store
