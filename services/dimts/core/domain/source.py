"""Something that the operator named: a site, a feed, a folder or a file."""

import hashlib
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from dimts.core.domain.record import Record
from dimts.core.domain.recording import DEFAULT_MIN_AMHARIC_SHARE


class CrawlOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    delay_seconds: float = 1.0  # the least gap between requests to one host
    depth: int = 10
    discover: bool = False
    video_platforms: bool = False
    contact: str = ""  # the operator's, for the User-Agent
    allowed_networks: tuple[str, ...] = ()  # private ones that links may lead to, as CIDR
    min_amharic_share: float | None = None  # None: 0.6 for crawled audio, 0 for audio that the operator names
    details_path: str = ""  # a CSV of titles and dates for local files


class Source(Record, frozen=True, kw_only=True):
    TABLE: ClassVar[str] = "sources"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("location",),)

    location: str  # an http(s) address or an absolute path
    name: str = ""  # public
    options: CrawlOptions = CrawlOptions()
    scopes: tuple[str, ...] = ()  # the sections whose links are followed, once the first page is read; a feed has none
    added_at: float = 0.0
    paused: bool = False
    imported: bool = False  # and not added or resumed since, so it opens no private network
    offline: bool = False  # its folder cannot be reached just now

    @property
    def is_local(self) -> bool:
        return not self.location.startswith(("http://", "https://"))

    def min_amharic_share(self, *, named: bool) -> float:
        if self.options.min_amharic_share is not None:
            return self.options.min_amharic_share
        return 0.0 if named else DEFAULT_MIN_AMHARIC_SHARE


class Ban(Record, frozen=True, kw_only=True):
    """A site, section or folder that was removed, and from which nothing is taken again."""

    TABLE: ClassVar[str] = "bans"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("scope",),)

    scope: str
    reason: str = ""
    source_ids: tuple[str, ...] = ()  # those that lay within it, whose audio may have been elsewhere


def short_id(text: str | Path, digits: int = 16) -> str:
    return hashlib.sha256(str(text).encode("utf-8", "surrogatepass")).hexdigest()[:digits]
