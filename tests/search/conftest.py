from contextlib import contextmanager

import pytest

from dimts.core.backends.embedded import open_store
from support.collection import Collection


@pytest.fixture
def collection(store, tmp_path):
    return Collection(store, tmp_path / "data")


@pytest.fixture(scope="session")
def open_collection(tmp_path_factory):
    """For a collection that many tests share. The cluster's tests put their own in its place."""

    @contextmanager
    def opened():
        data = tmp_path_factory.mktemp("collection")
        with open_store(data) as store:
            yield Collection(store, data)

    return opened
