"""What a crawler leases: a web host, so that one worker alone keeps its gap, or a local source."""

from typing import ClassVar

from msgspec import field

from dimts.core.domain.record import Record


class Host(Record, frozen=True, kw_only=True):
    """Its id is the host's name, with the port if that is not the usual one. A local source's is the source's id."""

    TABLE: ClassVar[str] = "hosts"

    source_ids: tuple[str, ...] = ()  # those that have addresses here
    wakes: int = 0  # raised by whoever queues work here, so that a worker that is just finishing looks again
    # For each scheme: when robots.txt was read, and what it said
    robots: dict[str, tuple[float, str]] = field(default_factory=dict)
    penalty_seconds: float = 0.0  # the gap that its recent trouble has earned it
    rest_until: float = 0.0  # no request before this
    asked_to_rest: bool = False  # by Retry-After, which not even the operator cuts short
    trouble: str = ""  # why it rests
    postponements: int = 0  # in a row
    # For each shape of address, and "" for all: pages read since one had new audio
    barren: dict[str, int] = field(default_factory=dict)
    # For each section outside the sources: pages read, and the sum of their Amharic shares
    sections: dict[str, tuple[int, float]] = field(default_factory=dict)
