"""Adds sources and follows the work on them to its end."""

import asyncio
import shutil
import time
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial

from dimts.cli.accounts import complain, counted, duration, note, print_overview
from dimts.cli.work_progress import WorkProgress
from dimts.core.admin import status
from dimts.core.admin.lookup import is_web, locate
from dimts.core.admin.sources import add_source, check_options
from dimts.core.backends.opened import Backends
from dimts.core.domain import urls
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import CrawlOptions, Source
from dimts.core.domain.store import Store
from dimts.core.runtime.cores import available_cores
from dimts.crawler.handler import Crawler
from dimts.crawler.local.details import Details
from dimts.crawler.local.estimate import estimate
from dimts.crawler.local.lists import sources_in
from dimts.crawler.local.walk import walk
from dimts.crawler.service import crawling
from dimts.crawler.web import platforms

# Round figures, for a first estimate alone. The time left that is shown afterwards is measured.
_TIMES_REAL_TIME_PER_CORE = 30
_STORED_MB_PER_HOUR = 14
_LARGE_HOURS = 5


class Job:
    def __init__(self, backends: Backends) -> None:
        self.store = backends.store
        self._backends = backends
        self._sources: list[Source] = []
        self._upload_source_ids: set[str] = set()
        self.exit_status = 0

    async def run(self, names: list[str], options: CrawlOptions) -> int:
        """Returns the exit status."""
        await self._add(names, options)
        if self._sources or self._upload_source_ids:
            async with crawling_unless_elsewhere(self._backends) as crawler:
                await self._see_through(crawler)
        return self.exit_status

    async def run_for_ever(self, names: list[str], options: CrawlOptions) -> None:
        await self._add(names, options)
        async with crawling(self.store) as crawler:
            if self._sources or self._upload_source_ids:
                await self._see_through(crawler)
            await asyncio.Event().wait()

    async def _add(self, names: list[str], options: CrawlOptions) -> None:
        locations = await asyncio.to_thread(self.checked, names, options)
        paths = [one for one in locations if not is_web(one) and not self._backends.is_cluster]
        await asyncio.to_thread(self._say_how_large, paths)
        if options.details_path and paths:
            await asyncio.to_thread(_say_what_is_unused, options.details_path, paths)
        for location in locations:
            await asyncio.to_thread(self.add, location, options)

    def checked(self, names: list[str], options: CrawlOptions) -> list[str]:
        """Bad options stop everything. A bad name is reported, and the rest goes on."""
        check_options(options)
        Details(options.details_path)
        if options.video_platforms and not platforms.is_installed():
            raise InvalidError("--video-platforms needs yt-dlp: install dimts[video]")
        locations = []
        for name in names:
            listed = []
            try:
                listed = sources_in(name)
            except InvalidError as error:
                self._fault(str(error))
            for one in listed:
                try:
                    locations.append(locate(one))
                except InvalidError as error:
                    self._fault(str(error))
        return list(dict.fromkeys(locations))

    def add(self, location: str, options: CrawlOptions) -> Source | None:
        """None if it was refused, or was uploaded and so is no source to follow."""
        try:
            if self._backends.is_cluster and not is_web(location):
                self._upload(location, options)
                return None
            self._sources.append(add_source(self.store, location, options))
        except InvalidError as error:
            self._fault(str(error))
            return None
        return self._sources[-1]

    def _upload(self, path: str, options: CrawlOptions) -> None:
        from dimts.cli.sending import Uploader
        from dimts.crawler.api.uploads import upload_directly

        uploader = Uploader(partial(upload_directly, self.store), options)
        uploader.send(path)
        self.exit_status |= uploader.exit_status
        found = (self.store.find(Recording, one) for one in uploader.recording_ids)
        self._upload_source_ids |= {recording.source_id for recording in found if recording}

    async def _see_through(self, crawler: Crawler | None) -> None:
        ids = {source.id for source in self._sources} | self._upload_source_ids
        before = await asyncio.to_thread(self._searchable, ids)
        try:
            await see_through(self.store, ids, crawler)
        except asyncio.CancelledError:
            note("Stopped. Nothing is lost: the same command carries on.")
            raise
        overview = await asyncio.to_thread(status.overview, self.store, ids)
        print_overview(overview, new=overview.searchable - before)
        for source in self._sources:
            if reason := await asyncio.to_thread(status.why_unread, self.store, source):
                self._fault(f"{urls.public(source.location)}: {reason}")

    def _searchable(self, source_ids: Collection[str]) -> int:
        counts = self.store.recordings.count({"state": State.SEARCHABLE}, by="source_id")
        return int(sum(counts.get(one, 0) for one in source_ids))

    def _say_how_large(self, paths: list[str]) -> None:
        size = estimate(self.store, paths)
        if size.hours < _LARGE_HOURS:
            return
        seconds = 3600 * size.hours / (_TIMES_REAL_TIME_PER_CORE * available_cores())
        needed_gb, free_gb = size.hours * _STORED_MB_PER_HOUR / 1000, shutil.disk_usage(self.store.scratch).free / 1e9
        note(
            f"{counted(size.files, 'new file')} with about {size.hours:,.0f} hours of audio: expect roughly "
            f"{duration(seconds)} and {needed_gb:,.1f} GB of disk ({free_gb:,.1f} GB is free)."
        )

    def _fault(self, message: str) -> None:
        self.exit_status = 1
        complain(message)


def _say_what_is_unused(table: str, paths: list[str]) -> None:
    if unused := Details(table).unused(file.path for path in paths for file in walk(path)):
        note(f"No file fits {counted(len(unused), 'row')} of {table}, such as {unused[0]!r}.")


def crawling_unless_elsewhere(backends: Backends) -> AbstractAsyncContextManager[Crawler | None]:
    return nullcontext() if backends.is_cluster else crawling(backends.store)


async def see_through(store: Store, source_ids: Collection[str], crawler: Crawler | None) -> None:
    """Shows progress until nothing of these sources is left to do."""
    with WorkProgress(store, source_ids) as progress:
        is_settled = False
        while True:
            started_at = time.monotonic()
            if backlog := await asyncio.to_thread(status.backlog, store, source_ids):
                is_settled = False
                await asyncio.to_thread(progress.show, backlog, crawler.gate.why_closed if crawler else lambda: "")
                await asyncio.sleep(min(5, max(0.1, 20 * (time.monotonic() - started_at))))
            elif is_settled:
                return
            else:  # and look once more, since a redirect moves work against the direction of counting
                if crawler:
                    await crawler.count_links()
                is_settled = True
