"""Adds, lists, pauses and forgets sources."""

import math
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from ipaddress import ip_network

import msgspec
from msgspec.structs import replace

from dimts.core.admin.hosts import wake
from dimts.core.admin.lookup import ban_on, delete_all, find_source, id_of, is_web, locate, update_all
from dimts.core.admin.repair import addresses_of, restart, revive_recordings
from dimts.core.domain import keys, urls
from dimts.core.domain.address import NEVER, Address, Episode, Lane, Outcome
from dimts.core.domain.copies import check_catalog, keep_copies
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, CrawlOptions, Source
from dimts.core.domain.store import Store

_AGAIN_RANK = 50  # after feeds, before pages that were never read


class SourceSummary(msgspec.Struct, frozen=True, kw_only=True):
    source: Source
    recordings: int  # searchable
    hours: float
    first_published_at: float | None
    last_published_at: float | None
    last_find_at: float | None
    waiting: int  # addresses and files


def add_source(store: Store, location: str, options: CrawlOptions) -> Source:
    """Adding it again takes the new options, looks for what is new and revives what was set aside."""
    check_options(options)
    check_catalog(store)
    location = locate(location)
    if ban_on(location, store.every(Ban, {})):
        raise InvalidError(f"{location} was removed, and stays out; `dimts accept` with its address lets it back in")
    name = urls.host_of(location).removeprefix("www.") if is_web(location) else _folder_name(location)
    source = Source(id=id_of(location), location=location, name=name, options=options, added_at=time.time())
    before = store.find(Source, source.id)
    store.submit(source)
    asked = partial(replace, location=location, options=options, paused=False, imported=False)
    source = change_source(store, source.id, asked)
    if before:
        _look_again(store, source, is_wider=_reach(before.options) != _reach(options) or before.imported)
    if before and source.min_amharic_share(named=False) < before.min_amharic_share(named=False):
        _judge_again(store, source)
    seed(store, source)
    return source


def seed(store: Store, source: Source) -> None:
    """Have the crawler start from the source's own address."""
    host = source.id if source.is_local else urls.host_of(source.location)
    root = Address(id=source.id, url=source.location, host=host, source_id=source.id, named=True)
    if not store.submit(root):
        store.update(Address, root.id, lambda now: _as_seed(now, root))
    wake(store, {one: [source.id] for one in [host, *_hosts_with_work(store, source)]}, insist=True)


def check_options(options: CrawlOptions) -> None:
    if not (math.isfinite(options.delay_seconds) and options.delay_seconds >= 0):
        raise InvalidError("the delay must be 0 or more seconds")
    if options.depth < 0:
        raise InvalidError("the depth must be 0 or more")
    if not 0 <= (options.min_amharic_share or 0) <= 1:
        raise InvalidError("the least Amharic share must lie between 0 and 1")
    if not (options.contact.isascii() and options.contact.isprintable() and len(options.contact) <= 200):
        raise InvalidError("the contact must be an e-mail or web address of at most 200 ASCII characters")
    for network in options.allowed_networks:
        try:
            ip_network(network, strict=False)
        except ValueError as error:
            raise InvalidError(f"{network} is not a network; write it like 192.168.1.0/24") from error


def list_sources(store: Store) -> list[SourceSummary]:
    return [_summary(store, source) for source in sorted(store.every(Source, {}), key=lambda one: one.added_at)]


def pause_source(store: Store, name: str, paused: bool = True) -> Source:
    """Nothing more is fetched for it. What has been fetched is still recognised."""
    source_id = find_source(store, name).id
    source = change_source(store, source_id, lambda now: replace(now, paused=paused, imported=now.imported and paused))
    if not paused:
        hosts = store.catalog.table(Address).count({"source_id": source.id}, by="host")
        wake(store, {str(host): [source.id] for host in hosts})
    return source


def forget_source(store: Store, name: str) -> Source:
    """Stop following it. Its recordings stay searchable."""
    source = pause_source(store, name)
    delete_all(store, Address, addresses_of(store, source.id, *Outcome))
    delete_all(store, Episode, store.every(Episode, {"source_id": source.id}))
    store.blobs.delete(keys.copy(Source.TABLE, source.id))
    store.catalog.table(Source).delete([source.id])
    return source


def change_source(store: Store, source_id: str, change: Callable[[Source], Source]) -> Source:
    source = store.update(Source, source_id, change) or find_source(store, source_id)
    keep_copies(store, [source])
    return source


def _as_seed(known: Address, root: Address) -> Address:
    if known.source_id != root.source_id or not known.named:
        known = replace(known.forgotten(), source_id=root.source_id, named=True, guessed=False, suspect=False, depth=0)
    return replace(known.waiting(), url=root.url, host=root.host, lane=Lane.PAGES, via=(), origin_id="")


def _look_again(store: Store, source: Source, *, is_wider: bool) -> None:
    """A crawl that was cut short only carries on. A finished one checks the pages where new things appear."""
    revive_recordings(store, source.id)
    if source.is_local:
        return
    now, is_finished = time.time(), not any(_hosts_with_work(store, source))

    def again(address: Address) -> Address | None:
        if is_wider:
            return address.forgotten().waiting(_AGAIN_RANK + address.depth)
        is_wanted = address.named or (is_finished and (address.hub or address.depth <= 1 or address.due <= now))
        return address.waiting(_AGAIN_RANK + address.depth) if is_wanted and address.due < NEVER else None

    update_all(store, Address, addresses_of(store, source.id, Outcome.READ), again)
    set_aside = addresses_of(store, source.id, Outcome.FAILED, Outcome.SKIPPED, Outcome.NEEDS_PLATFORMS)
    restart(store, (address for address in set_aside if is_wider or address.due < NEVER))


def _judge_again(store: Store, source: Source) -> None:
    """Fetch again what was refused under a stricter rule and would pass this one."""
    least = source.min_amharic_share(named=False)
    refused = store.every(Recording, {"source_id": source.id, "state": State.REFUSED})
    ids = [
        one.address_id for one in refused if one.amharic_share and least <= one.amharic_share < one.min_amharic_share
    ]
    restart(store, store.catalog.table(Address).get(ids).values())


def _hosts_with_work(store: Store, source: Source) -> Iterator[str]:
    for lane in (Lane.PAGES, Lane.DOWNLOADS):
        yield from map(str, store.catalog.table(Address).count({"source_id": source.id, "lane": lane}, by="host"))


def _reach(options: CrawlOptions) -> object:
    return options.depth, options.discover, options.video_platforms, options.allowed_networks


def _folder_name(path: str) -> str:
    """Public, so never more than the last part."""
    return os.path.basename(os.path.dirname(path) if os.path.isfile(path) else path)


def _summary(store: Store, source: Source) -> SourceSummary:
    count, duration_ms, last_find_at, dates = 0, 0, 0.0, []
    for recording in store.every(Recording, {"source_id": source.id, "state": State.SEARCHABLE}):
        count, duration_ms = count + 1, duration_ms + recording.duration_ms
        last_find_at = max(last_find_at, recording.first_seen_at)
        if recording.published_at is not None:
            dates.append(recording.published_at)
    lanes = store.catalog.table(Address).count({"source_id": source.id}, by="lane")
    return SourceSummary(
        source=source,
        recordings=count,
        hours=duration_ms / 3.6e6,
        first_published_at=min(dates, default=None),
        last_published_at=max(dates, default=None),
        last_find_at=last_find_at or None,
        waiting=int(lanes.get(Lane.PAGES, 0) + lanes.get(Lane.DOWNLOADS, 0)),
    )
