"""The stored collection as something to move about, and what must be the same wherever it arrives."""

import io
from pathlib import Path
from zipfile import ZipFile

from msgspec.structs import replace

from dimts.backup.archive import ArchiveReader, ArchiveWriter
from dimts.backup.exporting import export
from dimts.backup.importing import import_members
from dimts.core.domain import keys
from dimts.core.domain.copies import at_rest
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source
from dimts.core.runtime.api.keys import Key
from dimts.detector.duplicates import Probe

STORED = Path(__file__).parents[1] / "stored"
STATION = "http://127.0.0.1:33225/"  # of 0.1.0.zip, where it is paused: no test may crawl it
NEWS, FARMING, HEALTH = "70dc4f4d74f963db2f4fdfe4", "33bafaf470d33eb985622add", "ec8faafbe33205e08123034c"


def unpacked(data, name="0.1.0.zip"):
    with ZipFile(STORED / name) as packed:
        packed.extractall(data)
    return data


def exported(store):
    export(store, archive := io.BytesIO())
    return archive.getvalue()


def imported(store, archive, **options):
    return import_members(store, ArchiveReader(io.BytesIO(archive)).members(store.scratch), **options)


def archive_of(*members):
    """Whole, and with right checksums, whatever it holds."""
    writer = ArchiveWriter(archive := io.BytesIO())
    for name, data in members:
        writer.add_bytes(name, data)
    writer.finish()
    return archive.getvalue()


def substance(store):
    """Records without the state of their work, and every blob that is no copy of one."""
    kinds = (Recording, Source, Ban, Key)
    records = {kind: [replace(at_rest(record), stage="") for record in store.every(kind, {})] for kind in kinds}
    records[Source] = [replace(source, imported=False) for source in records[Source]]
    refused = [one.id for one in records[Recording] if one.state == State.REFUSED]  # whose prints mean nothing
    records[Probe] = [at_rest(probe) for probe in store.every(Probe, {}) if probe.id not in refused]
    copies = (*(f"{kind.TABLE}/" for kind in kinds), *map(keys.fingerprint, refused))
    return records, {key: store.blobs.read(key) for key in store.blobs.keys("") if not key.startswith(copies)}


def captions(text):
    return f"00:01.000 --> 00:03.000\n{text}".encode()
