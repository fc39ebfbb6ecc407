"""Takes a recording, or all of a site or folder, out of the collection for good."""

import time
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from dimts.core.admin.lookup import (
    find_recording,
    is_web,
    is_within,
    locate,
    scope_named,
    source_named,
    update_all,
)
from dimts.core.admin.repair import addresses_of, is_banned
from dimts.core.admin.sources import forget_source
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Outcome
from dimts.core.domain.copies import write_copy
from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.parallel import for_each, in_parallel
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source, short_id
from dimts.core.domain.store import Store


def remove(store: Store, name: str, reason: str = "") -> int:
    """Returns how many recordings were removed. The indexer then clears them from the index and the blobs.

    Each one's record stays, which is what keeps the same audio out when it is found again.
    """
    reason = reason or "removed by the operator"

    def change(recording: Recording) -> Recording | None:
        return None if recording.state == State.REMOVED else removed(recording, reason, time.time())

    if recording := find_recording(store, name):
        return update_all(store, Recording, [recording], change, copied=True)
    named = source_named(store, name)
    scope = scope_named(location := named.location if named else locate(name))
    sources = {source.id for source in store.every(Source, {}) if is_within(source.location, scope)}
    ban = Ban(id=short_id(scope), scope=scope, reason=reason, source_ids=tuple(sources))
    stored = in_parallel(partial(_page_of, store), _texts_near(store, location))
    texts = [key for key, url in stored if is_within(url, scope)]
    was_visited = (one.outcome != Outcome.NEW and is_within(one.url, scope) for one in _addresses_near(store, location))
    if not (sources or texts or any(was_visited) or any(is_banned(one, ban) for one in store.every(Recording, {}))):
        raise NotFoundError(f"nothing in the collection comes from {name}")
    write_copy(store, ban)
    store.submit(ban)
    banned = (one for one in store.every(Recording, {}) if is_banned(one, ban))
    count = update_all(store, Recording, banned, change, copied=True)
    for_each(store.blobs.delete, texts)
    for source_id in sources:  # whose pages may lie on other sites too
        pages = addresses_of(store, source_id, Outcome.READ, Outcome.FAILED, Outcome.SKIPPED, Outcome.REDIRECTED)
        for_each(store.blobs.delete, (keys.page_text(page.id) for page in pages))
        forget_source(store, source_id)
    return count


def removed(recording: Recording, reason: str, decided_at: float) -> Recording:
    gone = replace(recording, state=State.REMOVED, reason=reason, decided_at=decided_at)
    return replace(gone, overruled=False, awaits_audio=False).queued(Stage.INDEX)


def _id_prefixes(location: str) -> list[str]:
    """With which the ids of a site's addresses begin, so that no other site's need be read."""
    host = urls.host_of(location).removeprefix("www.")
    return [urls.id_prefix(host), urls.id_prefix(f"www.{host}")]


def _addresses_near(store: Store, location: str) -> Iterator[Address]:
    table = store.catalog.table(Address)
    for prefix in _id_prefixes(location) if is_web(location) else [""]:
        page = [Address(id=prefix, url="", host="", source_id="")]
        while page := table.scan({}, after=page[-1], up_to=f"{prefix}z", limit=1000):
            yield from page


def _texts_near(store: Store, location: str) -> Iterator[str]:
    """From the blobs, since a page's text outlives its address when its source is forgotten or the catalog lost."""
    for prefix in _id_prefixes(location) if is_web(location) else []:
        yield from store.blobs.keys(keys.page_text(prefix).removesuffix(".txt"))


def _page_of(store: Store, key: str) -> tuple[str, str]:
    return key, store.read_or_empty(key).partition(b"\n")[0].decode()
