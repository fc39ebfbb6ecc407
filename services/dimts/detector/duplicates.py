"""Finds the recording that is the same programme in another quality."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from dimts.core.audio.fingerprint import MAX_SHIFT_MS, Fingerprint
from dimts.core.domain import keys
from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.record import Record
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store

_PAGE = 2000


class Probe(Record, frozen=True, kw_only=True):
    """A few seconds of a kept recording's fingerprint, under the recording's id."""

    TABLE: ClassVar[str] = "probes"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("duration_ms",),)

    duration_ms: int
    start: int = 0
    values: bytes = b""


def find_twin(store: Store, recording: Recording, fingerprint: bytes) -> Recording | None:
    """A kept or removed recording that sounds the same throughout. If there is none, this one is registered.

    One that comes with a transcript is worth more than its twin, and one that was kept once stays.
    """
    if not (recording.overruled or recording.has_captions or recording.searchable_at):
        probes = _of_about(store, Fingerprint.from_bytes(fingerprint).duration_ms)
        if twin := twin_among(store, recording.id, fingerprint, probes):
            return twin
    store.blobs.write(keys.fingerprint(recording.id), fingerprint)
    register(store, recording.id, fingerprint)
    return None


def twin_among(store: Store, recording_id: str, fingerprint: bytes, probes: Iterable[Probe]) -> Recording | None:
    ours = Fingerprint.from_bytes(fingerprint)
    for probe in probes:
        may_match = probe.id != recording_id and abs(probe.duration_ms - ours.duration_ms) <= MAX_SHIFT_MS
        shift = ours.shift_of(probe.start, probe.values) if may_match else None
        twin = store.find(Recording, probe.id) if shift is not None else None
        if shift is not None and twin and twin.state != State.REFUSED and _sounds_like(store, ours, twin, shift):
            return twin
    return None


def register(store: Store, recording_id: str, fingerprint: bytes) -> None:
    ours = Fingerprint.from_bytes(fingerprint)
    start, values = ours.probe()
    store.submit(Probe(id=recording_id, duration_ms=ours.duration_ms, start=start, values=values))


def reason(twin: Recording) -> str:
    removed = ", which was removed" if twin.state == State.REMOVED else ""
    return f"it is another copy of recording {twin.id}{removed}"


def _of_about(store: Store, duration_ms: int) -> Iterator[Probe]:
    table, after = store.catalog.table(Probe), Probe(id="", duration_ms=duration_ms - MAX_SHIFT_MS)
    while page := table.scan({}, order_by="duration_ms", after=after, up_to=duration_ms + MAX_SHIFT_MS, limit=_PAGE):
        yield from page
        after = page[-1]


def _sounds_like(store: Store, ours: Fingerprint, twin: Recording, shift: int) -> bool:
    try:
        return ours.sounds_like(Fingerprint.from_bytes(store.blobs.read(keys.fingerprint(twin.id))), shift)
    except NotFoundError:
        return False
