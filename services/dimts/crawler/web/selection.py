"""Which of a document's links are followed, and in what order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import unquote

from msgspec.structs import replace

from dimts.core.domain import urls
from dimts.core.domain.address import NO_LEAD, Address, Lane, Lead, Outcome, Role, Trust
from dimts.core.domain.host import Host
from dimts.core.domain.source import Source, short_id
from dimts.crawler.intake import is_fresh
from dimts.crawler.reading.language import AMHARIC_CONTEXT
from dimts.crawler.reading.links import Document, Link
from dimts.crawler.reading.values import anchor_words

V = TypeVar("V")

FIRST_RANK, PAGE_RANK = 1, 100
TRAP = "it looks like part of a trap: hundreds of pages like it led to no new audio"
NO_PLATFORMS = "it is on a video platform; install dimts[video] and add its source with --video-platforms"

_TRAP_PAGES = 500
_FREE_PAGING_PAGES = 300
_SUSPECT_DEPTH = 6
_LEAST_LIST_LINKS = 3
_MAX_LIST_PAGES = 5000
_MAX_NESTED_FRAMES = 3
_SECTION_TRIAL_PAGES = 5
_REMEMBERED = 3000
_HEARABLE = (Role.AUDIO, Role.SEGMENTS, Role.PLATFORM, Role.FRAME)
_PROMISING = re.compile(
    r"audio|podcast|radio|episode|listen|program|archive|ድምፅ|ድምጽ|ራዲዮ|ሬዲዮ|ያዳምጡ|ፕሮግራም|ዝግጅት|ማህደር", re.I
)
_NEXT_WORDS = re.compile(r"\W*(?:(?:next|older|more|ቀጣይ|ቀጣዩ|የሚቀጥለው|ተጨማሪ)\b.{0,15}|[»›>→]+)\s*", re.I | re.S)
_PAGE_NUMBER = re.compile(r"(?:[/?&]page[d]?[=/-]?|[?&](?:start|offset|pg)=)\d+", re.I)
_REPEATS = re.compile(r"(/[^/]+(?:/[^/]+)?)\1\1(?:/|$)")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Found:
    address: Address
    episode_id: str = ""


class Selector:
    """For one host, for one turn."""

    def __init__(self, host: Host) -> None:
        self.barren = dict(host.barren)
        self.sections = dict(host.sections)
        self._seen: set[tuple[str, bool]] = set()  # spares the catalog the links that are on every page
        self._seen_for = ""  # what one source passes over, another may want

    def refusal(self, address: Address, source: Source) -> str:
        """Why a waiting address is not worth a request after all."""
        if address.suspect and self.barren.get(_shape(address.url), 0) >= _TRAP_PAGES:
            return TRAP
        if source.options.discover and address.role is Role.PAGE and not _is_inside(address.url, source):
            pages, shares = self.sections.get(_section(address.url), (0, 0))
            if pages >= _SECTION_TRIAL_PAGES and shares / pages < AMHARIC_CONTEXT:
                return "its part of the site is not in Amharic"
        return ""

    def select(self, address: Address, source: Source, document: Document) -> list[Found]:
        if len(self._seen) > _REMEMBERED or self._seen_for != source.id:
            self._seen, self._seen_for = set(), source.id
        hearable = [link for link in document.links if link.role in _HEARABLE]
        others = [link for link in document.links if link.role not in _HEARABLE]
        if document.role is Role.PAGE:
            if not (_is_inside(address.url, source) or self._is_amharic(address, source, document)):
                others, hearable = [], hearable if address.role is Role.FRAME else []
            self._tally(address, has_news=sum(self._is_unseen(link.id, True) for link in hearable) > 0)
        elif document.role is Role.SITEMAP:
            hearable = [link for link in hearable if _may_enter(link.lead.page_url or link.url, source)]
        found = [one for link in hearable if (one := _heard(address, source, document, link))]
        return found + [Found(one) for one in self._followed(address, source, document, others)]

    def _followed(self, page: Address, source: Source, document: Document, links: list[Link]) -> Iterator[Address]:
        shape = _shape(page.url)
        for link in links:
            if (link.id, False) in self._seen or link.id == page.id:
                continue
            if link.role is Role.PAGE and not _may_enter(link.url, source):
                self._seen.add((link.id, False))
                continue
            number = page.page_number + 1 if self._continues(document, link) else 0
            is_free = number or (document.role is Role.SITEMAP and link.role is Role.PAGE)
            depth = page.depth if is_free else page.depth + 1
            if depth > source.options.depth or number > _MAX_LIST_PAGES:
                continue
            is_plain = document.role is Role.PAGE and link.role is Role.PAGE and not number
            suspect = is_plain and (depth >= _SUSPECT_DEPTH or _shape(link.url) == shape)
            if self._is_unseen(link.id, suspect):
                text = anchor_words(link.text)
                address = _address(link, page, Lead(anchor_text=text) if text else NO_LEAD, depth)
                rank = _rank(link, page, depth, number, suspect)
                yield replace(address, due=rank, suspect=suspect, page_number=number)

    def _continues(self, document: Document, link: Link) -> bool:
        """The next page of a list costs no depth while the host yields audio, or archives would end at page ten."""
        if document.role is not Role.PAGE or link.role is not Role.PAGE:
            return link.next_page
        if len(document.links) < _LEAST_LIST_LINKS or self.barren.get("", 0) >= _FREE_PAGING_PAGES:
            return False
        return link.next_page or bool(_NEXT_WORDS.fullmatch(link.text) or _PAGE_NUMBER.search(link.url))

    def _is_unseen(self, address_id: str, suspect: bool) -> bool:
        is_unseen = (address_id, suspect) not in self._seen
        self._seen.add((address_id, suspect))
        return is_unseen

    def _tally(self, page: Address, *, has_news: bool) -> None:
        for shape in ("", _shape(page.url)) if has_news or page.outcome != Outcome.READ else ():
            _put(self.barren, shape, 0 if has_news else self.barren.get(shape, 0) + 1)

    def _is_amharic(self, page: Address, source: Source, document: Document) -> bool:
        if not source.options.discover:
            return False
        section = _section(page.url)
        pages, shares = self.sections.get(section, (0, 0.0))
        _put(self.sections, section, (pages + 1, shares + document.amharic_share))
        return max(document.amharic_share, (shares + document.amharic_share) / (pages + 1)) >= AMHARIC_CONTEXT


def _heard(page: Address, source: Source, document: Document, link: Link) -> Found | None:
    lead, depth = link.lead, page.depth + 1
    if document.role is Role.AUDIO or lead.trust is Trust.PAGE:  # what led to the page is about this very audio
        lead = page.lead.joined(lead)
        if document.role is Role.AUDIO and len(document.links) > 1:
            lead = replace(lead, title=link.lead.title, programme=lead.programme or page.lead.title, captions_url="")
        elif link.lead.title and page.lead.trust <= Trust.LINK:
            lead = replace(lead, title=link.lead.title)
    elif page.lead.amharic:
        lead = replace(lead, amharic=True)
    nesting = page.page_number + 1 if page.role in _HEARABLE else 0
    if nesting > _MAX_NESTED_FRAMES:
        return None
    address = replace(_address(link, page, lead, depth), page_number=nesting, parts=link.parts)
    if link.role is Role.FRAME:
        address = replace(address, due=FIRST_RANK if address.urgent else PAGE_RANK)
    elif link.role is Role.PLATFORM and not source.options.video_platforms:
        address = address.resting(Outcome.NEEDS_PLATFORMS, NO_PLATFORMS)
    elif address.urgent or is_fresh(lead):
        address = replace(address, due=FIRST_RANK)
    else:
        address = replace(address, lane=Lane.DOWNLOADS, due=PAGE_RANK + depth)
    return Found(address, short_id(link.episode, 24) if link.episode else "")


def _address(link: Link, page: Address, lead: Lead, depth: int) -> Address:
    return Address(
        # Each source reads a site's sitemap for itself, to pick out its own section.
        id=short_id(link.id + page.source_id, 24) if link.role is Role.SITEMAP else link.id,
        url=link.url,
        host=urls.host_of(link.url),
        source_id=page.source_id,
        role=link.role,
        lead=lead,
        depth=depth,
        guessed=link.guessed,
        # What a revisit finds is news, and so is the audio on a page that is news.
        urgent=page.outcome == Outcome.READ or (page.urgent and link.role in _HEARABLE),
    )


def _rank(link: Link, page: Address, depth: int, page_number: int, suspect: bool) -> float:
    if page.outcome == Outcome.READ or (link.role is Role.FEED and not page_number and page.depth <= 1):
        return FIRST_RANK + depth / 100
    if page_number:  # after what this page of the list has led to, which shows whether to go on
        return PAGE_RANK + depth + 1.5
    is_promising = link.role is not Role.PAGE or _PROMISING.search(f"{link.text} {unquote(urls.split(link.url)[2])}")
    return PAGE_RANK + depth - 0.9 * bool(is_promising) + 0.4 * suspect


def _may_enter(url: str, source: Source) -> bool:
    return (source.options.discover or _is_inside(url, source)) and not _REPEATS.search(urls.split(url)[2])


def _is_inside(url: str, source: Source) -> bool:
    return urls.place_of(url).startswith(source.scopes)


def _section(url: str) -> str:
    first, slash, _ = urls.split(url)[2][1:].partition("/")
    return first[:40] if slash else ""


def _shape(url: str) -> str:
    """Coarse, so that a trap's endless addresses have few shapes."""
    _, _, path, query = urls.split(url)
    return f"{_DIGITS.sub('0', _section(url))}/{min(4, path.count('/'))}{'?' if query else ''}"


def _put(table: dict[str, V], key: str, value: V) -> None:
    """Keeps the hundred entries that were used last."""
    table.pop(key, None)
    table[key] = value
    if len(table) > 100:
        del table[next(iter(table))]
