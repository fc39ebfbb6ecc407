"""What is where, and why."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from msgspec import Struct

from dimts.core.admin.lookup import address_named, ban_on, followed, locate
from dimts.core.admin.repair import RECORDING_STAGES, addresses_of
from dimts.core.domain import urls
from dimts.core.domain.address import NEVER, Address, Lane, Outcome
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.host import Host
from dimts.core.domain.ports import Where
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store

PATIENCE_SECONDS = 60  # a host that rests for longer counts as postponed

_FEW_SOURCES = 3
_WAITS = {Stage.DETECT: "to be judged", Stage.TRANSCRIBE: "to be transcribed", Stage.INDEX: "to be indexed"}


class Account(Struct, frozen=True, kw_only=True):
    """What became of one address, file, host or recording."""

    location: str
    state: str
    reason: str = ""
    recording_id: str = ""
    title: str = ""
    checked_at: float | None = None
    next_visit_at: float | None = None


class Group(Struct, frozen=True):
    count: int
    examples: list[Account]


class Backlog(Struct, frozen=True, kw_only=True):
    """The work that will be done without anybody's help."""

    pages: int
    files: int  # to be downloaded or taken in
    recordings: dict[Stage, int]

    def __bool__(self) -> bool:
        return bool(self.pages or self.files or any(self.recordings.values()))


class Overview(Struct, frozen=True, kw_only=True):
    searchable: int
    hours: float
    removed: int
    documents_read: int
    duplicates: int  # addresses of audio that is there already
    platform_links: int  # skipped for want of --video-platforms
    backlog: Backlog
    refused: Group
    failed: Group  # recordings, addresses, files and malformed messages
    skipped: Group
    postponed: Group  # hosts, folders, and recordings that wait after a fault


def overview(store: Store, source_ids: Collection[str] | None = None, *, examples: int = 20) -> Overview:
    """Of some sources, or of the whole collection."""
    wheres: list[Where] = [{}] if source_ids is None else [{"source_id": one} for one in source_ids]
    states, durations, outcomes = Counter[object](), 0.0, Counter[object]()
    for where in wheres:
        states.update(store.recordings.count(where, by="state"))
        durations += store.recordings.count(where, by="state", adding="duration_ms").get(State.SEARCHABLE, 0)
        outcomes.update(store.catalog.table(Address).count(where, by="outcome"))

    def addresses(outcome: Outcome) -> list[Account]:
        table = store.catalog.table(Address)
        owners = table.count({"outcome": outcome}, by="source_id") if source_ids is None else source_ids
        found = (address for one in map(str, owners) for address in addresses_of(store, one, outcome))
        return [_of_address(address) for address in islice(found, examples)]

    refused = (one for where in wheres for one in store.every(Recording, {**where, "state": State.REFUSED}))
    dead = [
        _of_recording(recording)
        for stage in RECORDING_STAGES
        for recording in store.every(Recording, {"stage": stage, "dead": True})
        if source_ids is None or recording.source_id in source_ids
    ]
    dead += map(_of_message, store.every(BadMessage, {}) if source_ids is None else ())
    busy = _busy_sources(store, source_ids)
    postponed = list({account.location: account for one in busy for account in _postponed(store, one)}.values())
    postponed += _held_up(store, source_ids)
    return Overview(
        searchable=states[State.SEARCHABLE],
        hours=durations / 3.6e6,
        removed=states[State.REMOVED],
        documents_read=outcomes[Outcome.READ],
        duplicates=outcomes[Outcome.DUPLICATE],
        platform_links=outcomes[Outcome.NEEDS_PLATFORMS],
        backlog=backlog(store, source_ids),
        refused=Group(states[State.REFUSED], [_of_recording(one) for one in islice(refused, examples)]),
        failed=Group(len(dead) + outcomes[Outcome.FAILED], (dead + addresses(Outcome.FAILED))[:examples]),
        skipped=Group(outcomes[Outcome.SKIPPED], addresses(Outcome.SKIPPED)),
        postponed=Group(len(postponed), postponed[:examples]),
    )


def backlog(store: Store, source_ids: Collection[str] | None = None) -> Backlog:
    """Counted in the direction in which work moves, so that none slips between two counts."""
    waiting = Counter[Lane]()
    for source in _busy_sources(store, source_ids):
        for lane in () if source.paused else (Lane.PAGES, Lane.DOWNLOADS):
            if not (source.offline and lane is Lane.DOWNLOADS):
                waiting[lane] += sum(count for host, count in _waiting(store, source, lane) if not is_postponed(host))
    recordings = {}
    for stage in RECORDING_STAGES:
        counts = store.recordings.count({"stage": stage, "dead": False}, by="source_id")
        recordings[stage] = int(sum(n for one, n in counts.items() if source_ids is None or one in source_ids))
    return Backlog(pages=waiting[Lane.PAGES], files=waiting[Lane.DOWNLOADS], recordings=recordings)


