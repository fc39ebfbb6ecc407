"""Feeds, sitemaps and playlists."""

import gzip
import json

import pytest

from dimts.core.domain import keys, urls
from dimts.core.domain.address import Outcome, Role
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.shown_urls import public_source_url
from dimts.crawler.reading.document import read_document
from support.sites import crawl, fate, feed, item, recordings, redirect, sound

URL = "https://radio.example.org/feeds/all.rss"
CLEAN = feed(item("a.mp3?a=1&amp;b=2", "ዜና&#160;ጠዋት", "1", "<pubDate>Mon, 06 May 2024 18:00:00 +0000</pubDate>"))


def read(body):
    return read_document(body if isinstance(body, bytes) else body.encode(), URL, max_bytes=10**6)


def test_the_public_sample_feeds(public_data):
    samples = sorted((public_data / "formats/podcastparser/feeds").glob("*.rss"))
    assert len(samples) == 70
    for sample in samples:
        links = read(sample.read_bytes()).links
        for episode in json.loads(sample.with_suffix(".json").read_text("utf-8"))["episodes"]:
            expected = [one["url"] for one in episode["enclosures"] if not one["mime_type"].startswith("image/")]
            expected = [url.replace("file://tests/data/", "https://radio.example.org/feeds/") for url in expected]
            expected = expected or [link.url for link in links if link.lead.title == episode["title"]]
            for url in expected:
                leads = [link.lead for link in links if link.url == url]
                facts = [(lead.title or urls.file_name(url), lead.published_at or 0) for lead in leads]
                assert (episode["title"], episode["published"]) in facts, sample.name


def test_the_namespace_example_is_blocked_and_otherwise_gives_its_episodes(public_data):
    text = (public_data / "formats/podcast-namespace/example.xml").read_text("utf-8")
    assert "podcast:block" in read(text).refusal
    links = read(text.replace('id="google"', 'id="dimts"')).links
    assert [link.url for link in links] == [f"https://example.com/file-0{n}.mp3" for n in (3, 2, 1)]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN,
        "\ufeff\r\n" + CLEAN,
        "<br /><b>Warning</b>: headers already sent" + CLEAN,
        CLEAN.replace("&#160;", "&nbsp;").replace("&amp;", "&"),
        CLEAN.replace("ዜና&#160;ጠዋት", "<![CDATA[ዜና&nbsp;ጠዋት]]>"),
        CLEAN.replace("&#160;", "\x0b"),
        CLEAN.replace("</channel></rss>", ""),
        CLEAN.replace('"1.0"', '"1.0" encoding="utf-16"'),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=range(11),
)
def test_a_feed_reads_the_same_however_it_was_saved(saved):
    (link,) = read(saved).links
    assert link.url == "https://radio.example.org/feeds/a.mp3?a=1&b=2"
    assert (link.lead.title, link.lead.programme, link.lead.published_at) == ("ዜና ጠዋት", "የምሽት ዜና", 1715018400)


def test_entities_are_never_expanded_or_fetched(tmp_path):
    (tmp_path / "own.txt").write_text("contents")
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    doctype = f'<!DOCTYPE rss [<!ENTITY e0 "ha">{laughs}<!ENTITY f SYSTEM "{(tmp_path / "own.txt").as_uri()}">]><rss>'
    (link,) = read(feed(item("a.mp3", "&e9; &f;")).replace("<rss>", doctype)).links
    assert link.lead.title == "&e9; &f;"


def test_a_compressed_document_is_bounded():
    with pytest.raises(UnreadableError, match="unpacks to more than 1 MB"):
        read(gzip.compress(b"<urlset>" + b" " * 5_000_000))


def test_only_the_block_for_everyone_or_for_us_counts():
    apple = '<block xmlns="http://www.itunes.com/dtds/podcast-1.0.dtd">yes</block>'
    assert read(feed(item("a.mp3"), head=apple + '<podcast:block id="google">yes</podcast:block>')).links
    assert not read(feed(item("a.mp3"), head="<podcast:block>Yes</podcast:block>")).links


