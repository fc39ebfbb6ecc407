import pytest

from dimts.core.domain.errors import InvalidError
from dimts.core.speech.manifest import Clip, read_manifest
from dimts.core.speech.scoring import Errors, count_errors


def test_each_kind_of_mistake_is_counted():
    counts = count_errors([("ሰላም ነው", "ሰላም"), ("ቡና", "ቡና ጠጣ"), ("ዜና", "ዝና")])
    assert counts == {"words": Errors(4, 1, 1, 1), "letters": Errors(9, 1, 2, 2)}


def test_spelling_punctuation_and_digits_are_not_mistakes():
    assert count_errors([("ዓለም፣ 2 ፀሐይ።", "አለም ሁለት ጸሀይ")])["words"].rate == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_is_read_as_a_spreadsheet_saves_it(tmp_path, encoding):
    (tmp_path / "audio").mkdir()
    (tmp_path / "audio" / "a.wav").touch()
    (tmp_path / "manifest.tsv").write_bytes("Path \tTranscript\r\n\t\r\naudio\\a.wav\t ሰላም\t\r\n".encode(encoding))
    assert read_manifest(tmp_path) == [Clip(tmp_path / "audio" / "a.wav", "", "ሰላም")]


@pytest.mark.parametrize(("text", "cause"), [("path,transcript\na,b", "tab-separated"), ("path\ngone.wav", "gone.wav")])
def test_a_bad_manifest_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "manifest.tsv").write_text(text)
    with pytest.raises(InvalidError, match=cause):
        read_manifest(tmp_path)