def explain(store: Store, name: str) -> list[Account]:
    """The story of an address, file or recording: each redirect, and then the recordings that came of it."""
    if recording := store.find(Recording, name):
        return [_of_recording(recording)]
    location = locate(name)
    if ban := ban_on(location, store.every(Ban, {})):
        return [Account(location=location, state="removed", reason=ban.reason)]
    if not (chain := followed(store, address_named(store, name))):
        raise NotFoundError(
            f"nothing is known of {name}: no source has led to it yet, or it lies outside their sections or depth"
        )
    for audio in store.catalog.table(Address).get(chain[-1].audio_ids).values():
        chain += followed(store, audio)
    accounts = []
    for address in chain:
        accounts.append(_of_address(address, store.find(Host, address.host)))
        if recording := store.find(Recording, address.recording_id):
            accounts.append(_of_recording(recording))
    return accounts


def why_unread(store: Store, source: Source) -> str:
    """Why the very thing that the operator named could not be read, or "" if it could."""
    if not (chain := followed(store, store.find(Address, source.id))):
        return ""
    address = chain[-1]
    if address.lane != Lane.RESTING:
        return _of_address(address, store.find(Host, address.host)).reason
    if address.outcome != Outcome.FAILED and (recording := store.find(Recording, address.recording_id)):
        is_unreadable = recording.state == State.REFUSED and not recording.duration_ms
        return recording.failure if recording.dead else recording.reason if is_unreadable else ""
    return "" if address.outcome == Outcome.READ else address.reason


def is_postponed(host: Host) -> bool:
    return host.dead or host.rest_until > time.time() + PATIENCE_SECONDS


def _busy_sources(store: Store, source_ids: Collection[str] | None) -> list[Source]:
    """All that have addresses waiting, and perhaps others. Asking after each would cost a cluster several requests."""
    if source_ids is None or len(source_ids) > _FEW_SOURCES:
        table = store.catalog.table(Address)
        host_ids = {str(one) for lane in (Lane.PAGES, Lane.DOWNLOADS) for one in table.count({"lane": lane}, by="host")}
        busy = {one for host in store.catalog.table(Host).get(list(host_ids)).values() for one in host.source_ids}
        source_ids = busy if source_ids is None else busy.intersection(source_ids)
    return list(store.catalog.table(Source).get(sorted(source_ids)).values())


def _waiting(store: Store, source: Source, lane: Lane) -> Iterator[tuple[Host, int]]:
    counts = store.catalog.table(Address).count({"source_id": source.id, "lane": lane}, by="host")
    hosts = store.catalog.table(Host).get(list(map(str, counts))) if counts else {}
    return ((hosts.get(str(one)) or Host(id=str(one)), int(count)) for one, count in counts.items())


def _postponed(store: Store, source: Source) -> Iterator[Account]:
    for lane in (Lane.PAGES, Lane.DOWNLOADS):
        for host, _ in _waiting(store, source, lane):
            if is_postponed(host):
                yield Account(
                    location=source.location if source.is_local else host.id,
                    state="postponed",
                    reason=host.failure or host.trouble,
                    next_visit_at=None if host.dead else host.rest_until,
                )


def _held_up(store: Store, source_ids: Collection[str] | None) -> Iterator[Account]:
    """Each reason once. What holds a stage up, such as a full disk, shows in the recordings that it tried last."""
    for stage, waits in _WAITS.items():
        latest = store.recordings.scan({"stage": stage, "dead": False}, order_by="due", descending=True, limit=100)
        for reason in dict.fromkeys(one.failure for one in latest if source_ids is None or one.source_id in source_ids):
            if reason:
                yield Account(location=f"recordings waiting {waits}", state="postponed", reason=reason)


def _of_address(address: Address, host: Host | None = None) -> Account:
    state, reason, next_visit_at = str(address.outcome), address.reason, address.due
    if address.lane != Lane.RESTING:
        state, next_visit_at = "waiting", NEVER
        if host and is_postponed(host):
            state, reason, next_visit_at = "postponed", host.failure or host.trouble, host.rest_until or NEVER
    return Account(
        location=urls.public(address.url),
        state=state,
        reason=reason,
        recording_id=address.recording_id,
        checked_at=address.checked_at or None,
        next_visit_at=next_visit_at if next_visit_at < NEVER else None,
    )


def _of_message(message: BadMessage) -> Account:
    return Account(location=message.place, state="failed", reason=message.failure, checked_at=message.due or None)


def _of_recording(recording: Recording) -> Account:
    state, reason = str(recording.state), recording.reason
    if recording.dead:
        state, reason = "failed", recording.failure
    elif recording.state in (State.FOUND, State.TRANSCRIBED):
        state, reason = f"waiting {_WAITS.get(recording.stage, '')}".strip(), recording.failure
    elif recording.doubtful and recording.state == State.SEARCHABLE:
        reason = "kept, though it may not be Amharic"
    elif recording.damaged_packets and recording.state == State.SEARCHABLE:
        reason = f"{recording.damaged_packets:,} of its packets were damaged and left out"
    return Account(
        location=recording.local_path or recording.source_url,
        state=state,
        reason=reason,
        recording_id=recording.id,
        title=recording.title,
    )
