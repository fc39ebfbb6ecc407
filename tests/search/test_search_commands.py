import json
import shutil
from datetime import UTC, datetime

import pytest

from support.command import dimts


@pytest.fixture
def data(collection, tmp_path):
    published_at = datetime(2023, 9, 16, 12, tzinfo=UTC).timestamp()
    collection.submit("\x1b[2J[bold]ዜና", "ዛሬ ቡና ተወደደ", published_at=published_at, local_path="/radio/a.mp3")
    collection.add(other="ቡና እና ሻይ")
    return tmp_path / "data"


def test_hits_are_printed_as_plain_text(data):
    done = dimts("search", "buna", "-ሻይ", "--since", "2016-01-05 EC", "--until", "2023-09-16", "--data", data)
    assert done.stdout == " [2J[bold]ዜና  (2023-09-16, 0:01)\n  /radio/a.mp3\n     0:00  ዛሬ [ቡና] ተወደደ\n\n"
    assert done.stderr.splitlines() == ["Read as: ቡና -ሻይ", "1 recording."]


def test_reindex_brings_back_a_deleted_index(data):
    shutil.rmtree(data / "index")
    assert "Indexed 2 recordings" in dimts("reindex", "--data", data).stderr
    printed = dimts("search", "ተወደደ", "--json", "--data", data).stdout
    (result,) = json.loads(printed)["results"]
    assert (result["matches"][0]["kind"], result["matches"][0]["start_seconds"]) == ("EXACT", 1.0)
    assert "/radio" not in printed


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["ቡና", "--exacct"], "--exacct is not an option"),
        (["ቡና", "--source", "nobody"], "nobody is not a source"),
        ([], "give either words"),
    ],
)
def test_a_wrong_request_says_what_is_wrong(data, arguments, reason):
    assert reason in dimts("search", *arguments, "--data", data, status=1).stderr


def test_searching_makes_no_data_folder(tmp_path):
    assert "no collection" in dimts("search", "ቡና", "--data", tmp_path / "typo", status=1).stderr
    assert not (tmp_path / "typo").exists()
