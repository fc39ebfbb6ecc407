"""The tests of the embedded catalog and index, and of searching, again on OpenSearch."""

import uuid
from contextlib import closing, contextmanager

import pytest

from core.test_catalog import *  # noqa: F403
from dimts.core.backends.opensearch_build import COMMIT
from dimts.core.backends.opensearch_client import WRITE_SECONDS, Client
from dimts.core.backends.opensearch_index import OpenSearchIndex
from dimts.core.backends.settings import OpenSearchSettings
from search.test_index_contract import *  # noqa: F403
from search.test_queries import *  # noqa: F403
from search.test_sounds import *  # noqa: F403
from search.test_words import *  # noqa: F403
from support.collection import Collection
from support.opensearch import store_on, wipe


def empty(settings):
    with closing(Client(settings)) as client:
        usual = (".build.", ".catalog.recordings.", ".catalog.rebuilds.")
        names = [name for name in client.indexes() if ".catalog.tables." not in name]
        client.delete_indexes([name for name in names if not any(part in name for part in usual)])
        if kept := ",".join(name for name in names if any(part in name for part in usual)):
            client.refresh(kept)
            body = {"query": {"bool": {"must_not": {"ids": {"values": [COMMIT]}}}}}
            client.call("POST", f"{kept}/_delete_by_query", body, seconds=WRITE_SECONDS, refresh="true")


@pytest.fixture(scope="module")
def open_collection(servers, tmp_path_factory):
    """An index takes longer to make than a test to run, so those of a finished test are emptied and used again."""
    url, made, idle = servers.variables["DIMTS_OPENSEARCH"], [], []

    @contextmanager
    def opened():
        if not idle:
            made.append(OpenSearchSettings(url=url, name=f"test-{uuid.uuid4().hex[:10]}"))
        settings, data = idle.pop() if idle else made[-1], tmp_path_factory.mktemp("collection")
        with store_on(settings, data) as store, closing(OpenSearchIndex(settings)) as index:
            yield Collection(store, data, index)
        empty(settings)
        idle.append(settings)

    yield opened
    for settings in made:
        wipe(settings)


@pytest.fixture
def collection(open_collection):
    with open_collection() as opened:
        yield opened


@pytest.fixture
def store(collection):
    return collection.store


@pytest.fixture
def unbuilt(settings):
    with closing(OpenSearchIndex(settings.opensearch)) as index:
        yield index
