"""Lists of clips with what was said in them, for training and for measuring."""

import csv
from dataclasses import dataclass
from pathlib import Path

import webencodings

from dimts.core.domain.errors import InvalidError


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    speaker: str
    transcript: str


def read_manifest(location: Path) -> list[Clip]:
    """Read `manifest.tsv`, given the file or its folder. Paths in it are relative to that folder."""
    manifest = location / "manifest.tsv" if location.is_dir() else location
    try:
        lines = webencodings.decode(manifest.read_bytes(), "utf-8", errors="strict")[0].splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidError(f"cannot read the manifest {manifest} as UTF-8 text: {error}") from error
    table = csv.reader((line for line in lines if line.strip()), delimiter="\t", quoting=csv.QUOTE_NONE)
    columns = [name.strip().lower() for name in next(table, [])]
    if "path" not in columns:
        raise InvalidError(f"{manifest} needs a first line of tab-separated column names, one of them 'path'")
    rows = [dict(zip(columns, map(str.strip, cells), strict=False)) for cells in table]
    clips = [
        Clip(
            manifest.parent / row.get("path", "").replace("\\", "/"), row.get("speaker", ""), row.get("transcript", "")
        )
        for row in rows
    ]
    if missing := [clip.path for clip in clips if not clip.path.is_file()]:
        raise InvalidError(f"{manifest} names {len(missing)} files that do not exist, the first being {missing[0]}")
    return clips
