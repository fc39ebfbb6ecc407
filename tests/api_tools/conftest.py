import os
import shutil

import pytest

from support.serving import served, small_collection


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    with small_collection(tmp_path_factory.mktemp("tools")) as made:
        yield made


@pytest.fixture(scope="session")
def api(collection):
    with served(collection) as client:
        yield client


@pytest.fixture(scope="session")
def needs():
    """Skips a test whose programs are missing, except under .ci/api, which has installed them."""

    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            (pytest.fail if "DIMTS_API_TOOLS" in os.environ else pytest.skip)(f"needs {missing}; .ci/api installs them")

    return check
