"""Turns fetched audio into recordings, and keeps what is said about them up to date."""

import logging
import math
import shutil
import time
from pathlib import Path

from msgspec.structs import replace

from dimts.core.admin.lookup import update_all
from dimts.core.admin.repair import is_banned
from dimts.core.audio.decode import read_title
from dimts.core.audio.sniff import HEAD_BYTES, why_not_media
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Lead, Outcome
from dimts.core.domain.copies import check_catalog, keep_copies
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.shown_urls import holds_a_secret
from dimts.core.domain.source import Ban, Source, short_id
from dimts.core.domain.store import Store
from dimts.crawler.limits import Limits

log = logging.getLogger(__name__)

_WARNING_SECONDS = 600
_FRESH_SECONDS = 2 * 24 * 3600
_URGENT_UPLOADS = 20
_BANNED_SECONDS = 7 * 24 * 3600  # until the crawler looks whether the ban still stands


class Gate:
    """Whether more audio is wanted just now."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self._store = store
        self._limits = limits
        self._counted_at = 0.0
        self._is_behind = False
        self._warned_at = -math.inf

    def disk_is_low(self) -> bool:
        is_low = shutil.disk_usage(self._store.scratch).free < self._limits.free_disk_bytes
        if is_low and time.monotonic() > self._warned_at + _WARNING_SECONDS:
            self._warned_at = time.monotonic()
            log.warning("No audio is taken in while %s, at %s", self._why_low(), self._store.scratch.parent)
        return is_low

    def why_closed(self) -> str:
        if time.monotonic() > self._counted_at + 1:
            self._counted_at = time.monotonic()  # at once, or every host's turn would count too
            wheres = ({"stage": stage, "dead": False} for stage in (Stage.DETECT, Stage.TRANSCRIBE))
            waiting = sum(sum(self._store.recordings.count(where, by="stage").values()) for where in wheres)
            self._is_behind = waiting >= self._limits.backlog
        if self.disk_is_low():
            return self._why_low()
        return "recognition is far behind" if self._is_behind else ""

    def _why_low(self) -> str:
        return f"less than {self._limits.free_disk_bytes / 1e9:g} GB of disk is free"


def take_download(store: Store, address: Address, source: Source, file: Path) -> Address:
    """Returns the address with its outcome. `file` may be gone afterwards."""
    url = urls.public(address.via[0] if address.via else address.url)
    found = new_recording(address, source, file, named=address.named, name=urls.file_name(url))
    page = store.find(Address, urls.address_id(address.lead.page_url)) if address.lead.page_url else None
    found = replace(found, private_source=holds_a_secret(source.location))
    found = replace(found, source_url=url, inbound_links=page.inbound_links if page else 0)
    bans = () if address.accepted_id else store.every(Ban, {})
    if ban := next((ban for ban in bans if is_banned(found, ban)), None):  # made during the download
        return kept_out(address, ban)
    accepted = store.find(Recording, address.accepted_id) if address.accepted_id else None
    if accepted and accepted.awaits_audio and accepted.id != found.id:  # adverts make each download differ
        found = replace(found, overruled=True)
        reason = f"its address now gives other audio, which is recording {found.id}"
        store.update(Recording, accepted.id, lambda now: replace(now, awaits_audio=False, reason=reason))
    captions_key = keys.captions(urls.address_id(address.lead.captions_url)) if address.lead.captions_url else ""
    known = _take(store, found, file, store.read_or_empty(captions_key) if captions_key else b"")
    if captions_key:
        store.blobs.delete(captions_key)
    if known:
        describe(store, replace(address, recording_id=found.id))
    return recorded(address, known or found)


def take_upload(store: Store, file: Path, source_name: str, lead: Lead, captions: bytes = b"") -> tuple[str, bool]:
    """A scratch file. Returns its recording's id, and whether that is new. Removed audio stays out."""
    check_catalog(store)
    with file.open("rb") as opened:
        if reason := why_not_media(opened.read(HEAD_BYTES)):
            raise UnreadableError(reason)
    source = Source(id=short_id(f"uploads {source_name}"), location="", name=source_name)
    address = Address(id="", url="", host="", source_id=source.id, lead=lead, urgent=_few_are_urgent(store))
    found = new_recording(address, source, file, named=True, name="")
    return found.id, not _take(store, found, file, captions)


