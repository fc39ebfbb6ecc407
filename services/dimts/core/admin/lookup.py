"""From what an operator types to the records that it names."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from dimts.core.domain import urls
from dimts.core.domain.address import Address, Outcome
from dimts.core.domain.copies import keep_copies
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.ports import R
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store

_SCHEME = re.compile(r"[a-zA-Z][\w+.-]+://")
# Narrow on purpose: a mistyped file name must never be looked up as a host.
_BARE_SITE = re.compile(r"(?:www\.[\w.-]+|[\w.-]+\.(?:com|org|net|et|fm|tv|info|gov|edu|news))(?::\d+)?(?:[/?]|$)")
_BATCH = 1000


def locate(name: str, folder: Path | None = None) -> str:
    """An http(s) address or an absolute path. A relative path counts from `folder`, or else the current one."""
    name = name.strip()
    if not name or "\0" in name:
        raise InvalidError("give an address, a file or a folder")
    if name != printable(name):
        raise InvalidError(f"{printable(name)}: its name is not valid Unicode; rename it")
    if name.lower().startswith("file://"):
        name = url2pathname(urlsplit(name).path)
    path = os.path.abspath(os.path.join(folder or "", os.path.expanduser(name)))
    if not _SCHEME.match(name):
        if not _BARE_SITE.match(name) or os.path.exists(path):
            return os.path.realpath(path)
        name = f"https://{name}"
    if not (url := urls.resolve(name)):
        raise InvalidError(f"{name} is not an http or https address")
    return url


def printable(path: str) -> str:
    """A file's name can hold bytes that are no text."""
    return path.encode(errors="backslashreplace").decode()


def is_web(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def id_of(location: str) -> str:
    """Of its address and, if it is one, of its source."""
    return urls.address_id(location) if is_web(location) else urls.file_id(location)


def scope_named(location: str) -> str:
    """All that lies under a path. An address with a query, such as `/?p=1`, names one page and nothing under it."""
    return urls.address_id(location) if is_web(location) and urls.split(location)[3] else _place_of(location)


def is_within(location: str, scope: str) -> bool:
    return _place_of(location).startswith(scope) if scope.endswith(("/", os.sep)) else id_of(location) == scope


def ban_on(location: str, bans: Iterable[Ban]) -> Ban | None:
    return next((ban for ban in bans if is_within(location, ban.scope)), None)


def _place_of(location: str) -> str:
    return urls.place_of(location) if is_web(location) else os.path.join(location, "")


def _named(store: Store, kind: type[R], name: str) -> R | None:
    """By its id, its location, or its path on the machine that it was imported from."""
    return store.find(kind, name) or store.find(kind, id_of(locate(name))) or store.find(kind, urls.file_id(name))


def source_named(store: Store, name: str) -> Source | None:
    return _named(store, Source, name)


def address_named(store: Store, name: str) -> Address | None:
    return _named(store, Address, name)


def find_source(store: Store, name: str) -> Source:
    if source := source_named(store, name):
        return source
    raise NotFoundError(f"{name} is not a source; `dimts sources` lists them")


def find_recording(store: Store, name: str) -> Recording | None:
    """By its id, its audio's address or its file."""
    if recording := store.find(Recording, name):
        return recording
    chain = followed(store, address_named(store, name))
    return store.find(Recording, chain[-1].recording_id) if chain else None


def followed(store: Store, address: Address | None) -> list[Address]:
    """The address and then those that it redirects to."""
    chain: dict[str, Address] = {}
    while address and address.id not in chain:
        chain[address.id] = address
        address = store.find(Address, address.target_id) if address.outcome == Outcome.REDIRECTED else None
    return list(chain.values())


def update_all(
    store: Store, kind: type[R], records: Iterable[R], change: Callable[[R], R | None], *, copied: bool = False
) -> int:
    """`Store.update` for many records, in batches. Returns how many were changed."""
    table, count, remaining = store.catalog.table(kind), 0, iter(records)
    while batch := list(islice(remaining, _BATCH)):
        while changed := [new for record in batch if (new := change(record))]:
            stored = table.swap(changed)
            store.announce(stored)
            keep_copies(store, stored if copied else [])
            count += len(stored)
            lost = list({record.id for record in changed} - {record.id for record in stored})
            batch = list(table.get(lost).values()) if lost else []
    return count


def delete_all(store: Store, kind: type[R], records: Iterable[R]) -> None:
    ids = (record.id for record in records)
    while batch := list(islice(ids, _BATCH)):
        store.catalog.table(kind).delete(batch)
