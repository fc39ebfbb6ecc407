"""RSS and Atom."""

import html
from collections import Counter

from msgspec.structs import replace

from dimts.core.domain import urls
from dimts.core.domain.address import Lead, Role, Trust
from dimts.crawler.reading.language import AMHARIC_CONTEXT, amharic_share
from dimts.crawler.reading.links import Document, Link, link_to
from dimts.crawler.reading.markup import Element, children, name_of, parse_xml, text_of
from dimts.crawler.reading.page import audio_in
from dimts.crawler.reading.values import instant, tidy, without_markup

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_NOT_SOUND = ("image/", "text/", "application/pdf")
_TIMED_TEXT = ("vtt", "srt", "subrip", "json")


def read_feed(text: str, url: str) -> Document:
    root = parse_xml(text)
    channel = next(children(root, "channel"), root)
    title = _title(channel)
    if _is_blocked(channel):
        return Document(Role.FEED, [], title, refusal="its publisher asks not to be listed (podcast:block)")
    items = [element for element in root.iter() if name_of(element) in ("item", "entry")]
    said = " ".join([title, _description(channel), *map(_title, items[:50])])
    share = amharic_share(said)
    shared = Lead(trust=Trust.FEED, programme=title, amharic=share >= AMHARIC_CONTEXT)
    links = [link for item in items for link in _item_links(item, _base(item, url), shared)]
    uses = Counter(link.episode for link in links)
    for link in links:
        if link.episode:  # a GUID that several items share tells nothing
            link.episode = f"{urls.host_of(url)} {title} {link.episode}" if uses[link.episode] == 1 else ""
    return Document(Role.FEED, links + _further_feeds(root, channel, _base(channel, url)), title, amharic_share=share)


def _item_links(item: Element, base: str, shared: Lead) -> list[Link]:
    page = _page(item, base)
    title, description = _title(item), _description(item)
    lead = replace(
        shared,
        title=title,
        description=description,
        page_url=urls.public(page.url) if page else "",
        published_at=instant(_first(item, "pubdate", "published", "date", "updated")),
        amharic=shared.amharic or amharic_share(f"{title} {description}") >= AMHARIC_CONTEXT,
    )
    links = _enclosures(item, base) or audio_in(_first(item, "encoded", "content", "description"), base)
    if not links and page:
        links = [replace(page, role=Role.FRAME) if page.role is Role.PAGE else page]
    if len(links) == 1:
        lead = replace(lead, captions_url=_transcript(item, base))
        if guid := _first(item, "guid", "id"):
            links[0].episode = f"{guid} {lead.published_at}"
    return [replace(link, lead=lead) for link in links]


def _enclosures(item: Element, base: str) -> list[Link]:
    found: dict[str, Link] = {}
    for element in item.iter():
        name, kind = name_of(element), (element.get("type") or "").lower()
        is_enclosure = name in ("enclosure", "content") or (name == "link" and element.get("rel") == "enclosure")
        if not is_enclosure or kind.startswith(_NOT_SOUND) or element.get("medium") in ("image", "document"):
            continue
        reference = element.get("url") or element.get("href")
        if (kind or link_to(reference, base)) and (link := link_to(reference, base, Role.AUDIO)):
            found.setdefault(link.id, link)
    return list(found.values())


def _page(item: Element, base: str) -> Link | None:
    references = [
        link.get("href") or text_of(link) for link in children(item, "link") if link.get("rel") in (None, "alternate")
    ]
    references += [text_of(guid) for guid in children(item, "guid") if guid.get("isPermaLink") == "true"]
    return link_to(references[0], base) if references else None


def _transcript(item: Element, base: str) -> str:
    for element in children(item, "transcript"):
        timed = any(kind in (element.get("type") or "").lower() for kind in _TIMED_TEXT)
        amharic = (element.get("language") or "am").lower().startswith("am")
        if timed and amharic and (link := link_to(element.get("url"), base, Role.CAPTIONS)):
            return link.url
    return ""


def _further_feeds(root: Element, channel: Element, base: str) -> list[Link]:
    """Older pages of this feed, and its new home if it has moved."""
    older = [link.get("href") for link in children(channel, "link") if link.get("rel") in ("next", "prev-archive")]
    moved = [_first(channel, "new-feed-url"), *(_first(one, "newlocation") for one in children(root, "redirect"))]
    links = [replace(link, next_page=True) for one in older if (link := link_to(one, base, Role.FEED))]
    return links + [link for one in moved if (link := link_to(one, base, Role.FEED))]


def _is_blocked(channel: Element) -> bool:
    """itunes:block speaks to Apple alone."""
    blocks = (block for block in children(channel, "block") if "itunes" not in str(block.tag).lower())
    wishes = {block.get("id"): text_of(block).lower() for block in blocks}
    return wishes.get("dimts", wishes.get(None)) == "yes"


def _title(element: Element) -> str:
    return tidy(html.unescape(_first(element, "title")))


def _description(element: Element) -> str:
    return without_markup(_first(element, "description", "summary", "encoded", "content", "subtitle"))


def _first(element: Element, *names: str) -> str:
    """RSS's own element goes before an extension's of the same name, such as itunes:title."""
    present: dict[str, str] = {}
    for child in element:
        name = name_of(child)
        if name in names and (name not in present or str(child.tag).lower() == name) and (text := text_of(child)):
            present[name] = text
    return next((present[name] for name in names if name in present), "")


def _base(element: Element, url: str) -> str:
    for holder in reversed([element, *element.iterancestors()]):
        if reference := holder.get(_XML_BASE):
            url = urls.resolve(reference, url) or url
    return url
