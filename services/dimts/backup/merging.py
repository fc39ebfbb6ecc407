"""How a record from an archive or a copy joins a collection. What the collection has decided stands."""

from collections.abc import Callable

from msgspec.structs import replace

from dimts.core.admin.removal import removed
from dimts.core.admin.sources import seed
from dimts.core.domain import keys
from dimts.core.domain.address import Address
from dimts.core.domain.copies import keep_copies
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Source
from dimts.core.domain.store import Store
from dimts.core.runtime.api.keys import Key
from dimts.crawler.intake import reindexed
from dimts.detector import duplicates

NO_AUDIO = "its audio was not kept; it is judged when the crawler next meets it"
HEARD = (State.TRANSCRIBED, State.SEARCHABLE)


def merge_recording(store: Store, theirs: Recording, *, has_new_blobs: bool = False) -> Recording | None:
    """Call it once its blobs are stored. Returns the record if it is new, or has taken the place of a lesser one."""
    theirs = _resumed(replace(theirs, urgent=False), lambda key: store.has(key(theirs.id)))
    if theirs.state != State.REFUSED and (fingerprint := store.read_or_empty(keys.fingerprint(theirs.id))):
        duplicates.register(store, theirs.id, fingerprint)
    if store.submit(theirs):
        return theirs
    if stored := store.update(Recording, theirs.id, lambda ours: _outranked(ours, theirs)):
        return stored

    def mended(ours: Recording) -> Recording | None:
        is_corrected = ours.corrected or (theirs.corrected and ours.state in HEARD)
        is_changed = has_new_blobs or is_corrected != ours.corrected
        return reindexed(replace(ours, corrected=is_corrected)) if is_changed else None

    store.update(Recording, theirs.id, mended)
    return None


def merge_key(store: Store, theirs: Key, *, may_add: bool) -> bool:
    """Returns whether the collection has it afterwards. Revoked in either place, it is revoked."""

    def revoked(ours: Key) -> Key | None:
        return replace(ours, revoked_at=theirs.revoked_at) if theirs.revoked_at and not ours.revoked_at else None

    if (may_add and store.submit(theirs)) or store.update(Key, theirs.id, revoked):
        keep_copies(store, list(store.catalog.table(Key).get([theirs.id]).values()))
    return store.find(Key, theirs.id) is not None


def seed_if_needed(store: Store, source: Source) -> None:
    root = store.find(Address, source.id)
    if not (root and root.named and root.source_id == source.id):
        seed(store, source)


def _outranked(ours: Recording, theirs: Recording) -> Recording | None:
    if ours.state == State.REMOVED:
        return None
    if theirs.state == State.REMOVED:
        is_undone = ours.decided_at > theirs.decided_at
        return None if is_undone else removed(ours, theirs.reason, theirs.decided_at)
    if theirs.state in HEARD and ours.state not in HEARD:
        decided_at, overruled = max(ours.decided_at, theirs.decided_at), ours.overruled or theirs.overruled
        return replace(theirs, version=ours.version, decided_at=decided_at, overruled=overruled)
    return None


def _resumed(record: Recording, has: Callable[[Callable[[str], str]], bool]) -> Recording:
    """Queued for the latest stage that its blobs allow, whatever the record says."""
    if record.state in (State.REFUSED, State.REMOVED):
        return record.queued(Stage.INDEX)
    record = replace(record, corrected=has(keys.correction))
    is_heard = record.state in HEARD and (record.corrected or has(keys.transcript))
    has_unread_captions = record.has_captions and record.stage in (Stage.DETECT, Stage.TRANSCRIBE)
    if is_heard and not has_unread_captions:
        return record.queued(Stage.INDEX)
    waiting = record if is_heard else replace(record, state=State.FOUND)
    if record.stage != Stage.DETECT and has(keys.spans) and has(keys.playback):
        return waiting.queued(Stage.TRANSCRIBE)
    if has(keys.download):
        return waiting.queued(Stage.DETECT)
    if record.state in HEARD:  # without a transcript it fails there, in sight, where a refusal would delete the rest
        return record.queued(Stage.INDEX)
    return replace(record, state=State.REFUSED, reason=NO_AUDIO, awaits_audio=True).queued(Stage.INDEX)
