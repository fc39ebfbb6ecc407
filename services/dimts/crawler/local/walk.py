"""Lists the files of a folder, without system litter."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

CAPTION_ENDINGS = (".am.vtt", ".am.srt", ".vtt", ".srt")

_LITTER = re.compile(
    r"\.|~\$|(?:\$recycle\.bin|recycler|system volume information|__macosx|lost\+found|@eadir|#recycle"
    r"|thumbs\.db|desktop\.ini)$|.*\.(?:part|partial|crdownload|download|tmp|!qb)$",
    re.IGNORECASE,
)


@dataclass(slots=True)
class File:
    path: str
    size_bytes: int = 0
    changed_at: float = 0.0
    signature: str = ""
    captions_path: str = ""
    fault: str = ""  # why it cannot be looked at


def walk(root: str) -> Iterator[File]:
    """`root` may be a single file. Links to folders are followed, each folder once."""
    if not os.path.isdir(root):
        yield look_at(root)
        return
    waiting, visited = [root], set()
    while waiting:
        folder = waiting.pop()
        try:
            facts = os.stat(folder)
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield File(folder, fault=_in_plain_words(error))
            continue
        identity = (facts.st_dev, facts.st_ino or os.path.realpath(folder))
        by_name = {entry.name.lower(): entry for entry in entries}
        if identity in visited or {"catalog.sqlite", "blobs"} <= by_name.keys():  # a collection's own copies
            continue
        visited.add(identity)
        has_captions = any(name.endswith(CAPTION_ENDINGS) for name in by_name)
        for entry in entries:
            if _LITTER.match(entry.name) or entry.name.lower().endswith(CAPTION_ENDINGS):
                continue
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                waiting.append(entry.path)
            elif entry.is_symlink() or entry.is_file():
                names = _caption_names(entry.name.lower()) if has_captions else []
                yield _described(entry.path, next((by_name[name].path for name in names if name in by_name), ""))


def look_at(path: str, captions_path: str = "") -> File:
    stem = os.path.splitext(path)[0]
    beside = [captions_path, *_caption_names(path), *(stem + ending.upper() for ending in CAPTION_ENDINGS)]
    return _described(path, next(filter(os.path.isfile, beside), ""))


def _caption_names(name: str) -> list[str]:
    return [stem + ending for stem in (os.path.splitext(name)[0], name) for ending in CAPTION_ENDINGS]


def _described(path: str, captions_path: str) -> File:
    try:
        facts = [os.stat(one) for one in (path, captions_path) if one]
    except OSError as error:
        return File(path, fault=_in_plain_words(error))
    signature = " ".join(f"{one.st_size}:{one.st_mtime_ns}" for one in facts)
    # A copy may be given its original's old time while it is still being written; the status time cannot be.
    changed_at = max(max(one.st_mtime, one.st_ctime) for one in facts)
    return File(path, facts[0].st_size, changed_at, signature, captions_path)


def _in_plain_words(error: OSError) -> str:
    is_missing = isinstance(error, FileNotFoundError)
    return "there is no such file or folder" if is_missing else f"it cannot be read: {error.strerror}"
