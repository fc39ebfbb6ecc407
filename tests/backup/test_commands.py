import json
import shutil
import subprocess

from support.backups import FARMING, unpacked
from support.command import DIMTS, dimts


def test_a_collection_is_piped_elsewhere_then_lost_and_restored(tmp_path):
    laptop, other = unpacked(tmp_path / "laptop"), tmp_path / "other"
    with subprocess.Popen([*DIMTS, "export", "-", "--data", laptop], stdout=subprocess.PIPE) as export:
        said = dimts("import", "-", "--data", other, stdin=export.stdout).stderr
    assert export.returncode == 0
    assert "Imported 2 recordings and 1 source." in said
    assert "which --keys lets in: 1" in said

    shutil.rmtree(other / "index")
    for path in other.glob("catalog.*"):
        path.unlink()
    assert "dimts restore" in dimts("export", tmp_path / "empty.dimts", "--data", other, status=1).stderr
    assert "1 source, 2 recordings and 1 removal" in dimts("restore", "--data", other).stderr
    reply = json.loads(dimts("search", "በይርጋጨፌ", "--json", "--data", other).stdout)
    assert [result["recording"]["id"] for result in reply["results"]] == [FARMING]


def test_a_damaged_file_changes_nothing(tmp_path):
    archive = tmp_path / "backup.dimts"
    dimts("export", archive, "--data", unpacked(tmp_path / "laptop"))
    archive.write_bytes(archive.read_bytes()[:-2000])
    assert "cut short" in dimts("import", archive, "--data", tmp_path / "other", status=1).stderr
    assert not (tmp_path / "other").exists()
