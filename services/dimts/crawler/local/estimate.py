"""How much audio a folder holds that has not been taken in yet."""

import random
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dimts.core.audio.decode import open_audio
from dimts.core.domain import urls
from dimts.core.domain.address import Address
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.store import Store
from dimts.crawler.local.files import has_media_suffix
from dimts.crawler.local.walk import File, walk

_SAMPLE = 20


@dataclass(frozen=True, slots=True)
class Estimate:
    files: int
    hours: float


def estimate(store: Store, roots: list[str]) -> Estimate:
    """From the files' sizes, and the headers of a sample in which large files are likelier."""
    new: list[File] = []
    found = (file for root in roots for file in walk(root) if file.size_bytes and has_media_suffix(file.path))
    while batch := {urls.file_id(file.path): file for file in islice(found, 2000)}:
        known = store.catalog.table(Address).get(list(batch))
        new += [file for key, file in batch.items() if key not in known or not known[key].checked_at]
    if not new:
        return Estimate(0, 0)
    sizes = [file.size_bytes for file in new]
    sample = random.Random(0).choices(new, sizes, k=_SAMPLE)
    durations = {path: _duration_ms(path) for path in {file.path for file in sample}}
    ms_per_byte = sum(durations[file.path] / file.size_bytes for file in sample) / _SAMPLE
    return Estimate(len(new), sum(sizes) * ms_per_byte / 3.6e6)


def _duration_ms(path: str) -> int:
    try:
        with open_audio(Path(path)) as audio:
            return audio.estimated_ms
    except UnreadableError:
        return 0
