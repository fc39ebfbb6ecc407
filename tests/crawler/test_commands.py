"""The commands, as an operator types them. A transcript beside the audio spares the recogniser."""

import json

from support.command import dimts
from support.sites import AMHARIC, sound


def test_add_reports_bad_input_goes_on_and_what_is_removed_stays_out(tmp_path):
    folder, data = tmp_path / "ጤና", ("--data", tmp_path / "data")
    folder.mkdir()
    (folder / "a.wav").write_bytes(sound("a", 48_000))
    (folder / "a.srt").write_text(f"1\r\n00:00:00,000 --> 00:00:03,000\r\n{AMHARIC}\r\n", "utf-16", newline="")
    (folder / "page.mp3").write_text("<html>")
    (tmp_path / "cut.wav").write_bytes(sound("cut")[:30])

    added = dimts("add", folder, tmp_path / "cut.wav", tmp_path / "missing.mp3", "ftp://radio.test/", *data, status=1)
    assert "Kept 1 recording (3 seconds)." in added.stdout
    assert "page.mp3: not audio: it is a web page" in added.stdout
    complaints = [line for line in added.stderr.splitlines() if line.startswith("dimts: ")]
    assert [line.rpartition(" ")[2] for line in complaints] == ["address", "short", "folder"]

    assert "removed 1 recording" in dimts("remove", folder / "a.wav", *data).stdout
    assert not list((tmp_path / "data/blobs").rglob("*.webm"))
    assert "Kept 0 recordings" in dimts("add", folder, *data).stdout  # and the bad file within it is no fault
    story = json.loads(dimts("status", folder / "a.wav", "--json", *data).stdout)["accounts"]
    assert story[-1]["state"] == "removed"

    assert "a.wav: searchable" in dimts("accept", folder / "a.wav", *data).stdout
