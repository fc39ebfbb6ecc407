"""A web address or a local file that the crawler knows of, and what became of it."""

from enum import StrEnum
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from dimts.core.domain.record import Record

NEVER = 1e12


class Role(StrEnum):
    """What an address is expected to be. Its bytes have the last word."""

    PAGE = "page"
    FRAME = "frame"  # a player or an episode's page: read for its audio, wherever it is
    FEED = "feed"
    SITEMAP = "sitemap"
    AUDIO = "audio"
    SEGMENTS = "segments"  # a finished HLS stream
    PLATFORM = "platform"  # a video platform's page
    CAPTIONS = "captions"


class Lane(StrEnum):
    """Where an address waits. In the first two, `due` is its rank, or the time of its next attempt."""

    PAGES = "pages"  # with fresh audio, which goes ahead of a backlog
    DOWNLOADS = "downloads"  # held while recognition is far behind
    RESTING = "resting"  # `due` is the time of its next visit, or NEVER


class Outcome(StrEnum):
    NEW = "new"
    READ = "read"  # a page, feed or list
    REDIRECTED = "redirected"
    RECORDED = "recorded"
    DUPLICATE = "duplicate"  # the same bytes as a recording from elsewhere
    SKIPPED = "skipped"  # by a rule: robots.txt, a limit, a live stream
    NEEDS_PLATFORMS = "needs_platforms"
    FAILED = "failed"
    IGNORED = "ignored"  # nobody would miss it: a picture, a sitemap that was only a guess


class Trust(StrEnum):
    """Where a title came from, worst first."""

    NONE = "0 none"
    LINK = "1 link"
    PAGE = "2 page"
    FEED = "3 feed"


class Lead(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What the page, feed or table that named some audio says about it."""

    trust: Trust = Trust.NONE
    title: str = ""
    description: str = ""
    programme: str = ""
    anchor_text: str = ""
    page_url: str = ""
    published_at: float | None = None
    amharic: bool = False
    captions_url: str = ""

    def joined(self, other: "Lead") -> "Lead":
        """The more trusted one, with its blanks filled from the other."""
        first, second = (other, self) if other.trust > self.trust else (self, other)
        return Lead(**{name: getattr(first, name) or getattr(second, name) for name in self.__struct_fields__})


NO_LEAD = Lead()


class Address(Record, frozen=True, kw_only=True):
    TABLE: ClassVar[str] = "addresses"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (
        ("lane", "host", "due"),
        ("source_id", "lane", "host", "due"),
        ("source_id", "outcome"),
    )

    url: str  # or a local file's path
    host: str
    source_id: str
    role: Role = Role.PAGE
    lane: Lane = Lane.PAGES
    outcome: Outcome = Outcome.NEW
    reason: str = ""
    lead: Lead = NO_LEAD

    # How it was reached
    named: bool = False  # by the operator
    accepted_id: str = ""  # the refused recording for whose sake the operator has it fetched again
    guessed: bool = False  # nothing links to it, so its absence is no fault
    suspect: bool = False  # reached in the way that a trap's pages are
    depth: int = 0
    page_number: int = 0  # within a paged feed or list
    origin_id: str = ""  # the first of the addresses that redirected here
    via: tuple[str, ...] = ()  # all of them
    parts: tuple[str, ...] = ()  # a stream's segments
    inbound_links: int = 0

    # What was found
    target_id: str = ""  # the address it redirects to
    recording_id: str = ""
    audio_ids: tuple[str, ...] = ()  # the addresses of a page's audio
    hub: bool = False  # a feed, list or other place where new things appear

    # For the next visit
    checked_at: float = 0.0
    interval_seconds: float = 0.0
    etag: str = ""
    last_modified: str = ""
    signature: str = ""  # a file's size and times

    def waiting(self, rank: float = 0) -> "Address":
        """To be visited again, with all its attempts."""
        is_audio = self.role in (Role.AUDIO, Role.SEGMENTS, Role.PLATFORM)
        return replace(self, lane=Lane.DOWNLOADS if is_audio else Lane.PAGES, due=rank, attempts=0)

    def resting(self, outcome: Outcome, reason: str = "", *, until: float = NEVER) -> "Address":
        return replace(self, lane=Lane.RESTING, outcome=outcome, reason=reason, due=until, attempts=0, urgent=False)

    def forgotten(self) -> "Address":
        """So that the next visit takes the whole of it, changed or not."""
        return replace(self, etag="", last_modified="", signature="")


class Episode(Record, frozen=True, kw_only=True):
    """A feed's item, by its GUID and date, and the address under which its audio was first seen."""

    TABLE: ClassVar[str] = "episodes"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("source_id",),)

    source_id: str
    address_id: str
