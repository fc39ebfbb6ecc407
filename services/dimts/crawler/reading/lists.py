"""Sitemaps, OPML, M3U and PLS lists, and HLS."""

import re

from msgspec.structs import replace

from dimts.core.domain.address import Lead, Role, Trust
from dimts.crawler.reading.links import Document, Link, link_to
from dimts.crawler.reading.markup import Element, children, name_of, parse_xml, text_of
from dimts.crawler.reading.values import MAX_DESCRIPTION, instant, tidy

LIVE = "it is a live stream"

_ATTRIBUTE = re.compile(r'(?<![\w-])([A-Z-]+)=(?:"([^"]*)"|([^,]*))')
_PLS_ENTRY = re.compile(r"^[ \t]*(file|title)(\d+)[ \t]*=(.*)", re.I | re.M)


def read_sitemap(text: str, url: str) -> Document:
    links: list[Link | None] = []
    for entry in parse_xml(text):
        role = Role.SITEMAP if name_of(entry) == "sitemap" else None
        page = link_to(_field(entry, "loc"), url, role)
        links.append(page)
        for video in children(entry, "video") if page else ():
            if page and (media := link_to(_field(video, "content_loc"), url, Role.AUDIO)):
                media.lead = Lead(
                    trust=Trust.PAGE,
                    title=tidy(_field(video, "title")),
                    description=tidy(_field(video, "description"), MAX_DESCRIPTION),
                    published_at=instant(_field(video, "publication_date")),
                    page_url=page.url,
                )
                links.append(media)
    return Document(Role.SITEMAP, [link for link in links if link])


def read_text_sitemap(text: str, url: str) -> Document:
    lines = (line for line in text.split() if line.startswith(("http://", "https://")))
    return Document(Role.SITEMAP, [link for line in lines if (link := link_to(line, url))])


def opml_addresses(text: str) -> list[str]:
    outlines = (element for element in parse_xml(text).iter() if name_of(element) == "outline")
    tables = ({str(name).lower(): str(value).strip() for name, value in one.attrib.items()} for one in outlines)
    return [found for table in tables if (found := table.get("xmlurl") or table.get("url") or table.get("htmlurl"))]


def read_pls(text: str, url: str) -> Document:
    fields = {(name.lower(), number): value for name, number, value in _PLS_ENTRY.findall(text)}
    entries = [(value, fields.get(("title", number), "")) for (name, number), value in fields.items() if name == "file"]
    return _playlist(entries, url)


def read_m3u(text: str, url: str) -> Document:
    entries, tag = [], ""
    lines = [line.strip() for line in text.splitlines()]
    for line in filter(None, lines):
        if line.startswith(("#EXTINF", "#EXT-X-STREAM-INF")):
            tag = line
        elif not line.startswith("#"):
            entries.append((line, tag))
            tag = ""
    if "#EXT-X-STREAM-INF" in text:
        return _cheapest_variant(lines, entries, url)
    if "#EXT-X-TARGETDURATION" in text:
        return _segments(lines, [reference for reference, _ in entries], url)
    return _playlist([(reference, tag.partition(",")[2]) for reference, tag in entries], url)


def _playlist(entries: list[tuple[str, str]], url: str) -> Document:
    found = ((link_to(reference, url, Role.AUDIO), tidy(title)) for reference, title in entries)
    links = [replace(link, lead=Lead(trust=Trust.LINK, title=title)) for link, title in found if link]
    return Document(Role.AUDIO, links, refusal="" if links else "it is a list of nothing that is on the web")


def _cheapest_variant(lines: list[str], variants: list[tuple[str, str]], url: str) -> Document:
    """A track of sound alone if there is one, or else the variant with the least picture."""
    tracks = [track for track in _tags(lines, "#EXT-X-MEDIA:") if track.get("TYPE") == "AUDIO" and "URI" in track]
    tracks.sort(key=lambda track: (not track.get("LANGUAGE", "").startswith("am"), track.get("DEFAULT") != "YES"))
    by_rate = sorted(variants, key=lambda variant: _attributes(variant[1]).get("BANDWIDTH", "").zfill(12))
    choices = [track["URI"] for track in tracks] + [reference for reference, _ in by_rate]
    return _playlist([(choice, "") for choice in choices[:1]], url)


def _segments(lines: list[str], references: list[str], url: str) -> Document:
    if not {"#EXT-X-ENDLIST", "#EXT-X-PLAYLIST-TYPE:VOD"} & set(lines):
        return Document(Role.AUDIO, [], refusal=LIVE)
    if any(key.get("METHOD") != "NONE" for key in _tags(lines, "#EXT-X-KEY:")):
        return Document(Role.AUDIO, [], refusal="the stream is encrypted")
    headers = [header.get("URI", "") for header in _tags(lines, "#EXT-X-MAP:")][:1]
    # Segments that are byte ranges of one file name it over and over: it is fetched once, whole.
    parts = [link_to(reference, url, Role.SEGMENTS) for reference in dict.fromkeys(headers + references)]
    if not references or not all(parts):
        return Document(Role.AUDIO, [], refusal="the stream's segments are not on the web")
    whole = [part for part in parts if part]
    return Document(Role.AUDIO, [replace(whole[-1], parts=tuple(part.url for part in whole))])


def _tags(lines: list[str], prefix: str) -> list[dict[str, str]]:
    return [_attributes(line) for line in lines if line.startswith(prefix)]


def _attributes(line: str) -> dict[str, str]:
    return {name: quoted or bare for name, quoted, bare in _ATTRIBUTE.findall(line)}


def _field(element: Element, name: str) -> str:
    return next(map(text_of, children(element, name)), "")
