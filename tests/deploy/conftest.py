"""The chart, the images and the monitoring, against real programs. .ci/deploy installs those and runs these."""

import os
import tempfile
from pathlib import Path

import pytest

from cluster.conftest import servers  # noqa: F401
from support.api_server import running_api_server
from support.charts import NAMESPACE, development_servers
from support.pods import Images


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    with running_api_server(tmp_path_factory.mktemp("api")) as server:
        yield server


@pytest.fixture(scope="session")
def development(api):
    """k8s/, which the API server has accepted."""
    objects = development_servers()
    api.create(NAMESPACE, objects.values())
    api.kubectl("create", "serviceaccount", "default", "-n", NAMESPACE)  # a controller's work
    return objects


@pytest.fixture(scope="session")
def images():
    umask = os.umask(0o022)  # pods run as another user
    with tempfile.TemporaryDirectory(prefix="dimts-images-") as folder:
        yield Images(Path(folder))
    os.umask(umask)
