"""One piece of audio, and what is known about it."""

import hashlib
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from dimts.core.domain.record import Record

DEFAULT_MIN_AMHARIC_SHARE = 0.6


class State(StrEnum):
    FOUND = "found"  # waits to be judged or transcribed
    TRANSCRIBED = "transcribed"  # waits to be indexed for the first time
    SEARCHABLE = "searchable"
    REFUSED = "refused"
    REMOVED = "removed"


class Recording(Record, frozen=True, kw_only=True):
    """Its id comes from its bytes. Every change of state or description ends with the INDEX stage."""

    TABLE: ClassVar[str] = "recordings"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (
        *Record.INDEXES,
        ("state", "id"),
        ("state", "searchable_at"),
        ("source_id", "state", "duration_ms"),
    )

    state: State = State.FOUND
    reason: str = ""  # why it was refused or removed
    decided_at: float = 0.0  # when the operator last removed or accepted it; an import obeys the later decision

    # From the crawler
    source_id: str = ""
    address_id: str = ""  # the address or file that it was taken from
    source_name: str = ""  # public: a site's or feed's name, or a folder's last part
    source_url: str = ""  # the audio's address; empty for a local file
    page_url: str = ""
    private_source: bool = False  # the source's address holds a secret, so `source_url` is not shown
    local_path: str = ""  # for the operator alone; the file is only ever read
    size_bytes: int = 0
    title: str = ""
    description: str = ""
    programme: str = ""
    anchor_text: str = ""
    inbound_links: int = 0
    published_at: float | None = None  # never guessed from first_seen_at
    first_seen_at: float = 0.0
    amharic_context: bool = False  # the page or feed that led here is in Amharic
    awaits_audio: bool = False  # refused for now, and judged afresh when the crawler next meets its bytes
    has_captions: bool = False  # the publisher's transcript is stored, and stands in for recognition
    min_amharic_share: float = DEFAULT_MIN_AMHARIC_SHARE  # 0 keeps it for any Amharic stretch

    # From the detector
    duration_ms: int = 0
    damaged_packets: int = 0  # that could not be decoded; silence stands in for them
    speech_ms: int = 0
    amharic_share: float = 0.0
    doubtful: bool = False  # kept, though it may not be Amharic
    overruled: bool = False  # the operator said to keep it, whatever it sounds like

    # From the recogniser and the indexer
    models: str = ""  # what made the transcript
    corrected: bool = False  # the operator's transcript stands in for the recogniser's
    searchable_at: float = 0.0  # the first time; reprocessing and reindexing leave it


def content_id(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
