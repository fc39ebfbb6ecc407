"""Titles, dates and descriptions for local files, from a CSV."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

from dimts.core.domain.address import NO_LEAD, Lead, Trust
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.text_files import Layout
from dimts.crawler.reading.values import MAX_DESCRIPTION, instant, tidy

_COLUMNS = {
    "file": ("filename", "path", "filepath", "ፋይል"),
    "title": ("ርዕስ", "ርእስ"),
    "date": ("published", "publishdate", "ቀን"),
    "programme": ("program", "ፕሮግራም"),
    "description": ("summary", "መግለጫ"),
}
_LAYOUT = Layout(_COLUMNS, fewest_columns=2)
_NO_VALUE = ("", "-", "n/a", "na", "null", "none", "#n/a")


class Details:
    def __init__(self, path: str = "") -> None:
        """Raises `InvalidError`, naming the line, for anything that cannot be understood."""
        self.leads: dict[str, Lead] = {}
        for line, row in _LAYOUT.rows(Path(path)) if path else ():
            if not (name := _key(row.get("file", ""))) or len(row) == 1:
                continue
            if any("??" in cell and not any(map(str.isalpha, cell)) for cell in row.values()):
                raise InvalidError(f"{path}, line {line}: its letters have become question marks; save it as UTF-8")
            written = tidy(row.get("date"))
            if (published_at := instant(written)) is None and written.lower() not in _NO_VALUE:
                raise InvalidError(
                    f"{path}, line {line}: {written!r} does not name one day beyond doubt; "
                    "write it like 2024-05-06, 6 May 2024 or ሚያዝያ 28 ቀን 2016"
                )
            lead = Lead(
                trust=Trust.FEED,
                title=tidy(row.get("title")),
                programme=tidy(row.get("programme")),
                description=tidy(row.get("description"), MAX_DESCRIPTION),
                published_at=published_at,
            )
            if self.leads.setdefault(name, lead) != lead:
                raise InvalidError(f"{path}, line {line}: {row['file']!r} is listed twice; give each with its folder")

    def of(self, path: str) -> Lead:
        return self.leads.get(self._row_for(path), NO_LEAD)

    def unused(self, paths: Iterable[str]) -> list[str]:
        """The names in the table that fit none of these files."""
        return sorted(self.leads.keys() - set(map(self._row_for, paths)))

    def _row_for(self, path: str) -> str:
        """The one that names most of the path's end, with or without the suffix."""
        parts = _key(path).split("/")
        ends = ("/".join(parts[first:]) for first in range(len(parts)))
        return next((name for end in ends for name in (end, end.rpartition(".")[0]) if name in self.leads), "")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").removeprefix("./").casefold()
