"""Lists of clips with what was said in them, for training and for measuring."""

import os
from dataclasses import dataclass
from pathlib import Path

from dimts.core.domain.errors import InvalidError
from dimts.core.domain.text_files import Layout

_LAYOUT = Layout({"path": (), "speaker": (), "transcript": ()}, tabs_are_unquoted=True)


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    speaker: str
    transcript: str


def read_manifest(location: Path) -> list[Clip]:
    """Read `manifest.tsv`, given the file or its folder. Paths in it are relative to that folder."""
    manifest = location / "manifest.tsv" if location.is_dir() else location
    clips = []
    for line, row in _LAYOUT.rows(manifest):
        path = manifest.parent / row.get("path", "").replace("\\", "/")
        if not os.path.isfile(path):
            raise InvalidError(f"{manifest}, line {line}: there is no file {path}")
        clips.append(Clip(path, row.get("speaker", ""), " ".join(row.get("transcript", "").split())))
    return clips
