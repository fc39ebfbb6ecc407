import json

import pytest

from dimts.cli.transcribing import transcribe_files
from dimts.core.domain.errors import InvalidError
from dimts.core.speech import bundled
from dimts.core.speech.captions import read_captions
from support.command import dimts

NEWS, HEALTH = bundled.SAMPLE / "news.opus", bundled.SAMPLE / "health.opus"


def test_each_file_gets_a_line_and_a_bad_one_does_not_stop_the_rest(tmp_path):
    (tmp_path / "page.mp3").write_text("<html>")
    done = dimts("transcribe", NEWS, tmp_path / "page.mp3", tmp_path / "gone.mp3", HEALTH, "--json", status=1)
    news, health = map(json.loads, done.stdout.splitlines())
    assert (news["path"], health["path"]) == (str(NEWS), str(HEALTH))
    assert "አበባ ከተማ" in news["text"]
    assert news["text"] == " ".join(word["text"] for word in news["words"])
    assert all(w["start_seconds"] < w["end_seconds"] and 0 <= w["confidence"] <= 1 for w in news["words"])
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == [
        str(tmp_path / n) for n in ("page.mp3", "gone.mp3")
    ]


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_subtitles_are_written_but_never_over_a_file(tmp_path, form):
    assert transcribe_files([HEALTH], form, tmp_path, None, 1) == 0
    assert "ልጆቻቸውን" in [word.text for word in read_captions((tmp_path / f"health.{form}").read_bytes())]
    with pytest.raises(InvalidError, match="exists already"):
        transcribe_files([HEALTH], form, tmp_path, None, 1)


@pytest.mark.parametrize(
    ("present", "cause"),
    [([], "no model folder"), (["frozen.onnx"], "lacks trained.onnx"), (["frozen.onnx", "trained.onnx"], "damaged")],
)
def test_a_bad_model_folder_is_refused_with_the_cause(tmp_path, present, cause):
    for name in present:
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model" / name).write_text("not a model")
    with pytest.raises(InvalidError, match=cause):
        transcribe_files([NEWS], "text", None, str(tmp_path / "model"), 1)
