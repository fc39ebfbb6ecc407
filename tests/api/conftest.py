import pytest

from support.serving import served, small_collection


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """For tests that change no recording."""
    with small_collection(tmp_path_factory.mktemp("api")) as made:
        yield made


@pytest.fixture(scope="session")
def api(shared):
    with served(shared) as client:
        yield client


@pytest.fixture
def collection(tmp_path):
    with small_collection(tmp_path / "data") as made:
        yield made
