"""Files that name sources: a list with one on each line, or OPML."""

import os
from pathlib import Path

from dimts.core.admin.lookup import locate
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.text_files import read_bytes, read_text
from dimts.crawler.reading.document import as_text
from dimts.crawler.reading.lists import opml_addresses
from dimts.crawler.reading.markup import root_of

_LIST_SUFFIXES = (".txt", ".list", ".lst", ".urls", ".m3u", ".m3u8")
_OPML_SUFFIXES = (".opml", ".xml")


def sources_in(name: str) -> list[str]:
    """The sources that a command's argument stands for: those that it lists, or else itself."""
    path = Path(os.path.expanduser(name))
    if path.suffix.lower() not in _LIST_SUFFIXES + _OPML_SUFFIXES or not os.path.isfile(path):
        return [name]
    if path.suffix.lower() in _OPML_SUFFIXES:
        if root_of(text := as_text(read_bytes(path)))[0] != "opml":
            raise InvalidError(f"{path} is not OPML; a feed is added by its web address")
        found = [one for one in opml_addresses(text) if one.lower().startswith(("http://", "https://"))]
    else:
        lines = (line.partition(" #")[0] if "://" in line else line for line in read_text(path).splitlines())
        names = (line.strip().strip('"').strip() for line in lines)
        found = [_located(one, path) for one in names if one and not one.startswith("#")]
    if not found:
        raise InvalidError(f"{path} lists no sources")
    return found


def _located(name: str, listed_in: Path) -> str:
    """A bad line is passed on as it is, to be reported by itself while the rest goes on."""
    try:
        return locate(name, listed_in.parent)
    except InvalidError:
        return name