def _few_are_urgent(store: Store) -> bool:
    """Somebody waits for an upload or two. An archive of them must not stand before today's episodes."""
    wheres = ({"stage": stage, "dead": False, "urgent": True} for stage in (Stage.DETECT, Stage.TRANSCRIBE))
    waiting = (store.recordings.scan(where, order_by="due", limit=_URGENT_UPLOADS) for where in wheres)
    return sum(map(len, waiting)) < _URGENT_UPLOADS


def new_recording(address: Address, source: Source, file: Path, *, named: bool, name: str) -> Recording:
    recording = Recording(
        id=content_id(file),
        source_id=source.id,
        source_name=source.name,
        address_id=address.origin_id or address.id,
        size_bytes=file.stat().st_size,
        title=address.lead.title or read_title(file) or name,
        first_seen_at=time.time(),
        min_amharic_share=source.min_amharic_share(named=named),
        urgent=address.urgent or is_fresh(address.lead),
    )
    return described(recording, address.lead, overwrite=True).queued(Stage.DETECT)


def recorded(address: Address, recording: Recording) -> Address:
    is_first = recording.address_id == (address.origin_id or address.id)
    reason = "" if is_first else "the same audio was found elsewhere first"
    return replace(
        address.resting(Outcome.RECORDED if is_first else Outcome.DUPLICATE, reason), recording_id=recording.id
    )


def kept_out(address: Address, ban: Ban) -> Address:
    return address.forgotten().resting(Outcome.SKIPPED, ban.reason, until=time.time() + _BANNED_SECONDS)


def is_fresh(lead: Lead) -> bool:
    return time.time() - (lead.published_at or 0) < _FRESH_SECONDS


def is_judged_again(known: Recording, found: Recording) -> bool:
    return known.state == State.REFUSED and (known.awaits_audio or found.min_amharic_share < known.min_amharic_share)


def judged_again(known: Recording, found: Recording) -> Recording | None:
    if not is_judged_again(known, found):
        return None
    kept = ("version", "first_seen_at", "overruled", "decided_at")
    return replace(found, **{name: getattr(known, name) for name in kept})


def describe(store: Store, address: Address, *, newest_url: str = "") -> None:
    """Only the address that a recording came from may change its description. Others fill the blanks."""

    def change(recording: Recording) -> Recording | None:
        is_own = recording.address_id == (address.origin_id or address.id)
        changed = described(recording, address.lead, overwrite=is_own)
        if is_own and newest_url:
            changed = replace(changed, source_url=urls.public(newest_url))
        return reindexed(changed) if changed != recording and recording.state != State.REMOVED else None

    update_all(store, Recording, store.recordings.get([address.recording_id]).values(), change)


def described(recording: Recording, lead: Lead, *, overwrite: bool) -> Recording:
    names = ("title", "description", "programme", "anchor_text", "page_url", "published_at")
    news = {
        name: value for name in names if (value := getattr(lead, name)) and (overwrite or not getattr(recording, name))
    }
    return replace(recording, amharic_context=recording.amharic_context or lead.amharic, **news)


def reindexed(recording: Recording) -> Recording:
    """A recording that is still on its way reaches the index anyway."""
    return recording.queued(Stage.INDEX) if recording.stage in (Stage.INDEX, Stage.DONE) else recording


def _take(store: Store, found: Recording, file: Path, captions: bytes) -> Recording | None:
    """Returns the recording that already had these bytes, unless it is to be judged again."""
    known = store.find(Recording, found.id)
    if known and not is_judged_again(known, found):
        return known
    if captions:
        store.blobs.write(keys.captions(found.id), captions)
    found = replace(found, has_captions=bool(captions))
    store.blobs.move_in(keys.download(found.id), file)
    if store.submit(found) or store.update(Recording, found.id, lambda now: judged_again(now, found)):
        keep_copies(store, [found])  # its site may not have it any more when a lost catalog is restored
        return None
    return store.find(Recording, found.id)
