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


@pytest.mark.parametrize(
    "text",
    [
        'path\ttranscript\na.wav\t"ሰላም, ነው\nb.wav\tዜና"',
        '"path"\t"transcript"\n"a.wav"\t"""ሰላም, ነው"\n"b.wav"\t"ዜና"""',
        'Our clips\n\npath,transcript\na.wav,"""ሰላም,\nነው"\nb.wav,"ዜና"""',
        'path;transcript\na.wav;"""ሰላም,\N{NO-BREAK SPACE}ነው"\nb.wav;"ዜና"""',
    ],
)
def test_a_manifest_may_be_quoted_or_a_csv(tmp_path, text):
    for name in ("a.wav", "b.wav"):
        (tmp_path / name).touch()
    (tmp_path / "manifest.tsv").write_text(text, "utf-8")
    assert [clip.transcript for clip in read_manifest(tmp_path)] == ['"ሰላም, ነው', 'ዜና"']


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.wav\tb", "needs a row of column names: path"),
        ("path\ngone.wav", "line 2: there is no file .*gone.wav"),
        ("path\ttranscript\na.wav\tone\ttwo", "line 2: more values than columns"),
    ],
)
def test_a_bad_manifest_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "manifest.tsv").write_text(text)
    with pytest.raises(InvalidError, match=cause):
        read_manifest(tmp_path)
