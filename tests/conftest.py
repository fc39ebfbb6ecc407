import os
from pathlib import Path

import pytest
from hypothesis import settings

from dimts.core.backends.embedded import open_store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "data") as opened:
        yield opened


@pytest.fixture(scope="session")
def public_data():
    """The corpora that docs/development.md lists, from $DIMTS_CORPORA or beside the checkout."""
    folder = Path(os.environ.get("DIMTS_CORPORA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public speech and text corpora; set DIMTS_CORPORA to their folder")
    return folder
