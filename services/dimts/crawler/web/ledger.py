"""Writes down what visits found, for all hosts together, so that many pages share one flush to disk."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from msgspec.structs import replace

from dimts.core.admin.hosts import wake
from dimts.core.admin.lookup import followed, update_all
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Episode, Lane, Outcome, Role
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.crawler.intake import describe, reindexed
from dimts.crawler.web.schedule import HOUR, after_reading
from dimts.crawler.web.selection import TRAP, Found

_MAX_INBOUND_LINKS = 1000
_COUNTED_IN_MEMORY = 200_000
_COUNT_SECONDS = 300


@dataclass(slots=True)
class Visit:
    address: Address  # as it is afterwards
    was_read: bool = False  # its next visit then depends on whether anything that it found is new
    found: list[Found] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)  # the pages it links to, on its first reading
    text: bytes = b""
    is_saved: bool = False


class Ledger:
    """What a page found is durable before the page counts as read, so a crash only ever repeats a request."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._addresses = store.catalog.table(Address)
        self._gathering: list[Visit] = []
        self._turn = asyncio.Lock()
        self.room_for_large = asyncio.Semaphore(2)  # held from reading a large document until its links are saved
        self._text_writers = ThreadPoolExecutor(8)  # each mostly waits for the disk
        self._citations = Counter[str]()
        self._counted_at = time.monotonic()

    async def save(self, visits: list[Visit]) -> None:
        batch = self._gathering
        batch += (visit for visit in visits if not visit.is_saved)
        async with self._turn:
            if batch is self._gathering:
                self._gathering = []
            if batch:
                await asyncio.to_thread(self._write, batch)
                for visit in batch:
                    self._citations.update(visit.cited)
                    visit.found, visit.cited, visit.is_saved = [], [], True
                batch.clear()
        if len(self._citations) > _COUNTED_IN_MEMORY or time.monotonic() > self._counted_at + _COUNT_SECONDS:
            await self.count_links()

    async def count_links(self) -> None:
        """Popularity is gathered in memory and written seldom. A crash loses a few minutes of it."""
        citations, self._citations, self._counted_at = self._citations, Counter(), time.monotonic()
        ids = sorted(citations)
        for first in range(0, len(ids), 2000):
            async with self._turn:
                await asyncio.to_thread(self._add_links, {one: citations[one] for one in ids[first : first + 2000]})

    def close(self) -> None:
        self._text_writers.shutdown()

    def _write(self, visits: list[Visit]) -> None:
        texts = [(keys.page_text(visit.address.id), visit.text) for visit in visits if visit.text]
        writing = [self._text_writers.submit(self._store.blobs.write, *text) for text in texts]
        is_new = self._admit([found for visit in visits for found in visit.found], visits)
        for one in writing:
            one.result()
        finished = {}
        for visit in visits:
            address = visit.address
            if visit.was_read:
                news = [one.address for one in visit.found if one.address.id in is_new]
                address = after_reading(
                    replace(address, hub=address.hub or _is_hub(address, news)), led_to_news=bool(news)
                )
            finished[address.id] = address
        stored = {address.id for address in self._addresses.swap(list(finished.values()))}
        for address in finished.values():
            if address.id not in stored:
                self._finish_changed(address)

    def _finish_changed(self, visited: Address) -> None:
        """Another page told us more about it while it was being fetched."""

        def both(now: Address) -> Address | None:
            if now.source_id != visited.source_id or now.named > visited.named:
                return None  # it has become a source of its own, and is read again as one
            lead = visited.lead.joined(now.lead)
            return replace(visited, version=now.version, lead=lead, inbound_links=now.inbound_links)

        if (stored := self._store.update(Address, visited.id, both)) and stored.lead != visited.lead:
            self._pass_on(stored)

    def _admit(self, found: list[Found], visits: list[Visit]) -> set[str]:
        """Store the addresses that are new, and return their ids."""
        if not found:
            return set()
        episodes = self._store.catalog.table(Episode)
        met_before = episodes.get([one.episode_id for one in found if one.episode_id])
        offers: dict[str, list[Found]] = defaultdict(list)
        for one in found:
            episode = met_before.get(one.episode_id)
            offers[episode.address_id if episode else one.address.id].append(one)

        def merged(known: Address) -> Address | None:
            address = known
            for one in offers[known.id]:
                address = _merged(address, one, is_same_episode=one.episode_id in met_before)
            return None if address == known else address

        known = self._addresses.get(list(offers))
        firsts = [replace(offers[one][0].address, id=one) for one in offers.keys() - known.keys()]
        new = sorted(
            ((merged(one) or one) if len(offers[one.id]) > 1 else one for one in firsts), key=lambda one: one.id
        )
        changed = [address for before in known.values() if (address := merged(before))]
        waiting = [address for address in [*new, *changed, *known.values()] if address.lane != Lane.RESTING]
        captions = list(_captions_for(waiting))
        if new or captions:
            self._addresses.create(captions + new)
        update_all(self._store, Address, [known[address.id] for address in changed], merged)
        for address in (one for one in changed if one.lane == Lane.RESTING):
            self._pass_on(address, newest_url=address.url if address.url != known[address.id].url else "")
        if unmet := [(key, one) for key, some in offers.items() for one in some if one.episode_id not in met_before]:
            self._remember_episodes(unmet)
        self._wake(waiting + captions, visits)
        return {address.id for address in new}

    def _remember_episodes(self, offers: list[tuple[str, Found]]) -> None:
        episodes = [
            Episode(id=one.episode_id, source_id=one.address.source_id, address_id=address_id)
            for address_id, one in offers
            if one.episode_id
        ]
        if episodes:
            self._store.catalog.table(Episode).create(episodes)

    def _wake(self, waiting: list[Address], visits: list[Visit]) -> None:
        """Not the hosts that are saving here: they look again, or are queued again, anyway."""
        pairs = {(one.host, one.source_id) for one in waiting} - {(v.address.host, v.address.source_id) for v in visits}
        sources_by_host = defaultdict(list)
        for host, source_id in pairs:
            sources_by_host[host].append(source_id)
        wake(self._store, sources_by_host)

    def _pass_on(self, address: Address, newest_url: str = "") -> None:
        """Bring what is now known of an address to the end of its redirects, and to its recording."""
        last = followed(self._store, address)[-1]
        if last is not address:
            last = (
                self._store.update(Address, last.id, lambda now: replace(now, lead=address.lead.joined(now.lead)))
                or last
            )
        if last.recording_id:
            describe(self._store, last, newest_url=newest_url)

    def _add_links(self, citations: dict[str, int]) -> None:
        totals: dict[str, int] = {}

        def cited(page: Address) -> Address | None:
            total = min(_MAX_INBOUND_LINKS, page.inbound_links + citations[page.id])
            totals.update(dict.fromkeys(page.audio_ids, total))
            return replace(page, inbound_links=total) if total != page.inbound_links else None

        update_all(self._store, Address, self._addresses.get(list(citations)).values(), cited)
        audio = self._addresses.get(list(totals)).values()
        links = {followed(self._store, address)[-1].recording_id: totals[address.id] for address in audio}

        def more_popular(recording: Recording) -> Recording | None:
            """Indexed again only when its count has about doubled."""
            grew = links[recording.id].bit_length() > recording.inbound_links.bit_length()
            is_kept = recording.state not in (State.REFUSED, State.REMOVED)
            return reindexed(replace(recording, inbound_links=links[recording.id])) if grew and is_kept else None

        update_all(self._store, Recording, self._store.recordings.get(list(links)).values(), more_popular)


