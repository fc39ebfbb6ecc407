import sqlite3
from contextlib import closing

import pytest

from dimts.core.backends.embedded import open_store
from dimts.core.domain.errors import InvalidError, OutageError
from dimts.core.domain.record import Record


def test_what_a_killed_command_left_is_cleared_but_a_live_one_is_left_alone(tmp_path):
    with open_store(tmp_path) as first:
        (first.scratch / "in-use").touch()
        abandoned = tmp_path / "scratch" / "dimts-killed"
        abandoned.mkdir()
        (abandoned / "half-a-download").touch()
        with open_store(tmp_path):
            assert (first.scratch / "in-use").exists()
            assert not abandoned.exists()
    assert not list((tmp_path / "scratch").iterdir())


def test_a_folder_from_a_newer_version_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InvalidError, match="newer dimts"), open_store(tmp_path):
        pass


def test_a_damaged_catalog_names_the_way_back(tmp_path):
    (tmp_path / "catalog.sqlite").write_text("junk")
    with pytest.raises(OutageError, match="dimts restore"), open_store(tmp_path):
        pass


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(InvalidError, match="notes as the data folder"), open_store(tmp_path / "notes"):
        pass


def test_stored_records_gain_a_new_field_and_index(tmp_path):
    class Before(Record, frozen=True, kw_only=True):
        TABLE = "things"

    class After(Before, frozen=True, kw_only=True):
        INDEXES = (*Record.INDEXES, ("colour",))
        colour: str = "green"

    with open_store(tmp_path) as store:
        store.submit(Before(id="a"))
    with open_store(tmp_path) as store:
        assert [thing.id for thing in store.every(After, {"colour": "green"})] == ["a"]
