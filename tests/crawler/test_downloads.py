"""Bodies, redirects and the limits on both."""

import gzip
import sys
import threading
import time

import pytest

from dimts.core.admin import status
from dimts.core.domain import keys
from dimts.core.domain.address import Outcome
from dimts.crawler.web import platforms
from support.sites import answer, crawl, fate, feed, in_turn, item, links, recordings, redirect, sound

LONG = sound("long", 50_000)


def downloaded(store):
    return [store.blobs.read(keys.download(one.id)) for one in recordings(store)]


def endless(start, pause=0.0, piece=b"\1" * 65_536, ended=None, **headers):
    def route(request):
        request.answer(200, start, Content_Length=None, **headers)
        try:
            while True:
                request.wfile.write(piece)
                time.sleep(pause)
        finally:
            if ended:
                ended.set()

    return route


@pytest.mark.parametrize("declared", ["application/octet-stream;charset=UTF-8", None, "mp3", "text/html"])
def test_audio_is_known_by_its_bytes(store, site, declared):
    site["/"], site["/get?id=5"] = links("/get?id=5"), answer(200, LONG, Content_Type=declared)
    crawl(store, site.url)
    assert downloaded(store) == [LONG]


@pytest.mark.parametrize(
    ("body", "reason"),
    [("<html><audio src=b.mp3>", "web page"), ("", "empty"), ("ffconcat version 1.0\nfile b.mp3\n", "playlist")],
)
def test_what_only_claims_to_be_audio_fails_with_a_reason(store, site, body, reason):
    site["/"], site["/a.mp3"] = links("/a.mp3"), answer(200, body, Content_Type="audio/mpeg")
    assert not crawl(store, site.url)
    assert reason in status.overview(store).failed.examples[0].reason


def test_requests_are_gets_that_accept_anything_and_say_who_asks(store, site):
    site["/"] = links("/a.mp3")  # the server answers 501 to every other method
    assert crawl(store, site.url, contact="archive@example.org")
    for request in site.requests:
        assert "*/*" in request.headers["Accept"]
        assert request.headers["User-Agent"].startswith("dimts/")
        assert "archive@example.org" in request.headers["User-Agent"]


def test_long_chains_of_redirects_are_followed_and_loops_end(store, site):
    site["/"] = links("/0.mp3", "/ping.mp3", "/far/0", "/signed.mp3", "/sly.mp3")
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    for hop in range(12):
        site[f"/{hop}.mp3"] = redirect(f"{hop + 1}.mp3")
    for hop in range(30):
        site[f"/far/{hop}"] = redirect(str(hop + 1))
    site["/ping.mp3"], site["/pong.mp3"] = redirect("pong.mp3"), redirect("ping.mp3")
    site["/signed.mp3"], site["/signed.mp3?Expires=1"] = redirect("?Expires=1"), sound("signed")
    site["/sly.mp3"] = redirect("/private/a.mp3")
    crawl(store, site.url)
    assert sorted(one.source_url for one in recordings(store)) == [f"{site.url}/0.mp3", f"{site.url}/signed.mp3"]
    assert fate(store, site.url + "/ping.mp3").reason == "it redirects in a loop"
    assert fate(store, site.url + "/far/0").reason == "it redirects more than 20 times"
    assert "robots.txt" in fate(store, site.url + "/sly.mp3").reason
    assert "/private/a.mp3" not in site.paths


@pytest.mark.parametrize(
    ("route", "limits", "reason"),
    [
        (endless(LONG, icy_name="Radio"), {}, "it is a live stream"),
        (lambda request: request.wfile.write(b"ICY 200 OK\r\nicy-name: x\r\n\r\n" + LONG), {}, "it is a live stream"),
        (endless(LONG), {"download_bytes": 3_000_000}, "it is larger than 3 MB"),
        (answer(200, LONG, Content_Length=10**12), {}, "it is larger than 2000 MB"),
        (endless(LONG, 0.01), {"unsized_download_seconds": 0.1}, "it has no length and does not end"),
        (endless(b"RIFF", 0.02, b"\0"), {"grace_seconds": 0.1}, "it arrives too slowly"),
    ],
    ids=["icy header", "icy status", "endless", "huge", "endless and slow", "trickle"],
)
def test_a_body_that_never_ends_is_given_up(store, site, route, limits, reason):
    site["/a.mp3"] = route
    assert not crawl(store, site.url + "/a.mp3", limits=limits)
    assert reason in fate(store, site.url + "/a.mp3").reason
    assert not list(store.scratch.iterdir())