def _merged(known: Address, found: Found, *, is_same_episode: bool) -> Address:
    offer = found.address
    if offer.named and not known.named:  # a source has redirected here
        return replace(offer, version=known.version, lead=known.lead, inbound_links=known.inbound_links)
    if offer.origin_id and offer.origin_id == known.origin_id:  # its origin is being visited again
        return replace(known.waiting(), url=offer.url, via=offer.via, lead=offer.lead, lane=Lane.PAGES)
    if offer.role in (Role.PAGE, Role.FEED, Role.SITEMAP) and not offer.via:
        if known.suspect and not offer.suspect and (known.lane != Lane.RESTING or known.reason == TRAP):
            return replace(known.waiting(offer.due), suspect=False, depth=min(known.depth, offer.depth))
        return known
    lead = offer.lead.joined(known.lead) if is_same_episode else known.lead.joined(offer.lead)
    address = replace(known, lead=lead)
    if known.outcome == Outcome.IGNORED and known.guessed and not offer.guessed:
        return replace(address.waiting(offer.due), guessed=False)
    if offer.url != known.url and (found.episode_id or not known.recording_id) and not known.named:
        address = replace(address, url=offer.url, host=offer.host)  # the newest is the likeliest to work
        if known.outcome == Outcome.FAILED:
            return address.waiting(offer.due)
    is_later = (offer.lead.published_at or 0) > (known.lead.published_at or float("inf")) + HOUR
    if found.episode_id and not is_same_episode and is_later and known.lane == Lane.RESTING:
        return replace(address.waiting(offer.due), lead=offer.lead)  # one address for each day's bulletin
    return address


def _is_hub(document: Address, news: list[Address]) -> bool:
    """An episode's own page is none, with its audio in two qualities and its links to other episodes."""
    leads_on = any(one.role is Role.PAGE and not one.suspect for one in news)
    return document.role in (Role.FEED, Role.SITEMAP) or leads_on or sum(one.role is Role.AUDIO for one in news) > 2


def _captions_for(addresses: Iterable[Address]) -> Iterable[Address]:
    for audio in addresses:
        if url := audio.lead.captions_url:
            yield Address(
                id=urls.address_id(url), url=url, host=urls.host_of(url), source_id=audio.source_id, role=Role.CAPTIONS
            )
