"""Where training clips come from: manifests, a teacher model, and espeak-ng."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.domain import keys
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.text_files import read_text
from dimts.core.speech.manifest import Clip, read_manifest
from dimts.core.speech.models import open_engine
from dimts.core.speech.recogniser import Recogniser
from dimts.training.synthetic import spoken_clips
from dimts.training.teacher import taught_clips

log = logging.getLogger(__name__)

_READING_UNKNOWN = re.compile(r"[0-9A-Za-z፩-፼]|[ሀ-ፚ][/.][ሀ-ፚ]")


def transcribed(argument: str, copies: int) -> tuple[list[Clip], int]:
    """The usable clips of `MANIFEST` or `MANIFEST=COPIES`, and the number of copies."""
    if own := re.fullmatch(r"(.+)=([1-9]\d*)", argument):
        argument, copies = own[1], int(own[2])
    clips = read_manifest(Path(argument))
    usable = [clip for clip in clips if is_spelled_out(clip.transcript)]
    if left_out := len(clips) - len(usable):
        log.info("%s: left out %d clips with no words, or with digits, Latin or abbreviations", argument, left_out)
    return usable, copies


def synthetic(sentences: Path, work: Path) -> list[Clip]:
    lines = read_text(sentences).splitlines()
    return spoken_clips(list(filter(is_spelled_out, lines)), work / "synthetic", np.random.default_rng(0))


def taught(teacher: str, recordings: Iterable[Path], work: Path, most_hours: float, threads: int) -> list[Clip]:
    clips = taught_clips(Recogniser(open_engine(teacher, threads), threads), recordings, work / "taught", most_hours)
    log.info("the teacher was sure of %d stretches", len(clips))
    return [clip for clip in clips if is_spelled_out(clip.transcript)]


def listed(manifests: Iterable[Path]) -> list[Path]:
    return [clip.path for manifest in manifests for clip in read_manifest(manifest)]


def collected(store: Store) -> Iterator[Path]:
    """A collection's playback copies. Ids are hashes, so the first few are a fair sample of all its sources."""
    for recording in store.every(Recording, {"state": State.SEARCHABLE}):
        if not recording.doubtful:
            with store.blobs.local(keys.playback(recording.id)) as path:
                yield path


def is_spelled_out(text: str) -> bool:
    """False where digits, Latin letters or an abbreviation hide what the speaker really said."""
    return bool(pronounce_words(text)) and not _READING_UNKNOWN.search(text)
