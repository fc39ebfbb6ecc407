"""Titles, dates and descriptions for local files, from a CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dimts.core.domain.address import NO_LEAD, Lead, Trust
from dimts.core.domain.errors import InvalidError
from dimts.crawler.local.lists import read_text
from dimts.crawler.reading.values import MAX_DESCRIPTION, instant, tidy

_COLUMNS = {
    "file": ("file", "filename", "path", "filepath", "ፋይል"),
    "title": ("title", "ርዕስ", "ርእስ"),
    "date": ("date", "published", "publishdate", "ቀን"),
    "programme": ("programme", "program", "ፕሮግራም"),
    "description": ("description", "summary", "መግለጫ"),
}
_COLUMN_NAMED = {name: column for column, names in _COLUMNS.items() for name in names}
_NO_VALUE = ("", "-", "n/a", "na", "null", "none", "#n/a")
_ROWS_ABOVE_HEADER = 20


class Details:
    def __init__(self, path: str = "") -> None:
        """Raises `InvalidError`, naming the line, for anything that cannot be understood."""
        self.leads: dict[str, Lead] = {}
        for line, row in _rows(Path(path)) if path else ():
            if not (name := _key(row["file"])) or len(row) == 1:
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


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        if not (header := _header(reader)):
            continue
        try:
            for row in reader:
                if any(cell.strip() for cell in row[len(header) :]):
                    raise InvalidError(f"{path}, line {reader.line_num}: more values than columns; quote the title")
                if _columns(row) != header:
                    yield reader.line_num, {"file": "", **dict(zip(header, row, strict=False))}
        except csv.Error as error:
            raise InvalidError(f"{path}, line {reader.line_num}: a quotation mark is out of place ({error})") from error
        return
    raise InvalidError(f"{path} needs a row of column names: file, and any of title, date, programme, description")


def _header(rows: Iterator[list[str]]) -> list[str]:
    with suppress(csv.Error):  # quoted for another delimiter
        for row in islice(rows, _ROWS_ABOVE_HEADER):
            if "file" in (columns := _columns(row)) and len(set(columns) - {""}) > 1:
                return columns
    return []


def _columns(row: list[str]) -> list[str]:
    return [_COLUMN_NAMED.get(re.sub(r"[\W_]", "", cell).lower(), "") for cell in row]
