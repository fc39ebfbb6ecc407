import pytest

from support.collection import Collection


@pytest.fixture
def collection(store, tmp_path):
    return Collection(store, tmp_path / "data")
