"""What the catalog stores. Every record also carries the state of the work that waits on it."""

import secrets
import time
from enum import StrEnum
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace


class Stage(StrEnum):
    """The work that a record waits for."""

    CRAWL = "crawl"
    DETECT = "detect"
    TRANSCRIBE = "transcribe"
    INDEX = "index"
    DONE = "done"


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Instants are seconds since 1970, UTC. A new field needs a default, so that stored records still open."""

    TABLE: ClassVar[str]
    # Fields that scans use together, those compared for equality first. No other field can be scanned by.
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("stage", "dead", "due"), ("stage", "dead", "urgent", "due"))

    id: str
    version: int = 0  # set by the catalog, for compare-and-set
    stage: Stage = Stage.DONE
    due: float = 0.0  # not before; while a worker has the record, the end of its lease
    lease: str = ""
    attempts: int = 0
    progress: float = 0.0  # share of the stage that its worker has done
    urgent: bool = False  # goes ahead of a backlog
    failure: str = ""  # why the last attempt failed
    dead: bool = False  # set aside at its stage until someone retries it

    def queued(self, stage: Stage, *, not_before: float | None = None) -> Self:
        """Waiting afresh for `stage`. A worker that is busy with the record loses it, and its result is dropped."""
        due = time.time() if not_before is None else not_before
        return replace(self, stage=stage, due=due, lease="", attempts=0, progress=0.0, failure="", dead=False)


def new_version() -> int:
    """Random, so that a copy from before a deletion or a restore never passes for the current record."""
    return 1 + secrets.randbits(52)
