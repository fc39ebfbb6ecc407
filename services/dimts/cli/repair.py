"""`dimts retry`, `dimts accept` and `dimts remove`."""

from contextlib import suppress
from typing import TYPE_CHECKING

from dimts.cli.options import Threads
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.remote import HERE, Remote, operating

if TYPE_CHECKING:
    from dimts.core.backends.opened import Backends
    from dimts.core.domain.ports import Where
    from dimts.core.domain.store import Store


def retry(name: str = "", /, *, place: Place = DEFAULT_PLACE, threads: Threads = None, remote: Remote = HERE) -> None:
    """Run failed work again, and wait for it unless it is on a --server.

    Parameters
    ----------
    name:
        A source, an address, a path or a recording's id. Default: everything that failed.
    """
    from dimts.cli.accounts import counted, note, print_overview
    from dimts.core.admin import repair, status

    with operating(place, remote) as admin:
        if not (count := admin(repair.retry, name)):
            note("Nothing has failed.")
            return
        note(f"Trying {counted(count, 'thing')} again.")
        if backends := admin.backends:
            source_ids = _sources_of(backends.store, [name]) if name else None
            _work_off(backends, threads, source_ids)
            print_overview(status.overview(backends.store, source_ids))


def accept(name: list[str], /, *, place: Place = DEFAULT_PLACE, threads: Threads = None, remote: Remote = HERE) -> None:
    """Keep a refused or removed recording whatever it sounds like, or let a removed site back in.

    Parameters
    ----------
    name:
        Recordings, by id, address or path; or the address that a site was removed by.
    """
    from dimts.cli.accounts import print_account, say
    from dimts.core.admin import repair
    from dimts.core.admin.report import report

    with operating(place, remote) as admin:
        recordings = []
        for one in name:
            is_recording = any(account.recording_id for account in admin(report, one, 0).accounts)
            if admin(repair.accept, one) or is_recording:
                recordings.append(one)
            else:
                say(f"{one} may be added again.")
        if recordings and (backends := admin.backends):
            _work_off(backends, threads, _sources_of(backends.store, recordings))
        for one in recordings:
            print_account(admin(report, one, 0).accounts[-1])


def remove(name: list[str], /, *, reason: str = "", place: Place = DEFAULT_PLACE, remote: Remote = HERE) -> None:
    """Take recordings, sites or folders out of the index and storage, and keep them out. Your own files stay.

    Parameters
    ----------
    name:
        A recording's id, address or path; or the address of a site or section, or a folder.
    reason:
        Kept with the removal.
    """
    from dimts.cli.accounts import counted, say
    from dimts.core.admin import removal
    from dimts.core.domain.recording import State

    with operating(place, remote) as admin:
        try:
            for one in name:
                say(f"{one}: removed {counted(admin(removal.remove, one, reason), 'recording')}.")
        finally:
            if admin.backends:
                index_waiting(admin.backends, {"state": State.REMOVED})


def index_waiting(backends: "Backends", which: "Where") -> None:
    """A cluster has indexers of its own."""
    if not backends.is_cluster:
        index_here(backends, which)


def index_here(backends: "Backends", which: "Where") -> None:
    """Run an indexer until none of these recordings waits for one."""
    import asyncio

    from dimts.core.domain.record import Stage
    from dimts.core.runtime.stopping import run_until_stopped
    from dimts.core.runtime.worker import Worker
    from dimts.indexer.handler import Indexer

    store = backends.store

    async def work() -> None:
        worker = asyncio.create_task(Worker(store, Indexer(store, backends.open_index())).run())
        where: dict[str, str | float] = {"stage": Stage.INDEX, "dead": False, **which}
        try:
            while not worker.done() and await asyncio.to_thread(lambda: bool(store.recordings.scan(where, limit=1))):
                await asyncio.wait([worker], timeout=0.1)
        finally:
            worker.cancel()
            with suppress(asyncio.CancelledError):
                await worker

    run_until_stopped(work())


def _sources_of(store: "Store", names: list[str]) -> set[str]:
    from dimts.core.admin.lookup import address_named, find_recording

    owners = (find_recording(store, name) or address_named(store, name) for name in names)
    return {owner.source_id for owner in owners if owner}


def _work_off(backends: "Backends", threads: int | None, source_ids: set[str] | None) -> None:
    from dimts.cli.adding import crawling_unless_elsewhere, see_through
    from dimts.cli.pipeline import processing_unless_elsewhere
    from dimts.core.domain.source import Source
    from dimts.core.runtime.stopping import run_until_stopped

    store = backends.store

    async def work(ids: set[str]) -> None:
        async with processing_unless_elsewhere(backends, None, threads), crawling_unless_elsewhere(backends) as crawler:
            await see_through(store, ids, crawler)

    if source_ids is None:  # recordings outlive their sources
        source_ids = set(map(str, store.recordings.count({}, by="source_id")))
        source_ids.update(source.id for source in store.every(Source, {}))
    run_until_stopped(work(source_ids))
