"""Where each thing lies among the blobs. A key is also a valid path on every platform."""

from dimts.core.domain.errors import NotFoundError

RECORDINGS = "recordings/"
PAGE_TEXT = "page-text/"
MODEL_CHOICE = "settings/model"  # what `--model` last named, as UTF-8 text


def download(recording_id: str) -> str:
    """The bytes as fetched, until the recording is transcribed or refused. A local file has none."""
    return f"downloads/{recording_id}"


def captions(recording_id: str) -> str:
    """The publisher's VTT or SRT file, as fetched."""
    return _spread("captions/", recording_id)


def spans(recording_id: str) -> str:
    """A JSON list of `Span`."""
    return _spread("spans/", recording_id, ".json")


def fingerprint(recording_id: str) -> str:
    return _spread("fingerprints/", recording_id)


def copy(table: str, record_id: str) -> str:
    """A JSON copy of the record, from which a lost catalog can be rebuilt."""
    return recording(record_id) if f"{table}/" == RECORDINGS else f"{table}/{record_id}.json"


def is_copy(key: str) -> bool:
    """A file manager may leave files of its own in a data folder."""
    return key.endswith(".json") and id_in(key).isalnum()


def id_in(copy_key: str) -> str:
    return copy_key.rpartition("/")[2].removesuffix(".json")


def playback(recording_id: str) -> str:
    return _spread("playback/", recording_id, ".webm")


def transcript(recording_id: str) -> str:
    return _spread("transcripts/", recording_id)


def correction(recording_id: str) -> str:
    """The operator's corrected `Transcript`. It lies apart, so that no recogniser can write over it."""
    return _spread("corrections/", recording_id)


def recording(recording_id: str) -> str:
    """Its `copy`."""
    return _spread(RECORDINGS, recording_id, ".json")


def page_text(page_id: str) -> str:
    """A page's Amharic text in UTF-8: its address on the first line, then one block a line."""
    return _spread(PAGE_TEXT, page_id, ".txt")


def checked(key: str) -> str:
    """A key may hold an id that came from a caller, and must not lead out of the store."""
    if key.startswith("/") or ".." in key or "//" in key or not key.isprintable() or ":" in key or "\\" in key:
        raise NotFoundError(f"{key!r} is not a key")
    return key


def _spread(prefix: str, name: str, suffix: str = "") -> str:
    return f"{prefix}{name[:2]}/{name}{suffix}"
