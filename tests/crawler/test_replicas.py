"""What a cluster asks of the crawler: several replicas, and a catalog in which each request takes a while."""

import asyncio
from collections import Counter
from itertools import pairwise

import pytest

from dimts.core.admin import removal, sources, status
from dimts.core.backends.sqlite_catalog import SqliteTable
from dimts.core.domain import keys
from dimts.core.domain.address import Address, Lane
from dimts.core.domain.host import Host
from dimts.core.domain.recording import State
from dimts.core.domain.source import CrawlOptions
from dimts.crawler.handler import Crawler
from dimts.crawler.queues import BATCH, Queues
from support.sites import AMHARIC, QUICK, StandInResolver, crawl, feed, item, links, recordings, sound


@pytest.fixture
def requests(monkeypatch):
    """Counts the calls to the table of addresses."""
    calls = Counter()

    def counting(name, method):
        def counted(table, *args, **options):
            calls[name] += table._name == Address.TABLE
            return method(table, *args, **options)

        return counted

    for name in ("get", "create", "swap", "scan", "count"):
        monkeypatch.setattr(SqliteTable, name, counting(name, getattr(SqliteTable, name)))
    return calls


def take_turns(store, host_id, between=lambda: None, order=(0,)):
    async def run():
        replicas = [Crawler(store, QUICK, StandInResolver()) for _ in range(2)]
        kept = [replica._web.client.pace(host_id, 0) for replica in replicas]  # as garbage may keep them
        for number in order:
            between()
            store.update(Host, host_id, await replicas[number].handle(store.find(Host, host_id), lambda _: None))
        del kept
        await asyncio.gather(*(replica.close() for replica in replicas))

    asyncio.run(run())


def test_the_gap_holds_when_a_host_passes_between_replicas(store, site):
    site["/feed"] = feed()
    options = CrawlOptions(delay_seconds=0.2)
    take_turns(
        store, f"127.0.0.1:{site.port}", lambda: sources.add_source(store, f"{site.url}/feed", options), (0, 1, 0)
    )
    assert site.paths.count("/feed") == 3
    assert min(later.at - earlier.at for earlier, later in pairwise(site.requests)) >= 0.2


def test_requests_to_the_catalog_grow_neither_with_links_nor_with_a_hosts_sources(store, site, requests):
    site["/0"] = feed(
        *(item(f"https://www.youtube.com/watch?v={number:011}", guid=number + 1) for number in range(200))
    )
    site.fallback = feed()
    for number in range(20):
        sources.add_source(store, f"{site.url}/{number}", CrawlOptions(delay_seconds=0))
    requests.clear()
    take_turns(store, f"127.0.0.1:{site.port}")
    assert len(list(store.every(Address, {}))) == 220
    assert requests.total() < 6 * 20  # a source's own address is a batch by itself
    requests.clear()
    assert status.overview(store).documents_read == 20
    assert requests.total() < 10


def test_a_paused_source_does_not_hide_anothers_work(store):
    def waiting(source_id, number):
        return Address(id=f"{source_id}{number}", url="", host="host", source_id=source_id, due=number)

    store.catalog.table(Address).create([*(waiting("paused", n) for n in range(BATCH)), waiting("ours", 99)])
    queues = Queues(store, "host", ["ours"])
    assert ([one.id for one in queues.due(Lane.PAGES)], queues.next_due(Lane.PAGES)) == (["ours99"], 99)


def test_audio_of_a_section_that_is_removed_meanwhile_stays_out(store, site):
    def removing(request):
        removal.remove(store, f"{site.url}/private/")
        request.follow(sound(request.path))

    site["/"], site["/private/"] = links("private/"), "<audio src=/a.mp3></audio>"
    site["/a.mp3"] = removing
    crawl(store, site.url)
    assert not [one for one in recordings(store) if one.state != State.REMOVED]
    assert "/a.mp3" in site.paths


def test_removing_a_section_deletes_its_text_though_its_source_was_forgotten(store, site):
    site["/"], site["/private/"] = f"<p>{AMHARIC}</p>" + links("private/"), f"<p>{AMHARIC}</p>"
    crawl(store, site.url)
    sources.forget_source(store, site.url)
    removal.remove(store, f"{site.url}/private/")
    assert [store.blobs.read(key).decode().split()[0] for key in store.blobs.keys(keys.PAGE_TEXT)] == [f"{site.url}/"]
