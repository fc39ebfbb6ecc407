import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.transcript import Word
from dimts.core.speech.captions import MAX_BYTES, cues, read_captions, write_srt, write_text, write_vtt

VTT = "WEBVTT\n\n00:01.000 --> 00:03.000\nሰላም ዓለም\n\n01:00:00.500 --> 01:00:01.500\nዜና።\n"
SRT = "1\n00:00:01,000 --> 00:00:03,000\nሰላም ዓለም\n\n2\n01:00:00,500 --> 01:00:01,500\nዜና።\n"
WORDS = [Word("ሰላም", 1000, 2000), Word("ዓለም", 2000, 3000), Word("ዜና።", 3_600_500, 3_601_500)]
SEGMENTS = [
    {"speaker": "አበበ", "startTime": 1, "endTime": 3, "body": "ሰላም ዓለም"},
    {"startTime": "3600.5", "endTime": 3601.5, "body": "ዜና።"},
]
SAVED = {
    "vtt": VTT,
    "srt": SRT,
    "podcast json": json.dumps({"version": "1.0.0", "segments": SEGMENTS}),
    "windows lines": SRT.replace("\n", "\r\n"),
    "old mac lines": SRT.replace("\n", "\r"),
    "lines converted twice": SRT.replace("\n", "\r\r\n"),
    "double spaced": SRT.replace("\n", "\n\n"),
    "no blank lines": SRT.replace("\n\n", "\n"),
    "no header": VTT.removeprefix("WEBVTT\n\n"),
    "spaces": "\n " + SRT.replace("\n", " \t\n").replace(" --> ", "\xa0-->"),
    "autocorrected arrow": SRT.replace("-->", "–>"),
    "short times": SRT.replace("00:00:01,000", "0:0:1").replace(",500", ".5"),
    "two lines": VTT.replace("ሰላም ", "- ሰላም\n- "),
    "names and notes": VTT.replace("\n01:", "\nNOTE ማስታወሻ\nሌላ\n\nሁለተኛ\n01:").replace(
        "VTT\n", "VTT\n\nSTYLE\n::cue {}\n"
    ),
    "cue name": VTT.replace("\n01:", "\nሁለተኛ\n01:"),
    "settings": VTT.replace("03.000", "03.000 align:start position:10%"),
    "markup": VTT.replace("ሰላም ", "{\\an8}<v አበበ><i>ሰላም</i>&nbsp;"),
    "colours": SRT.replace("ሰላም", "\x1b[32mሰላም\x1b[0m"),
    "sounds": VTT.replace("ሰላም", "[ሙዚቃ] ♪ ሰላም"),
    "stop set apart": VTT.replace("።", " ።"),
    "out of order": "\n\n".join(reversed(SRT.split("\n\n"))),
    "pasted twice": SRT + "\n\ufeff" + SRT,
    "empty cue": SRT.replace("\n2\n", "\n2\n00:00:05,000 --> 00:00:06,000\n\n3\n"),
}


def said(text):
    return [word.text for word in read_captions(text.encode())]


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_transcript_reads_the_same_however_it_was_saved(text):
    assert read_captions(text.encode()) == WORDS


@pytest.mark.parametrize(
    "data", [VTT.encode("utf-8-sig"), VTT.encode("utf-16"), codecs.BOM_UTF16_BE + VTT.encode("utf-16-be")]
)
def test_a_byte_order_mark_names_the_encoding(data):
    assert read_captions(data) == WORDS


def test_a_number_that_was_said_is_kept():
    assert said(VTT.replace("ዓለም", "\n1966")) == ["ሰላም", "1966", "ዜና።"]
    assert said(SRT.replace("ሰላም ዓለም", "1966")) == ["1966", "ዜና።"]
    assert said(SRT.replace("ሰላም ዓለም", "1966").replace("\n", "\n\n")) == ["1966", "ዜና።"]


def test_ethiopic_word_spaces_split_words():
    assert said(VTT.replace("ሰላም ዓለም", "ሰላም፡ዓለም::ነው 3:30")) == ["ሰላም፡", "ዓለም::", "ነው", "3:30", "ዜና።"]


def test_rolling_captions_say_each_word_once_at_its_own_time():
    text = (
        "WEBVTT\nKind: captions\n\n00:00.000 --> 00:02.000\n \nሰላም<00:00.400><c> ዓለም</c>\n\n"
        "00:02.000 --> 00:02.010\nሰላም ዓለም\n \n\n00:02.010 --> 00:03.000\nሰላም ዓለም\nዜና\n"
    )
    assert read_captions(text.encode()) == [Word("ሰላም", 0, 400), Word("ዓለም", 400, 2000), Word("ዜና", 2010, 3000)]


def test_overlapping_cues_keep_their_words_together_and_in_time_order():
    words = read_captions("00:00.000 --> 00:09.000\nአንድ ሁለት ሶስት\n\n00:02.000 --> 00:04.000\nአራት\n".encode())
    assert [word.text for word in words] == ["አንድ", "ሁለት", "ሶስት", "አራት"]
    edges = [edge for word in words for edge in (word.start_ms, word.end_ms)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no timed words"),
        (b"<html>Not found</html>", "no timed words"),
        (b"1\n00:00:01,000 --> 00:00:02,000\ncaf\xe9\n", "not UTF-8"),
        (SRT.replace("01:00:01,500", "soon").encode(), "line 6"),
        (("\n\n" + SRT.replace("01:00:01,500", "9999:00:00,000")).encode(), "line 8"),
        (SRT.replace("2\n", "2 ").encode(), "line 5"),
        (b'{"segments": [{"body": "x"}]}', "startTime"),
        (b'{"segments": [{"body": "x", "startTime": -1}]}', "segment 1"),
        (b'{"a":' * 100_000, "not podcast JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_captions(data)


def test_a_huge_file_is_refused():
    with pytest.raises(UnreadableError, match="larger than 32 MB"):
        read_captions(bytes(MAX_BYTES + 1))


def test_writers():
    assert write_srt(WORDS) == SRT
    assert write_vtt(WORDS) == VTT.replace("\n00:01.000 --> ", "\n00:00:01.000 --> 00:")
    assert write_text(WORDS) == "ሰላም ዓለም\n\nዜና።\n"


def test_written_words_stay_text():
    words = [Word("<b>a&b</b>", 0, 10), Word("x\n\n00:01.000 --> 00:02.000", 10, 20)]
    assert said(write_vtt(words))[0] == "<b>a&b</b>"
    for written in (write_vtt(words), write_srt(words)):
        assert written.count("-->") == 1
        assert "<b>" not in written


@given(st.lists(st.tuples(st.text("ሰላምዓለ1", min_size=1, max_size=9), st.integers(0, 2500)), min_size=1, max_size=40))
def test_written_captions_are_short_and_read_back(parts):
    words, now = [], 0
    for text, pause_ms in parts:
        words.append(Word(text, now + pause_ms, now := now + pause_ms + 400))
    assert all(len(cue.text) <= 42 and cue.end_ms - cue.start_ms <= 7000 for cue in cues(words))
    assert said(write_vtt(words)) == said(write_srt(words)) == write_text(words).split() == [text for text, _ in parts]
