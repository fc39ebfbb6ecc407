"""Which pages are read, in what order, and how often."""

import time
from itertools import count

import pytest
from msgspec.structs import replace

from dimts.core.admin.hosts import wake
from dimts.core.domain import keys
from dimts.core.domain.address import NEVER, Address, Outcome, Role
from dimts.crawler.web import schedule, selection
from support.sites import AMHARIC, answer, crawl, fate, feed, item, links, recordings, redirect

LOOPBACK = ("127.0.0.1",)


def programme(title, more=""):
    return f"<title>{title}</title><audio src='/{title}.mp3'></audio>{more}"


@pytest.mark.parametrize("seed", ["/am", "/am/", "/am/index.html"])
def test_a_crawl_stays_under_its_seed_but_takes_audio_from_anywhere(store, site, other, seed):
    site[seed] = links("/am/1", "/amateur", "/en/1", "/am/away", other.url + "/", other.url + "/cdn.mp3")
    site["/am/1"], site["/am/away"], site["/en/2"] = programme("am"), redirect("/en/2"), programme("en")
    assert sorted(crawl(store, site.url + seed, allowed_networks=LOOPBACK)) == ["am", "x"]
    assert not {"/amateur", "/en/1"} & set(site.paths)
    assert other.paths == ["/robots.txt", "/cdn.mp3"]


def test_two_sections_of_one_host_do_not_hide_each_others_pages(store, site):
    site["/a/"] = site["/b/"] = links("/a/1", "/b/1")
    site["/sitemap.xml"] = "<urlset><url><loc>/a/2</loc></url><url><loc>/b/2</loc></url></urlset>"
    for page in ("/a/1", "/a/2", "/b/1", "/b/2"):
        site[page] = programme(page.replace("/", ""))
    assert sorted(crawl(store, site.url + "/a/", site.url + "/b/")) == ["a1", "a2", "b1", "b2"]


def test_a_seed_that_redirects_takes_the_crawl_along(store, site, other):
    site["/"], other["/home/"], other["/home/1"] = redirect(other.url + "/home/"), links("1"), programme("moved")
    assert list(crawl(store, site.url, allowed_networks=LOOPBACK)) == ["moved"]


def test_depth_is_ten_and_can_be_raised_later(store, site):
    site["/"] = links("1")
    for depth in range(1, 13):
        site[f"/{depth}"] = programme(depth, links(depth + 1))
    assert len(crawl(store, site.url)) == 10
    assert len(crawl(store, site.url, depth=11)) == 11


def test_a_paged_archive_is_read_to_its_end(store, site):
    for page in range(6):
        site[f"/?page={page}"] = links(f"a{page}", f"b{page}", f"?page={page + 1}")
        site[f"/a{page}"] = programme(page)
    assert len(crawl(store, site.url + "/?page=0", depth=1)) == 6


def test_a_players_frame_is_read_wherever_it_is_and_leads_no_further(store, site, other):
    site["/"] = f"<title>ዜና</title><p>{AMHARIC}<iframe src='{other.url}/player'></iframe>"
    other["/player"] = programme("Player", links("/about"))
    (recording,) = crawl(store, site.url, allowed_networks=LOOPBACK).values()
    assert (recording.title, recording.page_url, recording.amharic_context) == ("ዜና", site.url + "/", True)
    assert "/about" not in other.paths


def test_feeds_and_likely_pages_come_first(store, site):
    site["/"] = links("/about", "/contact", "/podcast/1", "/feed")
    crawl(store, site.url)
    order = [path for path in site.paths[2:] if path != "/sitemap.xml"]
    assert order[:2] == ["/feed", "/podcast/1"]


def test_discovery_stays_where_the_text_is_amharic(store, site, other):
    site["/"] = links(other.url + "/am/", *(f"{other.url}/en/{n}" for n in range(20)))
    other["/am/"], other["/am/1"] = f"<html lang=en><p>{AMHARIC}" + links("1"), programme("am")
    other.fallback = "<html lang=am><p>The minister spoke today" + programme("en", links("/en/deeper"))
    assert list(crawl(store, site.url, discover=True, allowed_networks=LOOPBACK)) == ["am"]
    assert sum(path.startswith("/en/") for path in other.paths) == 5


