"""The cluster's index. Searches go through aliases, which a rebuild swaps to a new build in one step.

A rebuild holds a lease. Other writers find the index busy meanwhile, and their jobs wait in the catalog.
"""

import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from dimts.core.backends.opensearch_build import BUILDS, COMMIT, FORMAT, Build, build_of
from dimts.core.backends.opensearch_catalog import OpenSearchTable
from dimts.core.backends.opensearch_client import WRITE_SECONDS, Client, Json, MissingIndexError
from dimts.core.backends.opensearch_schema import PARTS, PASSAGES, VOCABULARY
from dimts.core.backends.opensearch_snapshot import OpenSearchSnapshot, SheetCache, live_alias
from dimts.core.backends.settings import OpenSearchSettings
from dimts.core.domain.errors import OutageError
from dimts.core.domain.record import Record
from dimts.core.search.index import EntriesRefusedError, Entry

_ONLY = "index"
_BUSY = "another dimts command is rebuilding the index"


class Rebuild(Record, frozen=True, kw_only=True):
    """There is only one. Its `lease` names the build that is being made, until `due`."""

    TABLE: ClassVar[str] = "rebuilds"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = ()


class _Commit(NamedTuple):
    build: str
    analyser: str
    id: str


class OpenSearchIndex:
    def __init__(self, settings: OpenSearchSettings, *, lease_seconds: float = 30) -> None:
        self._client = Client(settings)
        self._shards = settings.shards
        self._lease_seconds = lease_seconds
        self._rebuilds = OpenSearchTable(self._client, Rebuild)
        self._cache = SheetCache(settings.cache_mb * 1_000_000)
        self._seen: tuple[_Commit, OpenSearchSnapshot] | None = None

    def snapshot(self) -> OpenSearchSnapshot:
        """An index that is missing, in whole or in part, or of another format reads as one that was never built."""
        commit, seen = self._last_commit(), self._seen
        if seen and seen[0] == commit:
            return seen[1]
        with suppress(MissingIndexError):
            if commit:
                self._seen = seen = (commit, OpenSearchSnapshot(self._client, self._cache, commit.analyser))
                return seen[1]
        return OpenSearchSnapshot(self._client, self._cache)

    def write(self, entries: Sequence[Entry], dropped_ids: Sequence[str] = ()) -> None:
        if (before := self._rebuild()) and before.lease:
            with self._leased():  # which it can be only if that rebuild has died
                pass
            before = self._rebuild()
        if before and before.lease:
            raise OutageError(_BUSY)
        try:
            if not (commit := self._last_commit()):
                raise MissingIndexError
            refused = Build(self._client, commit.build).write(entries, dropped_ids, commit.analyser)
        except MissingIndexError as error:
            self._seen = None
            raise OutageError("the index must be built again") from error
        if self._rebuild() != before:  # one that began meanwhile may have read the catalog before these changes
            raise OutageError(_BUSY)
        if refused:
            raise EntriesRefusedError(refused)

    def rebuild(self, entries: Iterable[Entry], analyser: str) -> None:
        with self._leased() as build:
            refused = build.fill(entries, analyser, self._shards or self._shards_before())
            if not self._renew(build.name, build.name):
                raise OutageError("the rebuilding of the index stalled for so long that it was given up; try again")
            old = [name for name in self._client.indexes(BUILDS) if name not in build.indexes.values()]
            swap: list[Json] = [
                {"add": {"index": build.indexes[p], "alias": live_alias(self._client, p)}} for p in PARTS
            ]
            swap += [{"remove_index": {"index": name}} for name in old]
            self._client.call("POST", "_aliases", {"actions": swap}, seconds=WRITE_SECONDS)
        if refused:
            raise EntriesRefusedError(refused)

    def check(self) -> None:
        self._client.check()

    def set_up(self) -> None:
        """After the catalog's. The index itself is made by `rebuild`, so that a lost one never passes for empty."""
        self._rebuild()

    def warm_up(self) -> None:
        """The server keeps its own files warm."""

    def close(self) -> None:
        self._seen = None
        self._client.close()

    def _last_commit(self) -> _Commit | None:
        for _ in range(2):  # the old build may be deleted just as the alias has led to it
            with suppress(MissingIndexError):
                for found in self._client.documents(live_alias(self._client, VOCABULARY), [COMMIT]).values():
                    if (commit := found["_source"]["commit"])["format"] == FORMAT:
                        return _Commit(build_of(found["_index"]), commit["analyser"], commit["id"])
        return None

    def _shards_before(self) -> int:
        path = f"{live_alias(self._client, PASSAGES)}/_settings/index.number_of_shards"
        found = self._client.call("GET", path, ignore_unavailable="true").values()
        return max((int(one["settings"]["index"]["number_of_shards"]) for one in found), default=1)

    def _rebuild(self) -> Rebuild | None:
        return self._rebuilds.get([_ONLY]).get(_ONLY)

    @contextmanager
    def _leased(self) -> Iterator[Build]:
        """The sole right to make a build. What an earlier holder or this one leaves unfinished is cleared away."""
        before, build, ended = self._rebuild(), Build(self._client, uuid.uuid4().hex[:12]), threading.Event()
        if before and before.lease and before.due > time.time():
            raise OutageError(_BUSY)
        ours = replace(before or Rebuild(id=_ONLY), lease=build.name, due=time.time() + self._lease_seconds)
        if not (self._rebuilds.swap if before else self._rebuilds.create)([ours]):
            raise OutageError(_BUSY)

        def keep() -> None:
            while not ended.wait(self._lease_seconds / 6):
                with suppress(OutageError):
                    self._renew(build.name, build.name)

        keeper = threading.Thread(target=keep, name="index lease", daemon=True)
        keeper.start()
        try:
            self._clear_unfinished(BUILDS)
            yield build
        finally:
            ended.set()
            keeper.join()
            with suppress(OutageError):  # then the lease runs out, and the next holder clears up
                self._clear_unfinished(BUILDS + build.name)
                self._renew(build.name, "")

    def _renew(self, lease: str, as_lease: str) -> bool:
        """False if it has passed to someone else."""
        while (current := self._rebuild()) and current.lease == lease:
            if self._rebuilds.swap([replace(current, lease=as_lease, due=time.time() + self._lease_seconds)]):
                return True
        return False

    def _clear_unfinished(self, start: str) -> None:
        live = {live_alias(self._client, part) for part in PARTS}
        found = self._client.indexes(start)
        self._client.delete_indexes([name for name, aliases in found.items() if live.isdisjoint(aliases)])
