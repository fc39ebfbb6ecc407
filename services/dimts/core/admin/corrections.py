"""Replaces a transcript with the operator's corrected one."""

import re

import webencodings
from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from dimts.core.admin.lookup import find_recording
from dimts.core.admin.retiming import retimed
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, NotFoundError, UnreadableError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Origin, Transcript, Word
from dimts.core.speech.captions import read_captions
from dimts.core.speech.lattices import spelled_lattice

_HAVE_A_TRANSCRIPT = (State.TRANSCRIBED, State.SEARCHABLE)
# The page's download opens with the title, the recording's address and a caveat, none of which was said.
_HEADING = re.compile(r"(?:.*\n){0,4}?https?://\S+/r/(?P<id>[0-9a-f]+)(?:\?\S*)?$(?:\n.+)?", re.MULTILINE)
_OVERRUN_MS = 10_000  # a last cue often stays up after the sound has ended


class Correction(Struct, frozen=True):
    recording_id: str
    words: int
    changes: int  # words added, dropped or replaced


def correct(store: Store, name: str, content: bytes) -> Correction:
    """`content` is the whole corrected transcript, as SRT, VTT or plain text."""
    if not (recording := find_recording(store, name)):
        raise NotFoundError(f"{name} is not a recording's id, address or path")
    if recording.state not in _HAVE_A_TRANSCRIPT:
        raise InvalidError(f"the recording has no transcript to correct: its state is {recording.state}")
    try:
        words, has_times = _read(content, recording.id)
    except UnreadableError as error:
        raise InvalidError(str(error)) from error
    if has_times and words[-1].start_ms > recording.duration_ms + _OVERRUN_MS:
        raise InvalidError(
            f"the transcript runs to {words[-1].end_ms // 1000} s, but the recording lasts "
            f"{recording.duration_ms // 1000} s; is it another recording's?"
        )
    old = store.transcript(recording.id).words
    words = retimed(words, old, recording.duration_ms, has_times=has_times)
    transcript = Transcript(tuple(words), spelled_lattice(words), Origin.CORRECTED)
    store.blobs.write(keys.correction(recording.id), transcript.to_bytes())

    def marked(now: Recording) -> Recording | None:
        return (
            replace(now, corrected=True, urgent=True).queued(Stage.INDEX) if now.state in _HAVE_A_TRANSCRIPT else None
        )

    if not store.update(Recording, recording.id, marked):
        store.blobs.delete(keys.correction(recording.id))
        raise InvalidError("the recording was removed meanwhile")
    changes = Levenshtein.distance(*([word.text for word in some] for some in (old, words)))
    return Correction(recording.id, len(words), changes)


def _read(content: bytes, recording_id: str) -> tuple[list[Word], bool]:
    """The words, and whether their times mean anything."""
    try:
        return read_captions(content), True
    except UnreadableError:
        text = "\n".join(line.strip() for line in webencodings.decode(content, "utf-8")[0].strip().splitlines())
        if "-->" in text or text.startswith("{") or "\ufffd" in text:
            raise
    if heading := _HEADING.match(text):
        if heading["id"] != recording_id:
            raise UnreadableError(f"its heading says that it is the transcript of another recording, {heading['id']}")
        text = text[heading.end() :]
    if not (said := " ".join(text.split())):
        raise UnreadableError("the transcript is empty")
    return read_captions(f"00:00.000 --> 00:00.000\n{said}".encode()), False  # so it is split as a cue's text is
