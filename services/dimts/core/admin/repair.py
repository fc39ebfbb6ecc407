"""Runs failed work again, and overrules refusals."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from dimts.core.admin.hosts import wake
from dimts.core.admin.lookup import (
    address_named,
    ban_on,
    delete_all,
    find_recording,
    followed,
    id_of,
    locate,
    scope_named,
    source_named,
    update_all,
)
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Lane, Lead, Outcome, Role
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source, short_id
from dimts.core.domain.store import Store

RECORDING_STAGES = (Stage.DETECT, Stage.TRANSCRIBE, Stage.INDEX)


def retry(store: Store, name: str = "") -> int:
    """Queue again what failed: of one source, address, file or recording, or of all. Returns how many things."""
    if not name:
        delete_all(store, BadMessage, store.every(BadMessage, {}))  # there is nothing in them to try
        return sum(_retry_source(store, source) for source in store.every(Source, {})) + revive_recordings(store)
    if source := source_named(store, name):
        return _retry_source(store, source) + revive_recordings(store, source.id)
    if recording := find_recording(store, name):
        return update_all(store, Recording, [recording], _revived)
    if not (chain := followed(store, address_named(store, name))):
        raise NotFoundError(f"nothing is known of {name}")
    return restart(store, chain[-1:])


def accept(store: Store, name: str) -> int:
    """Keep a refused or removed recording whatever it sounds like, or let a removed site back in.

    Returns how many recordings were queued.
    """
    if recording := find_recording(store, name):
        if recording.state in (State.REFUSED, State.REMOVED):
            _take_again(store, recording)
            return 1
        update_all(store, Recording, [recording], _no_longer_doubtful, copied=True)
        return 0
    if not (ban := store.find(Ban, short_id(scope_named(locate(name))))):
        raise NotFoundError(f"{name} is neither a recording nor a removed site; `dimts status` lists what was refused")
    removed = [one for one in store.every(Recording, {"state": State.REMOVED}) if is_banned(one, ban)]
    update_all(store, Recording, removed, _readmitted, copied=True)
    store.blobs.delete(keys.copy(Ban.TABLE, ban.id))
    delete_all(store, Ban, [ban])
    # Those of a source that is still followed come back by themselves.
    return restart(store, store.catalog.table(Address).get([one.address_id for one in removed]).values())


def restart(store: Store, addresses: Iterable[Address]) -> int:
    """Each from the start of its redirects, since their later steps may have expired."""
    origin_ids = {address.origin_id or address.id for address in addresses}
    origins = store.catalog.table(Address).get(list(origin_ids)).values()
    steps = (step for origin in origins for step in followed(store, origin)[1:])
    delete_all(store, Address, (step for step in steps if step.origin_id in origin_ids))
    update_all(store, Address, origins, _from_the_start)
    sources_by_host = defaultdict(set)
    for origin in origins:
        sources_by_host[origin.host].add(origin.source_id)
    wake(store, sources_by_host, insist=True)
    return len(origins)


def revive_recordings(store: Store, source_id: str = "") -> int:
    dead = (one for stage in RECORDING_STAGES for one in store.every(Recording, {"stage": stage, "dead": True}))
    return update_all(store, Recording, (one for one in dead if source_id in ("", one.source_id)), _revived)


def addresses_of(store: Store, source_id: str, *outcomes: Outcome) -> Iterator[Address]:
    for outcome in outcomes:
        yield from store.every(Address, {"source_id": source_id, "outcome": outcome})


def is_banned(recording: Recording, ban: Ban) -> bool:
    places = (recording.source_url, recording.page_url, recording.local_path)
    return recording.source_id in ban.source_ids or any(ban_on(place, [ban]) for place in places if place)


def _retry_source(store: Store, source: Source) -> int:
    where = ({"source_id": source.id, "lane": lane} for lane in (Lane.PAGES, Lane.DOWNLOADS))
    host_ids = [str(host) for one in where for host in store.catalog.table(Address).count(one, by="host")]
    stuck = [host for host in store.catalog.table(Host).get(host_ids).values() if host.dead or host.trouble]
    wake(store, {host.id: [source.id] for host in stuck}, insist=True)
    return len(stuck) + restart(store, addresses_of(store, source.id, Outcome.FAILED))


def _from_the_start(origin: Address) -> Address:
    if origin.via and not origin.origin_id:  # it redirected to another spelling of itself
        origin = replace(origin, url=origin.via[0], via=())
    return origin.forgotten().waiting()


def _revived(recording: Recording) -> Recording | None:
    return recording.queued(recording.stage) if recording.dead else None


def _no_longer_doubtful(recording: Recording) -> Recording:
    accepted = replace(recording, overruled=True, doubtful=False, decided_at=time.time())
    return accepted.queued(Stage.INDEX) if recording.state == State.SEARCHABLE else accepted


def _readmitted(recording: Recording) -> Recording:
    reason = "it was removed; add its source again"
    return replace(recording, state=State.REFUSED, reason=reason, awaits_audio=True, decided_at=time.time())


def _accepted(recording: Recording) -> Recording:
    return replace(_readmitted(recording), overruled=True, reason="accepted; its audio is being fetched again")


def _take_again(store: Store, recording: Recording) -> None:
    """The audio is gone or about to go, so the crawler brings it again, and then queues the recording."""
    source = store.find(Source, recording.source_id)
    location = recording.local_path or recording.source_url
    if recording.local_path and not os.path.isfile(location):
        raise InvalidError(f"its file is no longer at {location}; add the folder where it is now, then accept it")
    update_all(store, Recording, [recording], _accepted, copied=True)
    if not source:
        raise InvalidError("its audio is gone and its source is not followed; add it again, and it will be kept")
    host = source.id if source.is_local else urls.host_of(location)
    address_id = recording.address_id or id_of(location)
    lead = Lead(title=recording.title, page_url=recording.page_url)
    store.submit(Address(id=address_id, url=location, host=host, source_id=source.id, role=Role.AUDIO, lead=lead))
    store.update(Address, address_id, lambda now: replace(now, accepted_id=recording.id))
    restart(store, store.catalog.table(Address).get([address_id]).values())