def test_a_useless_body_is_dropped_after_its_first_bytes(store, site):
    ended = threading.Event()
    site["/"], site["/report"] = links("/report"), endless(b"%PDF-1.7", 0.001, ended=ended)
    crawl(store, site.url)
    assert fate(store, site.url + "/report").outcome == Outcome.IGNORED
    assert ended.wait(30)


def test_a_compressed_body_is_bounded(store, site):
    site["/"] = answer(200, gzip.compress(b"<html>" + b" " * 20_000_000, 1), Content_Encoding="gzip")
    crawl(store, site.url, limits={"document_bytes": 1_000_000})
    assert fate(store, site.url).reason == "it is larger than 1 MB"


def test_a_cut_download_is_resumed_where_it_broke_off(store, site):
    def in_pieces(request):
        start = int(request.headers["Range"].strip("bytes=-"))
        assert request.headers["If-Range"] == '"1"'
        part = f"bytes {start}-{len(LONG) - 1}/{len(LONG)}"
        request.answer(206, LONG[start : start + 20_000], Content_Length=len(LONG) - start, Content_Range=part)

    site["/a.mp3"] = in_turn(answer(200, LONG[:40_000], Content_Length=len(LONG), ETag='"1"'), in_pieces)
    crawl(store, site.url + "/a.mp3")
    assert downloaded(store) == [LONG]
    assert [request.headers.get("Range") for request in site.requests[1:3]] == [None, "bytes=40000-"]


@pytest.mark.parametrize("etag", ['"old"', None])
def test_a_cut_download_is_never_joined_to_another_version(store, site, etag):
    site["/a.mp3"] = in_turn(answer(200, sound("old", 20_000), Content_Length=100_000, ETag=etag), LONG)
    crawl(store, site.url + "/a.mp3")
    assert downloaded(store) == [LONG]


def test_a_download_that_is_always_cut_fails(store, site):
    site["/a.mp3"] = answer(200, LONG[:40_000], Content_Length=100_000)
    assert not crawl(store, site.url + "/a.mp3")
    assert fate(store, site.url + "/a.mp3").reason == "the transfer broke off"
    assert site.paths.count("/a.mp3") == 3


def test_a_backlog_waits_for_recognition_but_fresh_audio_does_not(store, site):
    today = f"<pubDate>{time.strftime('%Y-%m-%d')}</pubDate>"
    site["/feed"] = feed(item("/old.mp3", "old"), item("/new.mp3", "new", extra=today))
    found = crawl(store, site.url + "/feed", limits={"backlog": 0}, until=lambda: status.backlog(store).pages == 0)
    assert {title: one.urgent for title, one in found.items()} == {"new": True}
    assert status.backlog(store).files == 1


def test_nothing_is_downloaded_while_the_disk_is_low(store, site, caplog):
    site["/"] = links("/a.mp3", "/next")
    assert not crawl(store, site.url, limits={"free_disk_bytes": 10**18}, until=lambda: "/next" in site.paths)
    assert "No audio is taken in while less than" in caplog.text
    assert crawl(store, site.url)


def test_video_platforms_are_counted_until_they_are_switched_on(store, site, tmp_path, monkeypatch):
    (tmp_path / "sound").write_bytes(LONG)
    stand_in = f"""import json, shutil, sys
if "@" in sys.argv[-1]:
    print(json.dumps({{"entries": [{{"entries": [{{"url": "https://www.youtube.com/watch?v=abcdefghijk"}}]}}]}}))
else:
    shutil.copy({str(tmp_path / "sound")!r}, sys.argv[sys.argv.index("--output") + 1])
    print(json.dumps({{"title": "ወሬ", "upload_date": "20240506", "channel": "ሬዲዮ"}}))"""
    monkeypatch.setattr(platforms, "_COMMAND", [sys.executable, "-c", stand_in])
    monkeypatch.setattr(platforms, "is_installed", lambda: True)
    site["/"] = links("https://www.youtube.com/@radio")
    assert not crawl(store, site.url)
    assert status.overview(store).platform_links == 1
    (recording,) = crawl(store, site.url, video_platforms=True).values()
    assert (recording.title, recording.programme, recording.published_at) == ("ወሬ", "ሬዲዮ", 1714953600)
    assert recording.source_url == "https://www.youtube.com/watch?v=abcdefghijk"
