"""Private addresses stay out of reach. Every connection here goes to a server of the test's own."""

from ipaddress import ip_address

import pytest

from dimts.crawler.web.guard import is_public
from dimts.crawler.web.resolver import SystemResolver
from support.sites import StandInResolver, crawl, fate, feed, item, links, recordings, redirect, sound


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.9", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["196.188.0.1", "2c0f:f000::1", "64:ff9b::196.188.0.1"])
def test_addresses_that_are_public(address):
    assert is_public(ip_address(address))


def test_no_link_redirect_or_name_leads_to_a_private_address(store, site, other):
    hosts = ("127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "inside.test")
    targets = [f"http://{host}:{other.port}/{number}.mp3" for number, host in enumerate(hosts)]
    site["/"], site["/hop.mp3"] = links(*targets, "/hop.mp3", "/list.m3u"), redirect(other.url + "/a.mp3")
    site["/list.m3u"] = f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n{other.url}/0.ts\n#EXT-X-ENDLIST"
    site["/robots.txt"] = redirect(other.url + "/robots.txt")
    assert not crawl(store, site.url, resolver=StandInResolver(inside="127.0.0.1"))
    assert not other.requests
    for location in (*targets, site.url + "/hop.mp3", site.url + "/list.m3u"):
        assert "private network" in fate(store, location).reason


def test_a_redirect_never_leads_to_a_file(store, site, tmp_path):
    (tmp_path / "a.wav").write_bytes(sound("own"))
    site["/a.mp3"] = redirect((tmp_path / "a.wav").as_uri())
    assert not crawl(store, site.url + "/a.mp3")
    assert "not a web address" in fate(store, site.url + "/a.mp3").reason


def test_naming_a_host_opens_only_that_name_and_port(store, site, other):
    site["/"] = links("/a.mp3", f"http://radio.test:{other.port}/b.mp3", site.url + "/c.mp3")
    crawl(store, f"http://radio.test:{site.port}", resolver=StandInResolver(radio="127.0.0.1"))
    assert [one.source_url for one in recordings(store)] == [f"http://radio.test:{site.port}/a.mp3"]


def test_the_systems_own_answers_are_guarded_too(store, site, other):
    site["/"] = links("/a.mp3", f"http://localhost:{other.port}/b.mp3")
    assert len(crawl(store, f"http://localhost:{site.port}", resolver=SystemResolver())) == 1
    assert not other.requests


def test_a_network_can_be_allowed_afterwards(store, site, other):
    site["/"] = links(other.url + "/a.mp3")
    assert not crawl(store, site.url)
    assert crawl(store, site.url, allowed_networks=("127.0.0.0/8",))


def test_the_proxy_variables_work_and_the_guard_still_holds(store, site, other, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "direct.test")
    other["http://radio.test/"] = links("/a.mp3", f"http://inside.test:{site.port}/b.mp3")
    resolver = StandInResolver(inside="127.0.0.1", direct="127.0.0.1")
    crawl(store, "http://radio.test/", f"http://direct.test:{site.port}/c.mp3", resolver=resolver)
    assert len(recordings(store)) == 2
    assert all(path.startswith("http://radio.test/") for path in other.paths)
    assert site.paths == ["/robots.txt", "/c.mp3"]


def test_a_private_feeds_password_is_used_and_never_published(store, site):
    site["/feed"] = feed(item("/a.mp3", extra="<link>/a</link>"))
    (recording,) = crawl(store, site.url.replace("//", "//abebe:secret@") + "/feed").values()
    assert "Authorization" in site.requests[1].headers
    assert "secret" not in repr(recording)
