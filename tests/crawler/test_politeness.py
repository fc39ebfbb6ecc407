"""robots.txt, the gap, and hosts in trouble. Load can only widen a gap, so the lower bounds here always hold."""

import base64
import json
import socket
import threading
import time
from itertools import pairwise

import pytest
from msgspec.structs import replace

from dimts.core.admin import status
from dimts.core.admin.sources import list_sources
from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.crawler.web.pace import Pace
from dimts.crawler.web.robots import Robots, robots_text
from support.sites import answer, crawl, fate, in_turn, links, recordings, redirect

NO_PRIVATE = "User-agent: *\nDisallow: /private"
# These assume an address that is not percent-encoded. RFC 9309 (2.2.2) has us encode it, and decode unreserved signs.
AGAINST_THE_RFC = {"non-ascii-paths/2.2", "non-ascii-paths/3.2", "non-ascii-paths/4.1"}


def gaps(site):
    return [later.at - earlier.at for earlier, later in pairwise(site.requests)]


def test_the_standard_robots_cases(public_data):
    cases = json.loads((public_data / "formats/robotstxt/cases.json").read_text("utf-8"))
    standard = [case for case in cases if case["type"] == "standard"]
    assert len(standard) == 124

    def is_right(case):
        body = base64.b64decode(case["robots_base64"]) if case["robots"] is None else case["robots"].encode()
        return Robots(robots_text(body), case["agent"]).allows(case["url"]) == (case["expected"] == "allowed")

    assert {case["id"] for case in standard if not is_right(case)} == AGAINST_THE_RFC


@pytest.mark.parametrize(
    ("robots", "titles"),
    [
        (answer(404), ["a", "private"]),
        (answer(403, NO_PRIVATE), ["a", "private"]),
        (redirect("/robots.txt"), ["a", "private"]),
        (redirect("/rules"), ["a"]),
        ("\ufeff" + NO_PRIVATE, ["a"]),
        ("User-agent: *\nDisallow: /\n\nUser-agent: DIMTS\nDisallow: /*vate.mp3$", ["a"]),
        (in_turn(answer(500), NO_PRIVATE), ["a"]),
    ],
    ids=["404", "403", "loop", "redirect", "bom", "our own group", "second try"],
)
def test_what_robots_txt_allows(store, site, robots, titles):
    site["/robots.txt"], site["/rules"] = robots, NO_PRIVATE
    site["/"] = "<a href=a.mp3>a</a><a href=private.mp3>private</a>"
    assert sorted(crawl(store, site.url)) == titles


@pytest.mark.parametrize("robots", [answer(429), answer(503), lambda _: None], ids=["429", "503", "silence"])
def test_a_host_whose_robots_txt_cannot_be_read_is_postponed(store, site, robots):
    site["/robots.txt"], site["/"] = robots, links("a.mp3")
    assert not crawl(store, site.url, limits={"attempts": 1, "silence_seconds": 0.1})
    assert set(site.paths) <= {"/robots.txt"}
    assert status.overview(store).postponed.count == 1
    site["/robots.txt"] = ""
    assert crawl(store, site.url)


def test_a_dead_host_ends_with_a_plain_reason(store):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and never listens
        crawl(store, f"http://127.0.0.1:{ours.getsockname()[1]}", "http://gone.test", limits={"attempts": 1})
    refused, unknown = (status.why_unread(store, one.source) for one in list_sources(store))
    assert refused in ("the host refuses connections", "the host did not answer in time")  # macOS stays silent
    assert unknown.startswith("the host's name is not known")


@pytest.mark.parametrize(("robots", "delay"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)])
def test_the_gap_holds_for_redirects_hang_ups_and_two_sources(store, site, robots, delay):
    site["/robots.txt"], site["/a/"], site["/b/"] = robots, links("1.mp3"), links("rude")
    site["/a/1.mp3"], site["/b/rude"] = (
        redirect("2.mp3"),
        in_turn(lambda request: request.connection.shutdown(2), "<p>"),
    )
    crawl(store, site.url + "/a/", site.url + "/b/", delay_seconds=delay)
    assert site.paths.count("/b/rude") == 2
    assert min(gaps(site)) >= 0.1


def test_retry_after_holds_the_whole_host(store, site):
    site["/"], site["/a.mp3"] = links("a.mp3", "b"), in_turn(answer(429, Retry_After="1"), redirect("c.mp3"))
    assert crawl(store, site.url)
    assert gaps(site)[site.paths.index("/a.mp3")] >= 1


def test_not_even_adding_again_cuts_a_long_retry_after_short(store, site):
    site["/"] = answer(503, Retry_After="Fri, 31 Dec 2100 23:59:59 GMT")
    for _ in range(2):
        crawl(store, site.url)
    assert site.paths == ["/robots.txt", "/"]
    assert "asked us to wait" in status.overview(store).postponed.examples[0].reason


def test_a_long_crawl_delay_is_waited_out_in_sight(store, site):
    site["/robots.txt"], site["/"] = "User-agent: *\nCrawl-delay: 3600", links("a.mp3")
    for _ in range(2):
        crawl(store, site.url)
    assert status.overview(store).postponed.examples[0].reason == "robots.txt asks for 3600 seconds between requests"
    assert site.paths == ["/robots.txt"]

    def an_hour_later(host):
        current = {"http": (time.time(), host.robots["http"][1])}
        return replace(host, rest_until=1, robots=current).queued(Stage.CRAWL)

    store.update(Host, f"127.0.0.1:{site.port}", an_hour_later)
    crawl(store)
    assert site.paths == ["/robots.txt", "/"]


def test_the_pace_slows_at_once_and_recovers_by_degrees(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0.0)
    pace, waits = Pace(1), []
    for step in (pace.strained, pace.strained, *[lambda: pace.answered(0.1)] * 3, lambda: pace.answered(5)):
        step()
        waits.append(pace.wait_seconds())
    assert waits == [2, 4, 2, 1, 1, 5]


def test_a_host_that_struggles_gets_more_time(store, site):
    site["/"], site["/busy"] = links("busy"), in_turn(answer(503), "<p>")
    crawl(store, site.url)
    assert gaps(site)[site.paths.index("/busy")] >= 0.25


def test_a_slow_host_never_holds_up_another(store, site, other):
    released = threading.Event()
    other["/"], site["/"] = lambda _: released.wait(), links("a.mp3", "b.mp3")
    crawl(store, other.url, site.url, limits={"silence_seconds": 600}, until=lambda: len(recordings(store)) == 2)
    assert not any(request.status for request in other.requests[1:])
    released.set()


def test_robots_directives_in_pages_and_headers(store, site):
    site["/"] = links("noindex", "nofollow", "header.mp3", "others") + '<a rel="ugc nofollow" href="spam">x</a>'
    site["/noindex"] = '<meta name="robots" content="NOINDEX"><audio src="no.mp3"></audio>' + links("beyond")
    site["/beyond"] = "<title>beyond</title><audio src=beyond.mp3></audio>"
    site["/nofollow"] = answer(200, links("never"), X_Robots_Tag="dimts: nofollow")
    site["/header.mp3"] = answer(200, b"ID3\3" + bytes(99), X_Robots_Tag="noindex")
    site["/others"] = answer(200, "<title>others</title><audio src=o.mp3></audio>", X_Robots_Tag="googlebot: none")
    assert sorted(crawl(store, site.url)) == ["beyond", "others"]
    assert not {"/spam", "/never", "/no.mp3"} & set(site.paths)
    assert "noindex" in fate(store, site.url + "/header.mp3").reason