def test_a_rotating_enclosure_is_one_recording_with_the_newest_address(store, site):
    for stamp in (1, 2):
        site["/feed"] = feed(item(f"/a.mp3?modified={stamp}", guid="a"))
        crawl(store, site.url + "/feed")
    assert [one.source_url for one in recordings(store)] == [f"{site.url}/a.mp3?modified=2"]
    assert [path for path in site.paths if "mp3" in path] == ["/a.mp3?modified=1"]


@pytest.mark.parametrize(("query", "is_shown"), [("", True), ("?auth=SECRET", False)])
def test_the_audio_addresses_of_a_private_feed_are_not_shown(store, site, query, is_shown):
    site["/feed"] = feed(item("/a.mp3", guid="a"))
    (recording,) = crawl(store, f"{site.url}/feed{query}").values()
    assert public_source_url(recording) == f"{site.url}/a.mp3" * is_shown


def test_new_guids_are_matched_by_address_and_then_by_content(store, site):
    site["/moved.mp3"] = sound("/a.mp3")
    for guid, path in enumerate(["/a.mp3", "/a.mp3", "/moved.mp3"], 1):
        site["/feed"] = feed(item(path, guid=guid))
        crawl(store, site.url + "/feed")
    assert len(recordings(store)) == site.paths.count("/a.mp3") == 1
    assert fate(store, site.url + "/moved.mp3").outcome == Outcome.DUPLICATE


@pytest.mark.parametrize("guids", ["12", "11"])
def test_two_bulletins_with_one_title_and_date_are_two(store, site, guids):
    date = "<pubDate>Mon, 06 May 2024 18:00:00 +0000</pubDate>"
    site["/feed"] = feed(item("/am.mp3", guid=guids[0], extra=date), item("/pm.mp3", guid=guids[1], extra=date))
    crawl(store, site.url + "/feed")
    assert [one.title for one in recordings(store)] == ["ዜና", "ዜና"]


@pytest.mark.parametrize("path", ["/latest.mp3", "/cdn.mp3"])
def test_each_days_bulletin_at_one_address_is_a_recording(store, site, path):
    site["/latest.mp3"] = redirect("/cdn.mp3")
    for day in (6, 7):
        site[path] = sound(day)
        site["/feed"] = feed(item("/latest.mp3", f"day {day}", day, f"<pubDate>2024-05-0{day}</pubDate>"))
        found = crawl(store, site.url + "/feed")
    assert sorted(found) == ["day 6", "day 7"]


def test_each_page_of_a_paged_feed_is_read_once_whatever_the_depth(store, site):
    for page in range(3):
        site[f"/feed?p={page}"] = feed(
            item(f"/{page}.mp3", page), head=f'<atom:link rel="next" href="?p={(page + 1) % 3}"/>'
        )
    assert sorted(crawl(store, site.url + "/feed?p=0", depth=1)) == ["0", "1", "2"]
    assert len(site.paths) == len(set(site.paths))


def test_a_feed_leads_to_its_items_pages_but_not_into_the_site(store, site):
    site["/feed"] = feed("<item><title>ከምግቡ</title><link>/post/1</link></item>")
    site["/post/1"] = '<title>Page</title><audio src="/1.mp3"></audio><a href="/post/2">x</a>'
    assert list(crawl(store, site.url + "/feed")) == ["ከምግቡ"]
    assert "/post/2" not in site.paths


def test_a_feeds_description_wins_over_a_links(store, site):
    site["/"] = '<a href="/a.mp3">one</a><a href="/b.mp3">two</a><a href="/later">x</a>'
    site["/later"] = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    site["/feed"] = feed(item("/a.mp3", "ዜና", extra="<description>&lt;b>ስለ&lt;/b> ጤና</description>"))
    recording = crawl(store, site.url)["ዜና"]
    assert (recording.description, recording.anchor_text, recording.published_at) == ("ስለ ጤና", "one", None)


