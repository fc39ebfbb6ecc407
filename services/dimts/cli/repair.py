"""`dimts retry`, `dimts accept` and `dimts remove`."""

from pathlib import Path
from typing import TYPE_CHECKING

from dimts.cli.options import DEFAULT_DATA, Data, Threads

if TYPE_CHECKING:
    from dimts.core.domain.store import Store


def retry(name: str = "", /, *, data: Data = DEFAULT_DATA, threads: Threads = None) -> None:
    """Run failed work again, and wait for it.

    Parameters
    ----------
    name:
        A source, an address, a path or a recording's id. Default: everything that failed.
    """
    from dimts.cli.accounts import counted, note, print_overview
    from dimts.core.admin import repair, status
    from dimts.core.backends.embedded import open_store

    with open_store(data) as store:
        if not (count := repair.retry(store, name)):
            note("Nothing has failed.")
            return
        note(f"Trying {counted(count, 'thing')} again.")
        source_ids = _sources_of(store, [name]) if name else None
        _work_off(store, data, threads, source_ids)
        print_overview(status.overview(store, source_ids))


def accept(name: list[str], /, *, data: Data = DEFAULT_DATA, threads: Threads = None) -> None:
    """Keep a refused or removed recording whatever it sounds like, or let a removed site back in.

    Parameters
    ----------
    name:
        Recordings, by id, address or path; or the address that a site was removed by.
    """
    from dimts.cli.accounts import print_account, say
    from dimts.core.admin import repair, status
    from dimts.core.admin.lookup import find_recording
    from dimts.core.backends.embedded import open_store

    with open_store(data) as store:
        recordings = [one for one in name if find_recording(store, one)]
        for one in name:
            repair.accept(store, one)
            if one not in recordings:
                say(f"{one} may be added again.")
        if recordings:
            _work_off(store, data, threads, _sources_of(store, recordings))
        for one in recordings:
            print_account(status.explain(store, one)[-1])


def remove(name: list[str], /, *, reason: str = "", data: Data = DEFAULT_DATA) -> None:
    """Take recordings, sites or folders out of the index and storage, and keep them out. Your own files stay.

    Parameters
    ----------
    name:
        A recording's id, address or path; or the address of a site or section, or a folder.
    reason:
        Kept with the removal.
    """
    import asyncio

    from dimts.cli.accounts import counted, say
    from dimts.core.admin import removal
    from dimts.core.backends.embedded import open_store
    from dimts.core.backends.tantivy_index import TantivyIndex
    from dimts.core.domain.record import Stage
    from dimts.core.domain.recording import State
    from dimts.core.runtime.stopping import run_until_stopped
    from dimts.core.runtime.worker import Worker
    from dimts.indexer.handler import Indexer

    async def clear_away(store: "Store") -> None:
        worker = asyncio.create_task(Worker(store, Indexer(store, TantivyIndex(data / "index"))).run())
        where = {"stage": Stage.INDEX, "dead": False, "state": State.REMOVED}
        try:
            while not worker.done() and await asyncio.to_thread(store.recordings.scan, where, limit=1):
                await asyncio.wait([worker], timeout=0.1)
        finally:
            worker.cancel()
            await asyncio.wait([worker])

    with open_store(data) as store:
        try:
            for one in name:
                say(f"{one}: removed {counted(removal.remove(store, one, reason), 'recording')}.")
        finally:
            run_until_stopped(clear_away(store))


def _sources_of(store: "Store", names: list[str]) -> set[str]:
    from dimts.core.admin.lookup import address_named, find_recording

    owners = (find_recording(store, name) or address_named(store, name) for name in names)
    return {owner.source_id for owner in owners if owner}


def _work_off(store: "Store", data: Path, threads: int | None, source_ids: set[str] | None) -> None:
    from dimts.cli.adding import see_through
    from dimts.cli.pipeline import processing
    from dimts.core.domain.source import Source
    from dimts.core.runtime.stopping import run_until_stopped
    from dimts.crawler.service import crawling

    async def work(ids: set[str]) -> None:
        async with processing(store, data, None, threads), crawling(store) as crawler:
            await see_through(store, ids, crawler)

    if source_ids is None:  # recordings outlive their sources
        source_ids = {one.id for one in store.every(Source, {})} | set(
            map(str, store.recordings.count({}, by="source_id"))
        )
    run_until_stopped(work(source_ids))
