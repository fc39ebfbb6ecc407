"""An HTML page: its links, its audio and what it says about them, and its Amharic text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from dimts.core.domain import urls
from dimts.core.domain.address import Lead, Role, Trust
from dimts.core.domain.errors import UnreadableError
from dimts.crawler.reading.language import AMHARIC_CONTEXT, amharic_share
from dimts.crawler.reading.links import Document, Link, link_to
from dimts.crawler.reading.scripts import json_ld_objects, played_by, quoted_audio
from dimts.crawler.reading.values import MAX_DESCRIPTION, anchor_words, date_in, instant, tidy

NOINDEX = "its publisher asks not to be indexed (noindex)"

_MAX_LETTERS = 10_000_000
_MAX_OPEN_TAGS = 50_000  # parsing takes time in the square of the nesting
_MAX_LINKS = 20_000
_BLOCKS = "p,div,li,h1,h2,h3,h4,h5,h6,br,td,th,dd,dt,blockquote,section,article,figcaption,pre"
_NOT_PROSE = ["script", "style", "noscript", "template", "svg", "nav", "footer", "select", "button"]
_BREAK = "\u2029"
_ETHIOPIC = re.compile("[ሀ-ፚ]")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_DATA_ATTRIBUTES = ("data-audio", "data-audio-url", "data-audio-src", "data-mp3", "data-media-url")
_OPEN_GRAPH = ("og:audio:secure_url", "og:audio", "og:audio:url", "twitter:player:stream")
_PLAYER_META = ("og:video:secure_url", "og:video", "og:video:url", "twitter:player")
_DATE_META = ("article:published_time", "datepublished", "uploaddate", "dc.date.issued", "dcterms.issued", "pubdate")
_DATELINE = "article time, main time, time[pubdate], .published, .entry-date, .post-date, article .date, main .date"
_QUALITY = re.compile(r"[-_.](?:[hl]q|hd|sd|high|low|\d+k(?:bps)?|\d{3,4}p)$", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Found:
    link: Link
    node: LexborNode | None = None


def read_page(text: str, url: str, wishes: frozenset[str] = frozenset()) -> Document:
    """`wishes` are the robots directives that came in the response's headers."""
    page = _Page(text, url)
    wishes |= directives(f"{page.meta.get('robots', '')},{page.meta.get('dimts', '')}")
    links, linked_audio = page.anchors()
    audio = page.audio(linked_audio, take_linked="nofollow" not in wishes)
    links = [] if "nofollow" in wishes else links + page.head_links()
    if "noindex" in wishes:
        return Document(Role.PAGE, links, refusal=NOINDEX)
    described = page.described(audio)
    blocks = page.blocks()
    share = amharic_share(" ".join(blocks))
    if is_amharic := share >= AMHARIC_CONTEXT:
        described = [replace(link, lead=replace(link.lead, amharic=True)) for link in described]
    prose = [block for block in blocks if _ETHIOPIC.search(block)] if is_amharic else []
    return Document(Role.PAGE, described + links, page.meta.get("og:site_name", ""), prose, share)


def audio_in(fragment: str, base: str) -> list[Link]:
    """The audio in a piece of HTML, such as a feed item's text."""
    if "<" not in fragment:
        return []
    page = _Page(fragment, base)
    return [found.link for found in page.audio(page.anchors()[1], take_linked=True)]


def directives(text: str) -> frozenset[str]:
    words = frozenset(re.split(r"[\s,]+", text.lower()))
    return words | {"noindex", "nofollow"} if "none" in words else words


