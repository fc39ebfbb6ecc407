"""A collection whose catalog is in OpenSearch, with the rest in a folder, for tests that need no other server."""

from contextlib import closing, contextmanager
from dataclasses import replace

from dimts.core.backends.embedded import open_store
from dimts.core.backends.opensearch_catalog import OpenSearchCatalog
from dimts.core.backends.opensearch_client import Client


@contextmanager
def store_on(settings, data):
    with open_store(data) as store, closing(OpenSearchCatalog(settings)) as catalog:
        catalog.set_up()
        yield replace(store, catalog=catalog)


def wipe(settings, start=""):
    with closing(Client(settings)) as client:
        client.delete_indexes(list(client.indexes(start)))


def indexes(settings, start=""):
    with closing(Client(settings)) as client:
        return sorted(client.indexes(start))
