"""Where text comes from: the pages that the crawler kept, and files."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec
import webencodings

from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.ports import Blobs

LONGEST_LINE = 20_000_000  # characters
_LINES_TOGETHER = 10
_SUFFIXES = (".txt", ".jsonl", ".txt.gz", ".jsonl.gz")


@dataclass(frozen=True, slots=True)
class Document:
    """Text that belongs together, and so is held out together. No sentence runs from one block into the next."""

    blocks: list[str]
    is_page: bool = False


class _Article(msgspec.Struct):
    text: str
    title: str | None = None


def stored_pages(blobs: Blobs) -> Iterator[Document]:
    for key in sorted(blobs.keys(keys.PAGE_TEXT)):
        try:
            _address, *blocks = blobs.read(key).decode(errors="replace").split("\n")
        except NotFoundError:  # its source was forgotten meanwhile
            continue
        yield Document(blocks, is_page=True)


def text_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the text files within the folders named."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InvalidError(f"{path} does not exist")
        found = [path]
        if path.is_dir():
            named = (file for file in path.rglob("[!.]*") if file.name.lower().endswith(_SUFFIXES))
            found = sorted(filter(Path.is_file, named))
        if not found:
            raise InvalidError(f"the folder {path} holds no {', '.join(_SUFFIXES)} file")
        files += found
    return files


def file_documents(path: Path) -> Iterator[Document]:
    """Plain text with one paragraph a line, or JSON Lines with `text` and perhaps `title`."""
    lines = read_lines(path)
    if ".jsonl" not in path.name.lower():
        written = filter(str.strip, lines)
        while blocks := list(islice(written, _LINES_TOGETHER)):
            yield Document(blocks)
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                article = msgspec.json.decode(line, type=_Article)
            except (msgspec.DecodeError, RecursionError) as error:
                raise InvalidError(f"{path}, line {number}: expected a JSON object with `text`: {error}") from error
            yield Document([article.title or "", *article.text.splitlines()])


def read_lines(path: Path) -> Iterator[str]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            rest = ""
            for text in webencodings.iter_decode(iter(partial(file.read, 1 << 20), b""), "utf-8", errors="strict")[0]:
                *lines, rest = (rest + text).replace("\r\n", "\n").replace("\r", "\n").split("\n")
                yield from lines
                if len(rest) > LONGEST_LINE:
                    raise InvalidError(f"{path} has a line of over {LONGEST_LINE:,} characters")
            yield rest
    except UnicodeDecodeError as error:
        raise InvalidError(f"{path} is not Unicode text; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
