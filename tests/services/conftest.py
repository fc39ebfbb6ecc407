import pytest

from support.serving import small_collection


@pytest.fixture
def collection(tmp_path):
    with small_collection(tmp_path / "data") as made:
        yield made
