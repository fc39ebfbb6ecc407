import base64
import io
import json
from itertools import accumulate
from urllib.parse import unquote

import av
import pytest

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.speech.captions import read_captions
from support import radio
from support.collection import id_of

FARMING, MARKET = (f"/r/{id_of(name)}" for name in ("farming", "market"))
SAID = radio.transcript_of(radio.FARMING).text


def test_the_page_has_the_whole_transcript_with_its_doubts_and_its_publisher(get):
    page = get(FARMING, lang="en")
    assert " ".join(page.texts(".transcript p")) == SAID
    assert page.texts(".transcript .doubtful") == ["ሲዳማ", "ማሳቸውንም", "የማዳበሪያ"]
    assert "Listen before you quote" in page.texts(".note")[0]
    assert page.value("[rel~=noreferrer]", "href") == "https://radio.example/programme?a=1&b=2"
    assert "publisher's own" in get(MARKET, lang="en").texts(".note")[0]


def test_finding_within_marks_every_match_however_it_is_typed(get):
    assert get(FARMING, q="yebuna waga").texts(".transcript mark") == ["የቡና", "ዋጋ"] * 3
    assert "Not found in this recording." in get(FARMING, q="መርካቶ", lang="en").texts("p")
    assert "Nothing matches in full" in get(FARMING, q="መርካቶ ዋጋ", lang="en").texts(".note")[0]


def test_a_moment_has_a_preview_a_citation_and_a_clip(get, site):
    page = get(get("/", q="የቡና ዋጋ", length="medium").value(".hit", "href") + "&lang=en")
    assert page.value("[property='og:title']", "content") == "ግብርና እና ገበያ፦ የዘንድሮው ምርት · 1:01"
    assert "ባለፉት ሦስት ወራት የቡና ዋጋ" in page.value("[property='og:description']", "content")
    assert page.all(".citation")[0].text().splitlines() == [
        "“ባለፉት ሦስት ወራት የቡና ዋጋ በዓለም ገበያ ከፍ ብሏል። ነጋዴዎችም ወደ መንደሩ መምጣት ጀምረዋል።” [Machine transcript]",
        "ግብርና እና ገበያ፦ የዘንድሮው ምርት, የምሳሌ ሬዲዮ, 30 Yekatit 2016 EC (9 Mar 2024), at 1:01",
        "https://radio.example/programme?a=1&b=2",
        f"{site}{FARMING}?t=61.5",
    ]
    clip = get(page.value("[download]", "href"))
    assert clip.headers["Content-Type"] == "audio/mpeg"
    assert len(read_samples(clip.body)) / RATE == pytest.approx(30, abs=0.2)


@pytest.mark.parametrize(
    ("time", "shown"), [("-5", "0:00"), ("1e9", "8:59"), ("nan", None), ("inf", None), ("61.5)", None), ("", None)]
)
def test_a_garbled_time_still_opens_the_recording(get, time, shown):
    page = get(FARMING, t=time)
    assert page.status == 200
    assert [heading.split()[-1] for heading in page.texts(".moment h2")] == ([shown] if shown else [])


@pytest.mark.parametrize("suffix", ["srt", "vtt"])
def test_captions_read_back(get, suffix):
    reply = get(f"{FARMING}/transcript.{suffix}")
    words = read_captions(reply.body)
    assert " ".join(word.text for word in words) == SAID
    assert words[0].start_ms == 1000
    assert unquote(reply.headers["Content-Disposition"]).endswith(f"ግብርና-እና-ገበያ-የዘንድሮው-ምርት-በማሽን-የተጻፈ.{suffix}")


@pytest.mark.parametrize("suffix", ["txt", "vtt"])
def test_a_downloaded_machine_transcript_says_what_it_is(get, suffix):
    assert "Listen before you quote" in get(f"{FARMING}/transcript.{suffix}", lang="en").body.decode()


def test_any_piece_of_the_audio_plays_after_the_head_alone(get):
    pieces = json.loads(get(f"{FARMING}/pieces").body)
    starts, offsets = (list(accumulate(pieces[name])) for name in ("starts", "offsets"))
    audio = get(FARMING).value("[data-audio]", "data-audio")
    for place in (1, len(starts) // 2, len(starts) - 1):
        piece = get(audio, {"Range": f"bytes={offsets[place]}-{offsets[place + 1] - 1}"}).body
        with av.open(io.BytesIO(base64.b64decode(pieces["head"]) + piece)) as container:
            times = [frame.time for frame in container.decode(audio=0)]
        assert times[0] == pytest.approx(starts[place] / 1000, abs=0.02)
        assert times[-1] == pytest.approx([*starts, 540_000][place + 1] / 1000, abs=0.1)


def test_a_site_of_clips_links_to_nothing_longer(get_clips_only):
    page = get_clips_only(FARMING, t=61.5)
    links = [page.value("[download]", "href"), *(source.attributes["src"] for source in page.all("source"))]
    links.append(get_clips_only("/feed.xml", q="ማዳበሪያ").value("enclosure", "url"))
    assert [round(len(read_samples(get_clips_only(link).body)) / RATE) for link in links] == [12, 12, 12]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nowhere", 404),
        ("/r/unknown", 404),
        ("/static/1/missing.js", 404),
        (f"{FARMING}/transcript.doc", 404),
        *((f"/r/{id_of('removed')}{part}", 410) for part in ("", "/moment", "/pieces", "/transcript.txt")),
    ],
)
def test_what_is_missing_or_removed_says_so(get, path, status):
    page = get(path)
    assert page.status == status
    assert page.texts("h1") == [{404: "ገጹ አልተገኘም", 410: "ይህ ቅጂ ተወግዷል"}[status]]
