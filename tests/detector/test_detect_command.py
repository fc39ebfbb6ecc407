import json

from support.command import dimts
from support.media import wav
from support.talk import chords, synthetic_amharic


def test_each_file_gets_a_line_and_a_bad_one_stops_nothing(tmp_path):
    files = {"gone.mp3": None, "ዜና [1].wav": wav(synthetic_amharic()), "song.wav": wav(chords(5))}
    for name, data in files.items():
        if data:
            (tmp_path / name).write_bytes(data)
    done = dimts("detect", *files, "--json", cwd=tmp_path, status=1)
    gone, news, song = map(json.loads, done.stdout.splitlines())
    assert gone == {"path": "gone.mp3", "accepted": False, "error": "there is no such file"}
    assert "gone.mp3: there is no such file" in done.stderr
    assert (news["path"], news["accepted"], news["spans"][0]["kind"]) == ("ዜና [1].wav", True, "speech")
    assert news["speech_seconds"] > 6
    assert news["amharic_share"] > 0.9
    assert (song["accepted"], song["spans"]) == (False, [{"kind": "music", "start_seconds": 0, "end_seconds": 5}])


def test_a_refusal_is_no_failure(tmp_path):
    (tmp_path / "song.wav").write_bytes(wav(chords(5)))
    done = dimts("detect", "song.wav", cwd=tmp_path)
    assert done.stdout == "song.wav: refused: it holds no speech (0 s of speech in 5 s)\n"
