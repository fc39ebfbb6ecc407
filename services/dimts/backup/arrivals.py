"""Takes an archive's recordings into a collection, each with its blobs."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec.structs import replace

from dimts.backup import screening
from dimts.backup.archive import Member
from dimts.backup.merging import HEARD, merge_recording
from dimts.core.admin.removal import removed
from dimts.core.admin.repair import is_banned
from dimts.core.domain import keys
from dimts.core.domain.copies import keep_copies
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.source import Ban
from dimts.core.domain.store import Store
from dimts.detector import duplicates


class Fate(StrEnum):
    SEARCHABLE = "searchable"
    UNFINISHED = "unfinished"
    NOTED = "noted"  # refused or removed where it came from
    KNOWN = "known"
    CORRECTED_TWICE = "corrected twice"  # known, and the collection's own correction stands
    KEPT_OUT = "kept out"  # removed here
    REMOVED = "removed"  # here, since it was removed there
    NOT_REMOVED = "not removed"  # though it was there


class Arrivals:
    def __init__(self, store: Store, bans: Iterable[Ban], *, with_removals: bool) -> None:
        self._store = store
        self._with_removals = with_removals
        self._bans = bans
        gone = [recording.id for recording in store.every(Recording, {"state": State.REMOVED})]
        self._probes_of_removed = list(store.catalog.table(duplicates.Probe).get(gone).values())
        self._is_first = not store.recordings.scan({"state": State.SEARCHABLE}, limit=1)

    def take(self, members: list[Member]) -> Fate:
        """The record, then its blobs."""
        found, blobs = screening.records(members[0], Recording), {one.name: one for one in members[1:]}
        if len(found) != 1 or members[0].name != keys.recording(found[0].id):
            raise screening.refused(members[0], "it is another recording's")
        try:
            return self._take(found[0], blobs)
        finally:
            for member in blobs.values():
                member.path.unlink(missing_ok=True)

    def _take(self, sent: Recording, blobs: dict[str, Member]) -> Fate:
        ours = self._store.find(Recording, sent.id)
        would_delete = sent.state == State.REMOVED and ours and ours.state not in (State.REFUSED, State.REMOVED)
        if would_delete and not self._with_removals:
            return Fate.NOT_REMOVED
        theirs = sent if ours and ours.state in HEARD else self._unless_removed_here(sent, blobs)
        is_kept_out = theirs is not sent
        if theirs.state == State.SEARCHABLE:
            # Those who watch a collection's news would miss a recording with an instant that they have passed.
            theirs = replace(theirs, state=State.TRANSCRIBED, searchable_at=theirs.searchable_at * self._is_first)
        wanted = [member for member in _wanted(ours, theirs, blobs) if not self._store.has(member.name)]
        for member in wanted:
            if member.name in (keys.transcript(sent.id), keys.correction(sent.id)):
                screening.check_transcript(member)
        for member in wanted:
            self._store.blobs.move_in(member.name, member.path)
        if merged := merge_recording(self._store, theirs, has_new_blobs=bool(wanted)):
            keep_copies(self._store, [merged])
        return Fate.KEPT_OUT if is_kept_out else self._fate(ours, theirs, merged, blobs.get(keys.correction(sent.id)))

    def _unless_removed_here(self, theirs: Recording, blobs: dict[str, Member]) -> Recording:
        if theirs.state in (State.REFUSED, State.REMOVED):
            return theirs
        if ban := next((ban for ban in self._bans if is_banned(theirs, ban)), None):
            return removed(theirs, ban.reason, 0)
        if self._probes_of_removed and not theirs.overruled and (member := blobs.get(keys.fingerprint(theirs.id))):
            twin = duplicates.twin_among(self._store, theirs.id, screening.contents(member), self._probes_of_removed)
            if twin:
                return replace(theirs, state=State.REFUSED, reason=duplicates.reason(twin))
        return theirs

    def _fate(self, ours: Recording | None, theirs: Recording, merged: Recording | None, fix: Member | None) -> Fate:
        if not merged:
            if ours and ours.state == State.REMOVED:
                return Fate.KNOWN if theirs.state in (State.REFUSED, State.REMOVED) else Fate.KEPT_OUT
            differs = fix and fix.path.exists() and screening.contents(fix) != self._store.read_or_empty(fix.name)
            return Fate.CORRECTED_TWICE if differs else Fate.KNOWN
        if merged.state in (State.REFUSED, State.REMOVED):
            return Fate.REMOVED if ours else Fate.NOTED
        return Fate.SEARCHABLE if merged.state in HEARD else Fate.UNFINISHED


def _wanted(ours: Recording | None, theirs: Recording, blobs: dict[str, Member]) -> list[Member]:
    if theirs.state == State.REMOVED:  # its fingerprint keeps its twins out
        return [member for member in blobs.values() if member.name == keys.fingerprint(theirs.id)]
    is_settled = ours and (ours.state == State.REMOVED or (ours.state == State.REFUSED and theirs.state not in HEARD))
    if is_settled or theirs.state == State.REFUSED:
        return []
    download = blobs.get(keys.download(theirs.id))
    is_useless = download and ((ours and ours.state in HEARD) or content_id(download.path) != theirs.id)
    return [member for member in blobs.values() if not (is_useless and member is download)]
