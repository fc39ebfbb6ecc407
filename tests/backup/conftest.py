from contextlib import ExitStack

import pytest

from dimts.core.backends.embedded import open_store
from support.backups import unpacked
from support.collection import Collection
from support.sites import Site


@pytest.fixture
def collection_at(tmp_path):
    with ExitStack() as stack:
        yield lambda name: Collection(stack.enter_context(open_store(tmp_path / name)), tmp_path / name)


@pytest.fixture
def laptop(tmp_path, collection_at):
    """The stored collection."""
    unpacked(tmp_path / "laptop")
    return collection_at("laptop")


@pytest.fixture
def other(collection_at):
    """An empty one."""
    return collection_at("other")


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    yield (started := Site())
    started.close()