class _Page:
    def __init__(self, text: str, url: str) -> None:
        if len(text) > _MAX_LETTERS:
            raise UnreadableError(f"the page is longer than {_MAX_LETTERS:,} letters")
        if len(text) > 3 * _MAX_OPEN_TAGS and text.count("<") - 2 * text.count("</") > _MAX_OPEN_TAGS:
            raise UnreadableError(f"the page leaves more than {_MAX_OPEN_TAGS:,} tags open")
        self._text = text
        self._url = url
        self._tree = LexborHTMLParser(text)
        base = self._tree.css_first("base[href]")
        self._base = (base and urls.resolve(base.attrs.sget("href"), url)) or url
        self.meta: dict[str, str] = {}
        for node in self._tree.css("meta[content]"):
            fields = node.attributes
            name = fields.get("property") or fields.get("name") or fields.get("itemprop") or fields.get("http-equiv")
            name, content = (name or "").lower(), tidy(fields["content"], MAX_DESCRIPTION)
            self.meta[name] = (
                f"{self.meta.get(name, '')},{content}" if name == "robots" else self.meta.get(name, content)
            )
        scripts = self._tree.css('script[type="application/ld+json"]')
        self._objects = list(json_ld_objects(node.text() for node in scripts))

    def anchors(self) -> tuple[list[Link], list[_Found]]:
        """Links to other documents, and links to audio."""
        links: dict[str, Link] = {}
        audio = []
        for node in self._tree.css("a[href], area[href]")[:_MAX_LINKS]:
            fields = node.attributes
            if not (link := link_to(fields["href"], self._base)):
                continue
            link.text = node.text()
            if link.role is Role.PAGE and len(fields) > 1:
                relation = (fields.get("rel") or "").lower()
                link.next_page = "next" in relation
                if "download" in fields or (fields.get("type") or "").startswith(("audio/", "video/")):
                    link.role = Role.AUDIO
                elif "nofollow" in relation:
                    continue
            if link.role is Role.AUDIO or link.role is Role.PLATFORM:
                audio.append(_Found(link, node))
            elif (known := links.setdefault(link.id, link)) is not link:
                known.next_page |= link.next_page
                known.text = max(known.text, link.text, key=len)
        return list(links.values()), audio

    def head_links(self) -> list[Link]:
        links = []
        for node in self._tree.css('link[rel~="alternate" i][type], link[rel~="next" i], link[rel~="sitemap" i]'):
            relation, kind = node.attrs.sget("rel").lower(), node.attrs.sget("type").lower()
            role = Role.FEED if "rss" in kind or "atom" in kind else Role.SITEMAP if "sitemap" in relation else None
            if (role or "next" in relation) and (link := link_to(node.attrs.sget("href"), self._base, role)):
                links.append(replace(link, next_page="next" in relation))
        refresh = re.search(r"url\s*=\s*['\"]?([^'\"]+)", self.meta.get("refresh", ""), re.IGNORECASE)
        return links + ([link] if refresh and (link := link_to(refresh[1], self._base)) else [])

    def audio(self, linked: list[_Found], *, take_linked: bool) -> list[_Found]:
        """Audio and players, each once. Of one tag's alternative sources only the first is taken."""
        found: dict[str, _Found] = {}
        passed_over = set() if take_linked else {one.link.id for one in linked}
        embedded = [*self._players(passed_over), *self._declared(), *self._frames()]
        for one in embedded + [one for one in linked if one.link.id not in passed_over]:
            known = found.setdefault(one.link.id, one).link
            known.text = known.text or one.link.text
            known.lead = known.lead.joined(one.link.lead)
        for link in quoted_audio(_COMMENT.sub("", self._text), self._base):
            if link.id not in passed_over:
                found.setdefault(link.id, _Found(link))
        return list(found.values())

    def described(self, audio: list[_Found]) -> list[Link]:
        """The page's title and date belong to its audio only if it has just one programme."""
        if not audio:
            return []
        own = {one.link.id: one.link for one in audio if _is_content(one)}
        alone = len({_programme_of(link.url) for link in own.values() if link.role is Role.AUDIO}) <= 1
        whole = self._lead()
        links = []
        for one in audio:
            anchor = anchor_words(one.link.text)
            if alone and one.link.id in own:
                lead = whole.joined(Lead(title=anchor))
            else:
                title, published_at = _label(one.node, anchor)
                lead = Lead(trust=Trust.LINK, title=title, published_at=published_at, page_url=whole.page_url)
                lead = lead.joined(Lead(programme=whole.programme or whole.title))
            links.append(replace(one.link, lead=replace(one.link.lead.joined(lead), anchor_text=anchor)))
        return links

    def blocks(self) -> list[str]:
        """Takes the tree apart, so it comes last."""
        self._tree.strip_tags(_NOT_PROSE, recursive=True)
        if not (body := self._tree.body):
            return []
        for node in body.css(_BLOCKS):
            node.insert_before(_BREAK)
            node.insert_after(_BREAK)
        return [block for piece in body.text().split(_BREAK) if piece and (block := " ".join(piece.split()))]

    def _players(self, passed_over: set[str]) -> Iterator[_Found]:
        for node in self._tree.css("audio, video"):
            holders = [node, *node.css("source")]
            references = (holder.attrs.sget(name) for holder in holders for name in ("src", "data-src"))
            if links := [link for one in references if (link := link_to(one, self._base, Role.AUDIO))]:
                tracks = (one for one in node.css("track[src]") if one.attrs.sget("srclang", "am").startswith("am"))
                captions = next((link_to(one.attrs.sget("src"), self._base, Role.CAPTIONS) for one in tracks), None)
                passed_over.update(link.id for link in links[1:] if link.id != links[0].id)
                yield _Found(replace(links[0], lead=Lead(captions_url=captions.url if captions else "")), node)
        for node in (
            self._tree.css(", ".join(f"[{name}]" for name in _DATA_ATTRIBUTES)) if self._mentions_data() else ()
        ):
            for reference in map(node.attrs.sget, _DATA_ATTRIBUTES):
                if reference.startswith(("/", "http")) and (link := link_to(reference, self._base, Role.AUDIO)):
                    yield _Found(link, node)

    def _mentions_data(self) -> bool:
        return "data-audio" in self._text or "data-m" in self._text

    def _declared(self) -> Iterator[_Found]:
        for thing in self._objects:
            if re.search("(?:Audio|Video|Media)Object", str(thing.get("@type"))):
                link = self._link_in(thing, "contentUrl", Role.AUDIO) or self._link_in(thing, "embedUrl", Role.FRAME)
                if link:
                    link.lead = Lead(
                        trust=Trust.PAGE,
                        title=tidy(thing.get("name")),
                        description=tidy(thing.get("description"), MAX_DESCRIPTION),
                        published_at=instant(thing.get("datePublished") or thing.get("uploadDate")),
                    )
                    yield _Found(link)
        if link := link_to(self._first_meta(_OPEN_GRAPH), self._base, Role.AUDIO):
            yield _Found(link)
        if link := link_to(self._first_meta(_PLAYER_META), self._base):
            yield _Found(replace(link, role=Role.FRAME) if link.role is Role.PAGE else link)

    def _frames(self) -> Iterator[_Found]:
        for node in self._tree.css("iframe, frame, embed, object"):
            references = map(node.attrs.sget, ("data-src", "src", "data"))
            if link := next((link for one in references if (link := link_to(one, self._base))), None):
                if link.role is Role.PAGE:
                    link = played_by(link) or replace(link, role=Role.FRAME, guessed=True)
                yield _Found(link, node)

    def _lead(self) -> Lead:
        heading, title = self._tree.css_first("article h1, main h1"), self._tree.css_first("title")
        names = [
            self.meta.get("og:title"),
            *(node.text() for node in (heading, title, self._tree.css_first("h1")) if node),
        ]
        name = next(filter(None, map(tidy, names)), "")
        series = (thing.get("partOfSeries") for thing in self._objects)
        return Lead(
            trust=Trust.PAGE,
            title=name,
            description=self._first_meta(("og:description", "description")),
            programme=next((tidy(one.get("name")) for one in series if isinstance(one, dict)), "")
            or tidy(self.meta.get("article:section")),
            page_url=urls.public(self._url),
            published_at=self._published_at() or date_in(name),
        )

    def _published_at(self) -> float | None:
        """Only from places that mean this page's own date: a masthead shows today's."""
        written = [self._first_meta(_DATE_META), *(thing.get("datePublished") for thing in self._objects)]
        written += [node.attrs.sget("datetime") or node.text() for node in self._tree.css(_DATELINE)[:3]]
        return next(filter(None, map(instant, written)), None)

    def _first_meta(self, names: tuple[str, ...]) -> str:
        return next(filter(None, map(self.meta.get, names)), "")

    def _link_in(self, thing: dict[str, Any], key: str, role: Role) -> Link | None:
        return link_to(tidy(thing.get(key), urls.MAX_LENGTH), self._base, role)


def _is_content(found: _Found) -> bool:
    """Not the player in a masthead or sidebar, nor a link to a platform, which may be to anybody's video."""
    node = found.node
    if node and node.tag == "a" and found.link.role is Role.PLATFORM:
        return False
    around: list[str | None] = []
    while node and len(around) < 50:
        around.append(node.tag)
        node = node.parent
    return "article" in around or {"header", "footer", "nav", "aside"}.isdisjoint(around)


def _programme_of(url: str) -> tuple[str, str]:
    """The same for one file in several qualities and formats."""
    _, _, path, query = urls.split(url)
    return _QUALITY.sub("", path.rsplit(".", 1)[0]), query if "id=" in query.lower() else ""


def _label(node: LexborNode | None, anchor: str) -> tuple[str, float | None]:
    """The title and date of one among several programmes on a page: its own words, or the heading just above it."""
    title = anchor or (tidy(node.attrs.sget("title") or node.attrs.sget("aria-label")) if node else "")
    for _ in range(12):
        if title or node is None:
            break
        node = node.prev or node.parent
        if node and node.tag in _HEADINGS:
            title = tidy(node.text())
        elif node and node.tag in ("audio", "video"):  # what lies further up belongs to that one
            break
    return title, date_in(title)
