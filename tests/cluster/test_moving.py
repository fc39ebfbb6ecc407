"""A collection goes from a laptop to a cluster, loses its catalog and index there, and comes home."""

import json
import os
from contextlib import closing

import pytest

from dimts.core.backends.embedded import open_store
from dimts.core.backends.opensearch_client import Client
from support.backups import FARMING, NEWS, substance, unpacked
from support.command import dimts


@pytest.mark.timeout(900)
def test_there_and_back(backends, settings, variables, tmp_path):
    laptop, home, archive = unpacked(tmp_path / "laptop"), tmp_path / "home", tmp_path / "collection.dimts"
    cluster = os.environ | variables | {"DIMTS_SCRATCH": str(tmp_path / "scratch")}
    with open_store(laptop) as store:
        whole = substance(store)

    def found():
        reply = json.loads(dimts("search", "አዲስ አበባ", "--json", env=cluster).stdout)
        return {result["recording"]["id"] for result in reply["results"]}

    dimts("export", archive, "--data", laptop)
    dimts("import", archive, "--keys", env=cluster)
    assert substance(backends.store) == whole
    assert found() == {NEWS, FARMING}

    with closing(Client(settings.opensearch)) as client:
        client.delete_indexes()
    assert "dimts restore" in dimts("export", archive, env=cluster, status=1).stderr
    assert "1 source, 2 recordings and 1 removal" in dimts("restore", env=cluster).stderr
    assert found() == {NEWS, FARMING}

    dimts("export", archive, env=cluster)
    dimts("import", archive, "--keys", "--data", home)
    with open_store(home) as store:
        assert substance(store) == whole
