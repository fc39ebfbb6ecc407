import csv
import io
from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.query.web.exports import as_text
from support.collection import id_of
from support.radio import HOSTILE


def rows(reply):
    assert reply.body.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(reply.body.decode("utf-8-sig"), newline="")))


def items(reply):
    return ElementTree.fromstring(reply.body).findall("channel/item")


def test_a_spreadsheet_has_a_row_for_each_match(get, site):
    found = rows(get("/results.csv", q="የቡና ዋጋ", source="radio", lang="en"))
    assert [row["Time"] for row in found] == ["0:01:01", "0:03:01", "0:08:21"]
    expected = {
        "Date": "2024-03-09",
        "Ethiopian date": "30 Yekatit 2016 EC",
        "Match": "የቡና ዋጋ",
        "Kind of match": "exact",
        "Note": "Machine transcripts contain mistakes. Listen before you quote.",
        "Link": f"{site}/r/{id_of('farming')}?t=61.5",
    }
    assert {column: found[0][column] for column in expected} == expected


def test_a_spreadsheet_goes_past_the_first_page(get):
    assert len(rows(get("/results.csv", q="ውርጭ"))) == 12


def test_a_spreadsheet_runs_no_crawled_formula(get):
    (row,) = rows(get("/results.csv", q="አደገኛ", lang="en"))
    assert row["Title"] == row["Source"] == f"'{HOSTILE}"
    assert row["Publisher's page"] == ""


@pytest.mark.parametrize("cell", ["=1", "+1", "-1", "@A1", "\t=1", "\r=1", " =1"])
def test_every_start_of_a_formula_is_made_text(cell):
    assert as_text(cell) == f"'{cell}"


def test_a_feed_has_the_last_added_first_with_clips_that_play(get):
    found = items(get(get("/", q="የቡና ዋጋ", source="podcast").value("[rel=alternate]", "href")))
    assert [item.findtext("title") for item in found] == ["የገበያ ውሎ", "ከአቦል እስከ በረካ"]
    assert len({item.findtext("guid") for item in found}) == 2
    clip = get(found[0].find("enclosure").get("url"))
    assert len(read_samples(clip.body)) / RATE == pytest.approx(45 - 16.5, abs=0.2)  # from 5 s before the match


def test_a_feed_does_not_announce_partial_matches(get):
    assert items(get("/feed.xml", q="መርካቶ ዳይኖሰር")) == []


def test_a_feed_keeps_crawled_text_as_text(get):
    (item,) = items(get("/feed.xml", q="አደገኛ"))
    assert item.findtext("title") == HOSTILE.rstrip("\x0b\u202e")
    description = LexborHTMLParser(item.findtext("description"))
    assert "<b>ርዕስ</b> ]]>" in description.text()
    assert [bold.text() for bold in description.css("b")] == ["አደገኛ"]