def test_a_publishers_transcript_is_stored_unless_it_is_missing_or_a_translation(store, site, other):
    other["/am.vtt"] = vtt = "WEBVTT\n\n00:00.000 --> 00:02.000\nየኢትዮጵያ መንግሥት ዛሬ መግለጫ ሰጥቷል\n"
    other["/en.vtt"] = "WEBVTT\n\n00:00.000 --> 00:02.000\nThe government spoke today\n"
    tag = '<podcast:transcript url="{}/{}.vtt" type="text/vtt"/>'
    site["/feed"] = feed(
        *(item(f"/{name}.mp3", name, extra=tag.format(other.url, name)) for name in ("am", "en", "no"))
    )
    found = crawl(store, site.url + "/feed", allowed_networks=("127.0.0.1",))
    assert {title: one.has_captions for title, one in found.items()} == {"am": True, "en": False, "no": False}
    assert list(store.blobs.keys("captions/")) == [keys.captions(found["am"].id)]
    assert store.blobs.read(keys.captions(found["am"].id)) == vtt.encode()


def test_sitemaps_come_from_robots_txt_and_may_be_gzipped(store, site):
    site["/robots.txt"] = f"Sitemap: {site.url}/index.xml"
    site["/index.xml"] = "<sitemapindex><sitemap><loc>/videos.gz</loc></sitemap></sitemapindex>"
    video = "<video:video><video:title>ቪዲዮ</video:title><video:content_loc>/v.mp3</video:content_loc></video:video>"
    entries = f"<url><loc>/am/hidden</loc>{video}</url><url><loc>/en/no</loc>{video.replace('/v.', '/no.')}</url>"
    site["/videos.gz"] = gzip.compress(f"<urlset>{entries}</urlset>".encode())
    site["/am/"], site["/am/hidden"] = "<p>", '<title>ድብቅ</title><audio src="/h.mp3"></audio>'
    assert sorted(crawl(store, site.url + "/am/")) == ["ቪዲዮ", "ድብቅ"]
    assert not {"/en/no", "/no.mp3"} & set(site.paths)


def test_playlists_give_their_entries_but_never_local_files(store, site):
    site["/"] = '<a href="a.m3u">x</a><a href="b.pls">x</a><a href="c.m3u">x</a>'
    site["/a.m3u"] = "#EXTM3U\r\n#EXTINF:60,አንድ\r\n1.mp3\r\nfile:///archive/2.mp3\r\n"
    site["/b.pls"] = "[playlist]\nFile1=2.mp3\nTitle1=ሁለት\nFile2=3.mp3\nTitle2=ሦስት\n"
    site["/c.m3u"] = "4.mp3\n"
    assert {urls.file_name(one.source_url): title for title, one in crawl(store, site.url).items()} == {
        "1": "አንድ",
        "2": "ሁለት",
        "3": "ሦስት",
        "4": "x",
    }


def test_a_finished_hls_stream_is_one_recording_and_a_live_one_is_skipped(store, site):
    whole, head = sound("stream"), "#EXTM3U\n#EXT-X-TARGETDURATION:6\n"
    site["/"] = '<title>ዜና</title><video src="master.m3u8"></video><a href="/live">x</a>'
    site["/live"] = '<audio src="live.m3u8"></audio>'
    site["/master.m3u8"] = (
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1000\nhd.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=90\nlow.m3u8"
    )
    site["/low.m3u8"] = head + '#EXT-X-MAP:URI="init"\n#EXTINF:6,\n0.ts\n#EXTINF:6,\n1.ts\n#EXT-X-ENDLIST\n'
    site["/live.m3u8"] = head + "#EXTINF:6,\n9.ts\n"
    site["/init"], site["/0.ts"], site["/1.ts"] = whole[:44], whole[44:900], whole[900:]
    (recording,) = crawl(store, site.url).values()
    assert (recording.title, store.blobs.read(keys.download(recording.id))) == ("ዜና", whole)
    assert "live stream" in fate(store, site.url + "/live.m3u8").reason
    assert not {"/hd.m3u8", "/9.ts"} & set(site.paths)


def test_opml_on_the_web_gives_its_feeds():
    links = read(
        '<opml><body><outline><outline xmlUrl="https://a.example.org/f?a=1&b=2"/></outline></body></opml>'
    ).links
    assert [(link.role, link.url) for link in links] == [(Role.FEED, "https://a.example.org/f?a=1&b=2")]
