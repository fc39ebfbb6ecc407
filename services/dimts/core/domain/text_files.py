"""Lists and tables as people save them, from an editor or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import webencodings

from dimts.core.domain.errors import InvalidError

MAX_BYTES = 100_000_000
_ROWS_ABOVE_HEADER = 20


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InvalidError(f"{path} is larger than {MAX_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InvalidError(f"{path} cannot be read: {error.strerror}") from error


def read_text(path: Path) -> str:
    try:
        text: str = webencodings.decode(read_bytes(path), "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise InvalidError(f"{path} is not Unicode text; save it as UTF-8") from error
    if "\0" in text:
        raise InvalidError(f"{path} is not plain text; save it as UTF-8")
    return text


@dataclass(frozen=True, slots=True)
class Layout:
    """The columns of one kind of table. The first must be there."""

    columns: Mapping[str, tuple[str, ...]]  # each with its other names, in lower case and without spaces
    fewest_columns: int = 1
    tabs_are_unquoted: bool = False  # between tabs, a quotation mark opens nothing

    def rows(self, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row that is not empty, by its line's number. Whatever lies above the column names is passed over."""
        text = read_text(path)
        for delimiter in "\t,;|":
            unquoted = self.tabs_are_unquoted and delimiter == "\t"
            reader = csv.reader(
                io.StringIO(text, newline=None),
                delimiter=delimiter,
                quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
                skipinitialspace=True,
                strict=True,
            )
            if not (header := self._header(reader)):
                continue
            try:
                for row in reader:
                    cells = [_without_quotes(cell.strip()) if unquoted else cell.strip() for cell in row]
                    if any(cells[len(header) :]):
                        advice = "take the tab out of its text" if unquoted else f"quote any that holds {delimiter!r}"
                        raise InvalidError(f"{path}, line {reader.line_num}: more values than columns; {advice}")
                    if any(cells) and self._named(cells) != header:
                        yield reader.line_num, dict(zip(header, cells, strict=False))
            except csv.Error as error:
                place = f"{path}, line {reader.line_num}"
                raise InvalidError(f"{place}: a quotation mark is out of place ({error})") from error
            return
        first, *others = self.columns
        raise InvalidError(f"{path} needs a row of column names: {first}, and any of {', '.join(others)}")

    def _header(self, rows: Iterator[list[str]]) -> list[str]:
        with suppress(csv.Error):  # quoted for another delimiter
            for named in map(self._named, islice(rows, _ROWS_ABOVE_HEADER)):
                if next(iter(self.columns)) in named and len(set(named) - {""}) >= self.fewest_columns:
                    return named
        return []

    def _named(self, row: list[str]) -> list[str]:
        known = {name: column for column, others in self.columns.items() for name in (column, *others)}
        return [known.get(re.sub(r"[\W_]", "", cell).lower(), "") for cell in row]


def _without_quotes(cell: str) -> str:
    """A spreadsheet quotes some cells all the same."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
