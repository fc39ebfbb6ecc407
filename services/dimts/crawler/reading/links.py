"""What reading gives: a document's links, each with a guess at what it leads to."""

import re
from functools import lru_cache

from msgspec import Struct

from dimts.core.domain import urls
from dimts.core.domain.address import NO_LEAD, Lead, Role

MEDIA_SUFFIXES = (
    "mp3|mp2|m4a|m4b|aac|ogg|oga|opus|wav|flac|wma|amr|aif|aiff|weba|ra|rm|"
    "mp4|m4v|webm|ogv|mov|mkv|3gp|wmv|avi|flv|mpg|mpeg"
)
PLAYLIST_SUFFIXES = "m3u|m3u8|pls"

_AUDIO = re.compile(rf"\.(?:{MEDIA_SUFFIXES}|{PLAYLIST_SUFFIXES})$")
_USELESS = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|js|json|woff2?|[ot]tf|eot|pdf|docx?|xlsx?|pptx?|epub"
    r"|zip|rar|7z|tar|tgz|exe|msi|dmg|apk|iso|swf|vtt|srt)$"
)
_SITEMAP = re.compile(r"sitemap[^/]*\.(?:xml|txt)(?:\.gz)?$")
_FEED = re.compile(r"(?:\.(?:rss|atom)|/(?:feed|rss|atom)/?|(?:feed|rss|podcast)[^/]*\.xml)$")
_PLATFORM = re.compile(
    r"https?://(?:[\w-]+\.)*(?:"
    r"youtube(?:-nocookie)?\.com/(?:watch|embed/|v/|shorts/|live/|playlist|channel/|user/|c/|@)|youtu\.be/."
    r"|vimeo\.com/(?:video/)?\d|dailymotion\.com/(?:embed/)?video/|dai\.ly/.|rumble\.com/(?:v|embed/)"
    r"|facebook\.com/(?:watch|reel/|plugins/video|[^/]+/videos/)|fb\.watch/.|tiktok\.com/@[^/]+/video/"
    r"|soundcloud\.com/(?:player|[^/?]+/[^/?])|mixcloud\.com/[^/?]+/[^/?])"
)
_YOUTUBE_VIDEO = re.compile(r"(?:youtu\.be/|youtube[^/]*/(?:embed/|v/|shorts/|live/|watch\?(?:.*&)?v=))([\w-]{11})\b")


class Link(Struct, gc=False, omit_defaults=True):
    url: str
    id: str
    role: Role
    lead: Lead = NO_LEAD
    text: str = ""  # of its anchor
    next_page: bool = False  # it continues the same list
    guessed: bool = False
    episode: str = ""  # what identifies a feed's item, whatever its address
    parts: tuple[str, ...] = ()


class Document(Struct):
    role: Role  # AUDIO for a playlist
    links: list[Link]
    title: str = ""
    blocks: list[str] = []  # a page's Amharic text
    amharic_share: float = 0.0
    refusal: str = ""  # the publisher's wish, or why it is of no use


def link_to(reference: str | None, base: str, role: Role | None = None) -> Link | None:
    """None if it leads nowhere on the web or, when no role is given, to something that cannot hold audio."""
    reference = (reference or "").strip()
    if not reference or reference[0] == "#" or len(reference) > urls.MAX_LENGTH:
        return None
    if reference.startswith(("/", "http://", "https://")):  # the same on every page of a site
        base = base[: base.index("/", 8) + 1]
    if not (target := _target(reference, base)):
        return None
    url, address_id, guess = target
    role = guess if guess is Role.PLATFORM else role or guess
    return Link(url, address_id, role) if role else None


def role_of(url: str) -> Role | None:
    path = urls.split(url)[2].lower()
    if _PLATFORM.match(url):
        return Role.PLATFORM
    if _AUDIO.search(path):
        return Role.AUDIO
    if _SITEMAP.search(path):
        return Role.SITEMAP
    if _FEED.search(path):
        return Role.FEED
    return None if _USELESS.search(path) else Role.PAGE


@lru_cache(50_000)
def _target(reference: str, base: str) -> tuple[str, str, Role | None] | None:
    if not (url := urls.resolve(reference, base)):
        return None
    role = role_of(url)
    if role is Role.PLATFORM and (video := _YOUTUBE_VIDEO.search(url)) and video[1] != "videoseries":
        url = f"https://www.youtube.com/watch?v={video[1]}"
    return url, urls.address_id(url), role
