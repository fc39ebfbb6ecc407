import os

import pytest

from support.sites import Site


@pytest.fixture(autouse=True)
def without_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def _site():
    site = Site()
    yield site
    site.close()


site = pytest.fixture(_site, name="site")
other = pytest.fixture(_site, name="other")
