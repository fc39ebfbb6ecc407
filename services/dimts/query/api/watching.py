"""The stream of new matches.

A cursor is an instant: every recording that first became searchable up to it has been dealt with. That instant
never changes for a recording, so nothing is sent twice, and the server keeps nothing for a stream.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from grpc import StatusCode

from dimts.core.domain.record import Stage
from dimts.core.domain.recording import State
from dimts.core.domain.store import Store
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.refusals import Refusal, invalid, overloaded
from dimts.core.runtime.api.tokens import read_token, write_token
from dimts.query.api.links import Links
from dimts.query.api.messages import result_message
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import Order, Result, SearchReply, SearchRequest
from dimts.v1 import search_pb2 as pb

MAX_STREAMS = 500
MAX_STREAMS_EACH = 50
_POLL_SECONDS = 1
_HEARTBEAT_SECONDS = 15
_BATCH = 25
_MOST_IN_HAND = 1000  # far more recordings than all indexers hold at once


class Watching:
    def __init__(self, store: Store, searcher: Searcher, gate: Gate) -> None:
        self._store = store
        self._searcher = searcher
        self._gate = gate
        self._open: Counter[str] = Counter()
        self._stopping = asyncio.Event()
        self._looking = asyncio.Lock()
        self._looked = (-float("inf"), 0.0)  # when, by the monotonic clock, and the horizon then

    def stop(self) -> None:
        """Streams would otherwise hold up the server's exit."""
        self._stopping.set()

    async def matches(
        self, message: pb.WatchMatchesRequest, owner: str, links: Links
    ) -> AsyncGenerator[pb.WatchMatchesResponse]:
        if not message.query.strip():
            raise invalid("query", "is needed")
        sources = tuple(sorted(message.source_ids))
        asked = ("watch", message.query, message.exact, sources)
        request = SearchRequest(
            query=message.query, exact=message.exact, source_ids=sources, order=Order.ADDED, page_size=_BATCH
        )
        with self._counted(owner):
            await self._search(request, after=time.time())  # a bad query is refused before anything is sent
            horizon = await self._horizon(max_age_seconds=0)
            done = 0.0 if message.from_start else horizon
            done = read_token(message.cursor, float, asked, "cursor") if message.cursor else done
            yield pb.WatchMatchesResponse(cursor=write_token(done, asked))
            beat_at = time.monotonic()
            while True:
                async for result in self._between(request, done, horizon):
                    cursor = write_token(result.recording.searchable_at, asked)
                    yield pb.WatchMatchesResponse(result=result_message(result, links), cursor=cursor)
                done = max(done, horizon)
                if message.end_when_current or time.monotonic() > beat_at + _HEARTBEAT_SECONDS:
                    yield pb.WatchMatchesResponse(cursor=write_token(done, asked))
                    beat_at = time.monotonic()
                if message.end_when_current:
                    return
                await self._pause(_POLL_SECONDS)
                horizon = await self._horizon(max_age_seconds=_POLL_SECONDS)

    async def _between(self, request: SearchRequest, after: float, up_to: float) -> AsyncGenerator[Result]:
        while after < up_to:
            reply = await self._search_when_there_is_room(request, after)
            for result in () if reply.partial else reply.results:
                if after < result.recording.searchable_at <= up_to:
                    yield result
            if reply.partial or not reply.next_page_token:
                return
            last = max((result.recording.searchable_at for result in reply.results), default=after)
            # A page can be empty, when all its recordings have been removed since they were indexed.
            request = replace(request, page_token="" if last > after else reply.next_page_token)
            after = max(after, last)

    async def _search_when_there_is_room(self, request: SearchRequest, after: float) -> SearchReply:
        """One new recording wakes every stream at once, and none of them is in a hurry."""
        while True:
            try:
                return await self._search(request, after)
            except Refusal as refusal:
                await self._pause(refusal.retry_seconds)

    async def _search(self, request: SearchRequest, after: float) -> SearchReply:
        return await self._gate.run(lambda: self._searcher.search(replace(request, searchable_after=after)))

    async def _horizon(self, max_age_seconds: float) -> float:
        """An instant up to which no recording is still on its way to being searchable. All streams share one look."""
        wanted = time.monotonic() - max_age_seconds
        async with self._looking:
            if self._looked[0] <= wanted:
                start = time.monotonic()
                newest, in_hand = await asyncio.to_thread(self._newest_and_in_hand)
                # Jobs end out of order: one of these may already bear an earlier instant than the newest.
                while in_hand:
                    await self._pause(_POLL_SECONDS / 10)
                    in_hand &= (await asyncio.to_thread(self._newest_and_in_hand))[1]
                self._looked = (start, newest)
            return self._looked[1]

    def _newest_and_in_hand(self) -> tuple[float, set[str]]:
        recordings = self._store.recordings
        newest = recordings.scan({"state": State.SEARCHABLE}, order_by="searchable_at", descending=True, limit=1)
        busy = recordings.scan(
            {"stage": Stage.INDEX, "dead": False}, order_by="due", descending=True, limit=_MOST_IN_HAND
        )
        leases = {one.lease for one in busy if one.lease and one.due > time.time() and one.state == State.TRANSCRIBED}
        return newest[0].searchable_at if newest else 0.0, leases

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
            raise Refusal(
                StatusCode.UNAVAILABLE, "STOPPING", "the server is stopping; resume from your cursor", retry_seconds=1
            )

    @contextmanager
    def _counted(self, owner: str) -> Iterator[None]:
        if self._open[owner] >= MAX_STREAMS_EACH:
            message = f"at most {MAX_STREAMS_EACH} streams may be open at once; join queries with OR"
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, "TOO_MANY_STREAMS", message)
        if self._open.total() >= MAX_STREAMS:
            raise overloaded()
        self._open[owner] += 1
        try:
            yield
        finally:
            self._open -= Counter([owner])
