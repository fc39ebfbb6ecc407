"""A dead letter for something on the bus that is no job."""

from typing import ClassVar

from dimts.core.domain.record import Record


class BadMessage(Record, frozen=True, kw_only=True):
    """Always dead, at the stage that it was sent to. `failure` says what is wrong, and `due` when it was sent."""

    TABLE: ClassVar[str] = "bad_messages"

    place: str = ""  # its topic, partition and offset
    excerpt: str = ""  # its first bytes, escaped