@pytest.mark.parametrize(
    "endless",
    [
        lambda n: links(f"/t/{n}/a", f"/t/{n}/b", f"/t/{n}/c"),
        lambda n: links(f"/t/?day={n}", f"/t/?week={n}") + f"<a href='/t/{n}'>next month</a>",
        lambda n: links("a/", "b/", f"/t/?PHPSESSID={n}"),
    ],
    ids=["ids", "calendar", "growing paths"],
)
def test_traps_end_by_themselves_and_hide_nothing(store, site, endless, monkeypatch):
    monkeypatch.setattr(selection, "_TRAP_PAGES", 10)
    monkeypatch.setattr(selection, "_FREE_PAGING_PAGES", 10)
    numbers = count()
    site["/"], site["/a/1"], site["/b/1"] = links("/t/", "/a/1"), links("/b/1"), programme("found")
    site.fallback = lambda request: request.answer(200, endless(next(numbers)))
    assert list(crawl(store, site.url)) == ["found"]
    assert len(site.requests) < 250  # it varies with the port, which orders the queue; unchecked, it is thousands


def test_amharic_text_and_links_to_a_page_are_kept(store, site):
    site["/"] = links("a", "b", "c") + "<a href='show'>የጤና ዝግጅት</a>"
    site["/a"] = site["/b"] = site["/c"] = links("show", "show#comments")
    site["/show"] = programme("show", f"<h1>ጤና</h1><p>{AMHARIC}")
    recording = crawl(store, site.url)["show"]
    assert (recording.inbound_links, recording.anchor_text) == (4, "የጤና ዝግጅት")
    assert (recording.published_at, recording.min_amharic_share) == (None, 0.6)
    text = store.blobs.read(keys.page_text(fate(store, site.url + "/show").id))
    assert text.decode().splitlines() == [site.url + "/show", "ጤና", AMHARIC]


def test_pages_read_in_a_second_process_give_the_same(store, site):
    site["/"], site["/deep"], site["/show"] = links("deep", "show"), "<b>" * 60_000, programme("show", AMHARIC)
    recording = crawl(store, site.url, limits={"documents_before_second_process": 0})["show"]
    assert (recording.page_url, recording.amharic_context) == (site.url + "/show", True)
    assert "tags open" in fate(store, site.url + "/deep").reason


def test_an_unchanged_site_costs_no_download_and_a_new_programme_goes_first(store, site):
    site["/"], site["/list"], site["/1"], site["/2"] = links("list"), links("1"), programme(1), programme(2)
    crawl(store, site.url)
    site.requests.clear()
    crawl(store, site.url)
    assert {request.path: request.status for request in site.requests} == {"/robots.txt": 404, "/": 304, "/list": 304}
    site["/list"] = links("2", "1")
    assert {title: one.urgent for title, one in crawl(store, site.url).items()} == {"1": False, "2": True}


@pytest.mark.parametrize("glitch", ["", answer(404)], ids=["empty", "missing"])
def test_a_list_that_fails_once_is_not_forgotten(store, site, glitch):
    site["/"] = links("list")
    for site["/list"] in (links("a/1"), glitch, links("a.mp3")):
        found = crawl(store, site.url)
    assert found


def test_a_feed_is_visited_again_when_its_time_comes(store, site):
    site["/feed"] = feed(item("/1.mp3", 1))
    crawl(store, site.url + "/feed")
    site["/feed"] = feed(item("/2.mp3", 2), item("/1.mp3", 1))
    seed = store.update(Address, fate(store, site.url + "/feed").id, lambda now: replace(now, due=time.time()))
    wake(store, {seed.host: [seed.source_id]})
    crawl(store, until=lambda: len(recordings(store)) == 2)
    assert fate(store, site.url + "/feed").interval_seconds == seed.interval_seconds / 2


def test_intervals_follow_how_often_a_page_changes():
    def after(changes, **facts):
        address = Address(id="a", url="http://a.test/", host="a.test", source_id="s", **facts)
        for changed in changes:
            address = schedule.after_reading(address, led_to_news=changed)
        return address.interval_seconds

    assert after([True] * 30, role=Role.FEED) == 5 * schedule.MINUTE
    assert after([False] * 30, role=Role.FEED) == 6 * schedule.HOUR
    assert (
        after([True], depth=2, hub=True) < after([False], depth=2) < after([False] * 30, depth=2) == 180 * schedule.DAY
    )


def test_audio_that_is_not_there_yet_is_tried_again_and_a_dead_page_is_not(store, site):
    site["/"], site["/late.mp3"] = links("late.mp3", "gone"), answer(404)
    assert not crawl(store, site.url)
    late, gone = fate(store, site.url + "/late.mp3"), fate(store, site.url + "/gone")
    assert (late.outcome, gone.outcome, gone.due) == (Outcome.FAILED, Outcome.FAILED, NEVER)
    assert late.due < time.time() + schedule.HOUR
    del site.routes["/late.mp3"]
    assert crawl(store, site.url)


@pytest.mark.parametrize("text", ["39", "[2]", "ያዳምጡ"])
def test_a_link_that_says_nothing_gives_no_anchor_text(store, site, text):
    site["/"], site["/show"] = f"<a href='show'>{text}</a>", programme("show")
    assert crawl(store, site.url)["show"].anchor_text == ""
