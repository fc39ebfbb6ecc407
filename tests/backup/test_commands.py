import shutil
import subprocess

import pytest

from dimts.cli import transfer
from dimts.cli.place import Place
from dimts.core.domain.errors import InvalidError
from support.backups import FARMING, unpacked
from support.command import DIMTS, dimts


def test_a_collection_goes_through_a_pipe(tmp_path):
    laptop = unpacked(tmp_path / "laptop")
    with subprocess.Popen([*DIMTS, "export", "-", "--data", laptop], stdout=subprocess.PIPE) as export:
        said = dimts("import", "-", "--data", tmp_path / "other", stdin=export.stdout).stderr
    assert export.returncode == 0
    assert "Imported 2 recordings and 1 source." in said
    assert "which --keys lets in: 1" in said
    assert "has 2 searchable recordings" in said


def test_a_lost_catalog_is_refused_until_it_is_restored(tmp_path, collection_at, capsys):
    place = Place(data := unpacked(tmp_path / "lost"))
    shutil.rmtree(data / "index")
    (data / "catalog.sqlite").unlink()
    with pytest.raises(InvalidError, match="dimts restore"):
        transfer.export(tmp_path / "empty.dimts", place=place)
    assert transfer.restore(place=place) == 0
    assert "1 source, 2 recordings and 1 removal" in capsys.readouterr().err
    assert [result.recording.id for result in collection_at("lost").search("በይርጋጨፌ").results] == [FARMING]


def test_a_damaged_file_changes_nothing(tmp_path):
    transfer.export(archive := tmp_path / "backup.dimts", place=Place(unpacked(tmp_path / "laptop")))
    transfer.import_(archive, check=True)
    archive.write_bytes(archive.read_bytes()[:-2000])
    with pytest.raises(InvalidError, match="cut short"):
        transfer.import_(archive, place=Place(tmp_path / "other"))
    assert not (tmp_path / "other").exists()
