import gzip
import json

import pytest

from dimts.core.domain.errors import InvalidError
from dimts.core.speech.corpus import Corpus
from dimts.training.language.cleaning import Cleaner, Dropped, as_said
from dimts.training.language.documents import Document, file_documents, text_files
from dimts.training.language.terms import read_terms
from dimts.training.language.vocabulary import Coverage, coverage, minimal_blocks

LINES = ["ሚኒስትሩ ዛሬ መግለጫ ሰጥተዋል።", "ጉባኤው ነገ ይጀመራል።"]


def test_a_page_gives_its_amharic_sentences_once():
    def page(year, *blocks):
        return Document(["መነሻ ገጽ", *blocks, f"መብቱ በሕግ የተጠበቀ ነው © {year}"], is_page=True)

    cleaner = Cleaner()
    first = page(7, "የቡና ዋጋ በከፍተኛ ሁኔታ ጨመረ", "ዋጋው ጨምሯል፡፡ ለምን ጨመረ? ገበሬዎቹ ተደስተዋል:: Coffee")
    second = page(8, "Read this story in English", "እቲ መንግስቲ ኣብ ዝሓለፈ ሰሙን ብዛዕባ እቲ ጉዳይ መግለጺ ሂቡ እዩ።", "ዋጋው ጨምሯል።")
    assert list(cleaner.sentences(first)) == [
        "የቡና ዋጋ በከፍተኛ ሁኔታ ጨመረ",
        "ዋጋው ጨምሯል",
        "ለምን ጨመረ",
        "ገበሬዎቹ ተደስተዋል",
        "መብቱ በሕግ የተጠበቀ ነው ሰባት",
    ]
    assert list(cleaner.sentences(second)) == []
    assert cleaner.dropped == Dropped(other_languages=16, boilerplate=4, repeats=6)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("ዶ/ር አበበ በ 25 ብር ገዙ", "ዶክተር አበበ በሃያ አምስት ብር ገዙ"),
        ("ሰላም፡ዓለም", "ሰላም ዓለም"),
        ("የ ትምህርት ሚኒ\u00adስቴር (MoE)", "የትምህርት ሚኒስቴር"),
        ("ዠ/ጨፐጰጨ ተዘጋ", "ተዘጋ"),
    ],
)
def test_text_is_written_as_it_is_said(written, said):
    assert as_said(written) == said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a.txt").write_bytes(newline.join(LINES).encode(encoding))
    assert list(file_documents(tmp_path / "a.txt")) == [Document(LINES)]


def test_a_folder_gives_its_text_files_and_articles(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(json.dumps({"title": "ዜና", "text": "\n".join(LINES)}).encode()))
    (tmp_path / "b.jpg").write_bytes(b"\xff\xd8")
    (tmp_path / "._a.txt").write_bytes(b"\xff\xd8")
    (found,) = text_files([tmp_path])
    assert list(file_documents(found)) == [Document(["ዜና", *LINES])]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b"\x89PNG\xff", "not Unicode text"),
        ("a.jsonl", b'{"text": ""}\n{"body": ""}', "line 2: expected a JSON object with `text`"),
        ("a.txt.gz", gzip.compress(b"abc" * 99)[:-9], "cannot read"),
        ("a.txt.gz", gzip.compress(b"a" * 21_000_000), "a line of over 20,000,000"),
    ],
    ids=["binary", "no text", "cut", "endless line"],
)
def test_a_bad_file_is_named(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidError, match=f"{name}.*{reason}|{reason}.*{name}"):
        list(file_documents(tmp_path / name))


def test_terms_are_read_aloud_and_must_be_ethiopic(tmp_path):
    (path := tmp_path / "names.txt").write_text("# people\n ዶ/ር ቶሎሳ \n\nሐዋሳ\nሐዋሳ\n", "utf-8")
    assert read_terms(path) == ("ዶክተር ቶሎሳ", "ሐዋሳ")
    path.write_text("ሐዋሳ\nHawassa\n", "utf-8")
    with pytest.raises(InvalidError, match=r"line 2: .*Ethiopic"):
        read_terms(path)


def test_minimal_blocks_keep_only_long_runs_of_common_words():
    kept = minimal_blocks(Corpus.of(["ሀ ለ መ ጨ ሀ ለ", "መ ለ ሀ መ", "ሀ ፐ ለ መ"]), vocabulary=3, shortest=3)
    assert "".join(kept.spellings[word] or "." for word in kept.words) == "ሀለመ.መለሀመ."
    assert len(kept.sounds) == 4


def test_coverage_counts_running_words():
    rare = [
        first + second
        for first in "ለመረሰሸቀበተቸነኘከወዘዠየደጀገጠጨጰጸፈፐሉሙሩሱሹቁቡቱቹኑኙኩዙዱጁ"
        for second in "ሊሚሪሲሺቂቢቲቺኒኚኪዊዚዢዪዲጂጊጢጪጲጺፊፒላማራሳሻ"
    ]
    corpus = Corpus.of(["ነው"] * 800 + rare)
    assert coverage(corpus, [corpus.sounds[1], b"", b"\1\1\1"]) == [Coverage(1000, 0.8995, 0.5), Coverage(1201, 1, 0.5)]
