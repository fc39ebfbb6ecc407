"""One worker's turn at one host: its addresses in order, a batch at a time."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from dimts.core.domain.address import NEVER, Address, Lane
from dimts.core.domain.host import Host
from dimts.core.domain.source import Ban, Source
from dimts.crawler.intake import kept_out
from dimts.crawler.queues import BATCH, Queues, finished_turn
from dimts.crawler.web.access import Access, PostponedError
from dimts.crawler.web.ledger import Visit
from dimts.crawler.web.schedule import DAY, MINUTE
from dimts.crawler.web.selection import PAGE_RANK, Selector
from dimts.crawler.web.shared import Web
from dimts.crawler.web.visitor import Visitor

_BATCH_SECONDS = 5  # a crash repeats about this much, and a pause takes hold after it
_TURN_SECONDS = 300
_HELD_SECONDS = 5
_FIRST_REST_SECONDS = 5 * MINUTE


@dataclass(frozen=True, slots=True)
class _Look:
    wakes: int
    sources: dict[str, Source]
    bans: dict[str, Ban]  # by address
    batch: list[Address]
    next_due: float


class Turn:
    def __init__(self, web: Web, host: Host) -> None:
        self._web = web
        self._host = host
        self._access = Access(web.store, web.client, web.limits, host)
        self._selector = Selector(host)
        self._visitor = Visitor(web, self._access, self._selector)
        self._batches = 0

    async def run(self) -> Callable[[Host], Host]:
        ends_at = time.monotonic() + _TURN_SECONDS
        if self._host.asked_to_rest:  # a rest that was asked for includes the gap, but counts only once
            await asyncio.to_thread(self._web.store.update, Host, self._host.id, _awake)
            self._access.pace.rested()
        try:
            while (look := await asyncio.to_thread(self._look)).batch and time.monotonic() < ends_at:
                await self._work_through(look)
        except PostponedError as postponement:
            return self._postponed(postponement)
        return lambda now: finished_turn(self._remembered(now, postponements=0), look.wakes, look.next_due)

    async def _work_through(self, look: _Look) -> None:
        self._access.serve(list(look.sources.values()))
        visits: list[Visit] = []
        ends_at = time.monotonic() + _BATCH_SECONDS
        try:
            for address in look.batch:
                if ban := look.bans.get(address.id):
                    visits.append(Visit(kept_out(address, ban)))
                    continue
                visits.append(await self._visitor.visit(address, look.sources[address.source_id]))
                if self._access.postponement:
                    raise self._access.postponement
                is_worth_saving = address.named or visits[-1].address.recording_id  # a download is dear to repeat
                if is_worth_saving or time.monotonic() + max(0, self._access.pace.wait_seconds()) > ends_at:
                    break
        finally:
            await self._web.ledger.save(visits)

    def _look(self) -> _Look:
        store, self._batches = self._web.store, self._batches + 1
        host = store.find(Host, self._host.id) or self._host
        if host.lease != self._host.lease:  # it ran out during a stall, and another replica may have the host
            return _Look(host.wakes, {}, {}, [], time.time())
        sources = {key: one for key, one in store.catalog.table(Source).get(host.source_ids).items() if not one.paused}
        self._web.refresh_rules(list(sources.values()))
        is_held = bool(self._web.gate.why_closed())
        lanes = [Lane.PAGES, Lane.RESTING] if is_held else list(Lane)
        queues = Queues(store, host.id, sources)
        if batch := sorted((one for lane in lanes for one in queues.due(lane)), key=self._order)[:BATCH]:
            return _Look(host.wakes, sources, self._web.bans_on(batch), batch, time.time())
        times = [queues.next_due(lane) for lane in lanes]
        if is_held and queues.next_due(Lane.DOWNLOADS) < NEVER:
            times.append(time.time() + _HELD_SECONDS)
        return _Look(host.wakes, sources, {}, [], min(times))

    def _order(self, address: Address) -> tuple[int, float]:
        """Revisits go first in every other batch, so that neither they nor a backlog can starve the other."""
        if address.lane == Lane.RESTING:
            return (1 if self._batches % 2 else 4), -address.due
        if address.lane == Lane.DOWNLOADS:
            return 2, address.due
        return (0 if address.due < PAGE_RANK / 2 else 3), address.due

    def _postponed(self, postponement: PostponedError) -> Callable[[Host], Host]:
        seconds = postponement.asked_seconds or min(DAY, _FIRST_REST_SECONDS * 2**self._host.postponements)
        until, is_asked = time.time() + seconds, bool(postponement.asked_seconds)
        if is_asked and self._host.postponements >= 10:  # it asks for a moment's patience for ever
            until = max(until, time.time() + _FIRST_REST_SECONDS)

        def change(now: Host) -> Host:
            in_a_row = 1 if self._access.has_answered else min(self._host.postponements + 1, 20)
            resting = replace(self._remembered(now, in_a_row), rest_until=until, asked_to_rest=is_asked)
            return finished_turn(replace(resting, trouble=str(postponement)), now.wakes, until)

        return change

    def _remembered(self, host: Host, postponements: int) -> Host:
        learnt = replace(host, barren=self._selector.barren, sections=self._selector.sections)
        return replace(_awake(learnt), postponements=postponements, penalty_seconds=self._access.pace.penalty_seconds)


def _awake(host: Host) -> Host:
    return replace(host, trouble="", rest_until=0, asked_to_rest=False)
