"""Takes a recording, or all of a site or folder, out of the collection for good."""

import time

from msgspec.structs import replace

from dimts.core.admin.lookup import find_recording, is_within, locate, scope_named, source_named, update_all
from dimts.core.admin.repair import is_banned
from dimts.core.admin.sources import forget_source
from dimts.core.domain import keys
from dimts.core.domain.address import Address, Outcome
from dimts.core.domain.copies import write_copy
from dimts.core.domain.errors import NotFoundError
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
    scope = scope_named(named.location if named else locate(name))
    sources = {source.id for source in store.every(Source, {}) if is_within(source.location, scope)}
    pages = [
        address.id
        for address in store.every(Address, {})
        if address.outcome != Outcome.NEW and (address.source_id in sources or is_within(address.url, scope))
    ]
    ban = Ban(id=short_id(scope), scope=scope, reason=reason, source_ids=tuple(sources))
    if not (sources or pages or any(is_banned(one, ban) for one in store.every(Recording, {}))):
        raise NotFoundError(f"nothing in the collection comes from {name}")
    write_copy(store, ban)
    store.submit(ban)
    banned = (one for one in store.every(Recording, {}) if is_banned(one, ban))
    count = update_all(store, Recording, banned, change, copied=True)
    for page_id in pages:
        store.blobs.delete(keys.page_text(page_id))
    for source_id in sources:
        forget_source(store, source_id)
    return count


def removed(recording: Recording, reason: str, decided_at: float) -> Recording:
    gone = replace(recording, state=State.REMOVED, reason=reason, decided_at=decided_at)
    return replace(gone, overruled=False, awaits_audio=False).queued(Stage.INDEX)
