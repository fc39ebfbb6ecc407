"""One worker's turn at a local source: list what has changed, then take it in."""

import asyncio
import os
import time
from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice

from msgspec.structs import replace

from dimts.core.admin.lookup import ban_on, delete_all, printable
from dimts.core.admin.repair import addresses_of, revive_recordings
from dimts.core.admin.sources import change_source, forget_source
from dimts.core.domain import urls
from dimts.core.domain.address import NEVER, Address, Lane, Lead, Outcome, Role
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.host import Host
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store
from dimts.crawler.intake import Gate
from dimts.crawler.limits import Limits
from dimts.crawler.local.details import Details
from dimts.crawler.local.files import signature_of, take_files
from dimts.crawler.local.walk import File, walk
from dimts.crawler.queues import Queues, finished_turn

OFFLINE = "it is offline: its disk may be unplugged, or it has moved; nothing was deleted"

_LISTING_BATCH = 2000
_ASKED_SETTLE_SECONDS = 1  # the operator who names a folder has usually finished copying


class LocalTurn:
    def __init__(self, store: Store, limits: Limits, gate: Gate, source: Source) -> None:
        self._store = store
        self._limits = limits
        self._gate = gate
        self._source = source
        self._addresses = store.catalog.table(Address)
        self._queues = Queues(store, source.id, [source.id])
        self._next_at = NEVER

    async def run(self, host: Host) -> Callable[[Host], Host]:
        steps = self._steps()
        while await asyncio.to_thread(next, steps, False):
            pass
        return lambda now: finished_turn(now, host.wakes, self._next_at)

    def _steps(self) -> Iterator[bool]:
        """Short ones, so that the turn can be stopped between them."""
        source_id, started_at = self._source.id, time.monotonic()
        root = self._store.find(Address, source_id)
        if not root or self._source.paused:
            return
        is_asked = root.lane == Lane.PAGES
        is_file = os.path.lexists(root.url) and not os.path.isdir(root.url)
        rescan_at = root.due if root.lane == Lane.RESTING and root.due < NEVER else 0
        if is_asked or rescan_at <= time.time():
            fault = yield from self._list(root, is_asked)
            rescan_at = time.time() + max(self._limits.rescan_seconds, 20 * (time.monotonic() - started_at))
            if fault or not is_file:
                outcome = Outcome.FAILED if fault else Outcome.READ
                listed = root.forgotten().resting(outcome, fault, until=rescan_at)
                self._addresses.swap([replace(listed, checked_at=time.time())])
        while time.time() < rescan_at + 10 * self._limits.rescan_seconds:
            source = self._store.find(Source, source_id)
            if not source or source.paused:
                return
            if source.offline or self._gate.disk_is_low() or not os.path.lexists(root.url):
                self._next_at = min(rescan_at, time.time() + self._limits.rescan_seconds)
                return
            if not (batch := self._queues.due(Lane.DOWNLOADS)):
                break
            take_files(self._store, source, batch, seconds=1)
            yield True
        self._next_at = min(rescan_at, self._queues.next_due(Lane.DOWNLOADS))

    def _list(self, root: Address, is_asked: bool) -> Generator[bool, None, str]:
        """Queue the files that are new or changed. Returns why the source cannot be read, if so."""
        files = walk(root.url)
        first = next(files, None)
        fault = first.fault if first and first.path == root.url else ""
        had_files = bool(self._addresses.scan({"source_id": root.id, "outcome": Outcome.RECORDED}, limit=1))
        # An unmounted disk leaves an empty folder behind.
        is_offline = (had_files or self._source.offline or bool(root.recording_id)) and bool(fault or not first)
        self._set_offline(is_offline, had_files)
        if is_offline or fault or not first:
            return OFFLINE if is_offline else fault
        failed = addresses_of(self._store, root.id, Outcome.FAILED)
        delete_all(self._store, Address, (one for one in failed if one.signature and not os.path.lexists(one.url)))
        try:
            details = Details(self._source.options.details_path)
        except InvalidError as error:
            return str(error)
        settle_seconds = min(self._limits.settle_seconds, _ASKED_SETTLE_SECONDS if is_asked else NEVER)
        bans, files = list(self._store.every(Ban, {})), chain([first], files)
        while batch := list(islice(files, _LISTING_BATCH)):
            self._queue([file for file in batch if not ban_on(file.path, bans)], details, settle_seconds, is_asked)
            yield True
        return ""

    def _set_offline(self, is_offline: bool, had_files: bool) -> None:
        source = self._source
        if is_offline and had_files and not self._store.recordings.count({"source_id": source.id}, by="state"):
            forget_source(self._store, source.id)  # it has moved, and every recording has been found in its new place
        elif is_offline != source.offline:
            change_source(self._store, source.id, lambda now: replace(now, offline=is_offline))
            if not is_offline:
                revive_recordings(self._store, source.id)

    def _queue(self, files: list[File], details: Details, settle_seconds: float, is_asked: bool) -> None:
        source, now = self._source, time.time()
        by_id = {urls.file_id(printable(file.path)): file for file in files}
        known = self._addresses.get(list(by_id))
        new: list[Address] = []
        changed: list[Address] = []
        for address_id, file in by_id.items():
            before, signature, lead = known.get(address_id), signature_of(file, source), self._lead(file, details)
            if before and before.source_id != source.id:
                if before.named or not is_asked:
                    continue
                before = replace(before, source_id=source.id, host=source.id)  # of nested folders, the last one named
            elif before and _is_unchanged(before, signature, lead):
                continue
            address = before or Address(id=address_id, url=printable(file.path), host=source.id, source_id=source.id)
            address = replace(address, role=Role.AUDIO, signature=signature, lead=lead, urgent=not is_asked)
            if fault := file.fault or ("its name is not valid Unicode; rename it" if address.url != file.path else ""):
                address = replace(address.resting(Outcome.FAILED, fault), lead=Lead(), signature="")
                if address == before:
                    continue
            else:
                address = address.waiting(min(file.changed_at, now) + settle_seconds)
            (changed if before else new).append(address)
        if new:
            self._addresses.create(new)
        if changed:
            self._addresses.swap(changed)

    def _lead(self, file: File, details: Details) -> Lead:
        if file.path != printable(file.path):
            return Lead()
        own = Lead(programme=self._programme(os.path.dirname(file.path)), captions_url=file.captions_path)
        return details.of(file.path).joined(own) if details.leads else own

    def _programme(self, folder: str) -> str:
        """The nearest folder whose name is more than a date, going no higher than the source."""
        while len(folder) > len(self._source.location) and not any(map(str.isalpha, os.path.basename(folder))):
            folder = os.path.dirname(folder)
        return os.path.basename(folder)


def _is_unchanged(known: Address, signature: str, lead: Lead) -> bool:
    return (
        known.signature == signature
        and known.lane != Lane.PAGES
        and (known.lead == lead or known.outcome == Outcome.FAILED)
    )
