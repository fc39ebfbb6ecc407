"""Rebuilds a lost catalog from the copies among the blobs. Running it again, or on a sound catalog, changes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import msgspec

from dimts.backup.merging import merge_key, merge_recording, seed_if_needed
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Lead, Role
from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.parallel import in_parallel
from dimts.core.domain.ports import R
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store
from dimts.core.runtime.api.keys import Key
from dimts.crawler.intake import recorded


@dataclass(slots=True)
class Restored:
    recordings: Counter[State] = field(default_factory=Counter)
    sources: int = 0
    damaged: list[str] = field(default_factory=list)  # the keys of copies that cannot be read


def restore(store: Store) -> Restored:
    """Every recording is left waiting for the indexer, or for the stage that it had reached."""
    report = Restored()
    for key in _copies(store, Key, report):
        merge_key(store, key, may_add=True)
    for ban in _copies(store, Ban, report):
        store.submit(ban)
    sources = {source.id: source for source in _copies(store, Source, report)}
    merged = in_parallel(partial(_restore_recording, store, sources), _copies(store, Recording, report))
    report.recordings.update(recording.state for recording in merged if recording)
    for source in sources.values():  # last, or a running crawler would fetch what was removed
        report.sources += store.submit(source)
        seed_if_needed(store, source)
    return report


def _copies(store: Store, kind: type[R], report: Restored) -> Iterator[R]:
    def read(key: str) -> R | None:
        try:
            return msgspec.json.decode(store.blobs.read(key), type=kind)
        except NotFoundError:
            return None
        except (msgspec.DecodeError, UnicodeError):
            report.damaged.append(key)
            return None

    return filter(None, in_parallel(read, filter(keys.is_copy, store.blobs.keys(f"{kind.TABLE}/"))))


def _restore_recording(store: Store, sources: dict[str, Source], copy: Recording) -> Recording | None:
    """With its address, so that it is found by that and not downloaded again."""
    merged = merge_recording(store, copy)
    location, source = copy.local_path or copy.source_url, sources.get(copy.source_id)
    if source and location and copy.address_id and not (merged or copy).awaits_audio:
        host = source.id if copy.local_path else urls.host_of(location)
        lead = Lead(page_url=copy.page_url)
        address = Address(id=copy.address_id, url=location, host=host, source_id=source.id, role=Role.AUDIO, lead=lead)
        store.submit(recorded(address, copy))
    return merged
