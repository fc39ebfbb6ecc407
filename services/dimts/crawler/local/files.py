"""Makes recordings of local files."""

import os
import time
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from dimts.core.admin.lookup import update_all
from dimts.core.audio.sniff import HEAD_BYTES, why_not_media
from dimts.core.domain import keys
from dimts.core.domain.address import Address, Lane, Outcome, Role
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.source import Source
from dimts.core.domain.store import Store
from dimts.core.speech import captions
from dimts.crawler.intake import described, is_judged_again, judged_again, new_recording, recorded, reindexed
from dimts.crawler.local.walk import File, look_at
from dimts.crawler.reading.links import MEDIA_SUFFIXES

_REPLACED = "its file has changed since"
_SECOND_LOOKS, _LOOK_SECONDS = 3, 2


@dataclass(frozen=True, slots=True)
class _Taken:
    address: Address
    recording: Recording
    captions: bytes


def signature_of(file: File, source: Source) -> str:
    """A file is looked at again when it changes, or the rule by which it is judged does."""
    return f"{file.signature} {source.min_amharic_share(named=True)}"


def has_media_suffix(path: str) -> bool:
    return path.rpartition(".")[2].lower() in MEDIA_SUFFIXES.split("|")


def take_files(store: Store, source: Source, addresses: list[Address], seconds: float) -> None:
    """As many as `seconds` allow, and at least one."""
    ends_at, outcomes = time.monotonic() + seconds, []
    for address in addresses:
        outcomes.append(_examine(address, source))
        if time.monotonic() > ends_at:
            break
    taken = [one for one in outcomes if isinstance(one, _Taken)]
    finished = [one for one in outcomes if isinstance(one, Address)] + _record(store, taken)
    store.catalog.table(Address).swap(finished)


def _examine(address: Address, source: Source) -> Address | _Taken:
    path, file = Path(address.url), look_at(address.url, address.lead.captions_url)
    checked = replace(address, role=Role.AUDIO, checked_at=time.time(), signature=signature_of(file, source))
    try:
        if not file.fault and not path.is_file():
            raise UnreadableError("it is not a regular file")
        if file.fault:
            raise UnreadableError(file.fault)
        with path.open("rb") as opened:
            if reason := why_not_media(opened.read(HEAD_BYTES)):
                is_missed = address.named or has_media_suffix(address.url)
                return checked.resting(Outcome.FAILED if is_missed else Outcome.IGNORED, reason)
        if address.signature not in ("", checked.signature):
            return _unsettled(checked)
        recording = new_recording(address, source, path, named=True, name=path.stem)
        transcript = _transcript(file)
    except UnreadableError as error:
        return checked.resting(Outcome.FAILED, str(error))
    except OSError as error:  # perhaps locked by the program that is writing it, so the next scan tries again
        return checked.forgotten().resting(Outcome.FAILED, f"it cannot be read: {error.strerror}")
    if look_at(address.url, file.captions_path).signature != file.signature:
        return _unsettled(checked)
    return _Taken(checked, replace(recording, local_path=address.url, has_captions=bool(transcript)), transcript)


def _unsettled(address: Address) -> Address:
    """The operator's command waits a little for a copy to end. Otherwise the file is left to a later scan."""
    if address.urgent or address.attempts >= _SECOND_LOOKS:
        return address.forgotten().resting(Outcome.SKIPPED, "it is still being written")
    return replace(address.waiting(time.time() + _LOOK_SECONDS), attempts=address.attempts + 1)


def _transcript(file: File) -> bytes:
    if not file.captions_path:
        return b""
    with open(file.captions_path, "rb") as opened:
        return opened.read(captions.MAX_BYTES + 1)


def _record(store: Store, taken: list[_Taken]) -> list[Address]:
    known = store.recordings.get([one.recording.id for one in taken])
    new: dict[str, _Taken] = {}
    for one in taken:
        if one.recording.id in known:
            known[one.recording.id] = _met_again(store, known[one.recording.id], one)
        elif one.recording.id not in new or (one.captions and not new[one.recording.id].captions):
            new[one.recording.id] = one
    for one in new.values():
        if one.captions:
            store.blobs.write(keys.captions(one.recording.id), one.captions)
    store.announce(store.recordings.create([one.recording for one in new.values()]))
    known |= {recording_id: one.recording for recording_id, one in new.items()}
    _withdraw_replaced(store, taken)
    return [recorded(one.address, known[one.recording.id]) for one in taken]


def _met_again(store: Store, known: Recording, taken: _Taken) -> Recording:
    """The same bytes: moved, copied, touched, or with a new transcript or row of details."""
    found = taken.recording
    if known.state == State.REMOVED:
        return known
    is_own = known.local_path == found.local_path or bool(known.local_path and not _holds(known.local_path, known))
    is_reworded = (is_own or (found.has_captions and not known.has_captions)) and taken.captions != _stored(
        store, known
    )
    if taken.captions and (is_reworded or is_judged_again(known, found)):
        store.blobs.write(keys.captions(known.id), taken.captions)

    def change(now: Recording) -> Recording | None:
        if now.state == State.REMOVED:
            return None
        if again := judged_again(now, found):
            return again
        changed = described(now, taken.address.lead, overwrite=is_own)
        if is_own or is_reworded:
            names = ("local_path", "address_id", "source_id", "source_name")
            changed = replace(changed, **{name: getattr(found, name) for name in names})
        if is_reworded:
            state = State.FOUND if now.state == State.REFUSED else now.state
            return replace(changed, has_captions=found.has_captions, state=state, reason="").queued(Stage.DETECT)
        if now.dead and is_own:
            return changed.queued(now.stage)
        return reindexed(changed) if changed != now else None

    return store.update(Recording, known.id, change) or known


def _holds(path: str, recording: Recording) -> bool:
    try:
        return os.path.getsize(path) == recording.size_bytes and content_id(Path(path)) == recording.id
    except OSError:
        return False


def _other_home(store: Store, recording: Recording) -> Address | None:
    """A copy, or the same file under a new name that is still waiting its turn."""
    for source in (one for one in store.every(Source, {}) if one.is_local):
        copies = store.every(Address, {"source_id": source.id, "outcome": Outcome.DUPLICATE})
        for address in chain(copies, store.every(Address, {"source_id": source.id, "lane": Lane.DOWNLOADS})):
            if address.signature.startswith(f"{recording.size_bytes}:") and _holds(address.url, recording):
                return address
    return None


def _stored(store: Store, recording: Recording) -> bytes:
    return store.read_or_empty(keys.captions(recording.id)) if recording.has_captions else b""


def _withdraw_replaced(store: Store, taken: list[_Taken]) -> None:
    """What a path held before gives way, unless another file holds it now. It comes back if its bytes do."""
    paths = {one.address.recording_id: one.address.url for one in taken if one.address.recording_id != one.recording.id}

    def withdrawn(old: Recording) -> Recording | None:
        if old.local_path != paths[old.id] or old.state == State.REMOVED:
            return None
        if other := _other_home(store, old):
            return reindexed(replace(old, local_path=other.url, address_id=other.id, source_id=other.source_id))
        return replace(old, state=State.REFUSED, reason=_REPLACED, awaits_audio=True).queued(Stage.INDEX)

    update_all(store, Recording, store.recordings.get(list(paths)).values(), withdrawn)
