"""Reads an archive's members as input from anywhere: a right checksum says nothing of who wrote them."""

import os
import re
from typing import TypeVar

import msgspec

from dimts.backup.archive import Member
from dimts.core.admin.lookup import is_web
from dimts.core.admin.sources import check_options
from dimts.core.amharic import phonemes
from dimts.core.domain import urls
from dimts.core.domain.address import Address
from dimts.core.domain.errors import InvalidError, UnreadableError
from dimts.core.domain.host import Host
from dimts.core.domain.ports import R
from dimts.core.domain.record import Record
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import Source
from dimts.core.domain.text import printable
from dimts.core.domain.transcript import Transcript

T = TypeVar("T")

_MAX_BYTES = 100_000_000  # of a member that is read into memory
_ID = re.compile(r"[0-9a-f]{8,64}")  # most become part of a blob's key
_HOST_ID = re.compile(r"[^\s/]{1,300}")
_WEB = re.compile(r"https?://[^/]")
_YEAR_1, _YEAR_9999 = -62_135_510_400, 253_402_214_400


def refused(member: Member, why: object) -> UnreadableError:
    return UnreadableError(printable(f"`dimts export` did not write its member {member.name}: {why}"))


def contents(member: Member) -> bytes:
    if member.path.stat().st_size > _MAX_BYTES:
        raise refused(member, f"it is larger than {_MAX_BYTES // 10**6} MB")
    return member.path.read_bytes()


def values(member: Member, kind: type[T]) -> list[T]:
    """One on each line. The member is used up."""
    try:
        return msgspec.json.Decoder(kind).decode_lines(contents(member))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise refused(member, error) from error
    finally:
        member.path.unlink()


def records(member: Member, kind: type[R]) -> list[R]:
    found = values(member, kind)
    for record in found:
        if fault := _fault_in(record):
            raise refused(member, fault)
    return found


def check_transcript(member: Member) -> None:
    """Compiled code uses the phonemes as places in arrays, unchecked."""
    try:
        lattice = Transcript.from_bytes(contents(member)).lattice
    except (UnreadableError, ValueError) as error:
        raise refused(member, error) from error
    if not len(lattice.times_ms) == len(lattice.phonemes) == len(lattice.costs):
        raise refused(member, "its lattice is uneven")
    if lattice.phonemes.max(initial=0) >= phonemes.COUNT:
        raise refused(member, "its lattice has unknown phonemes")


def belongs_to(address: Address, source: Source) -> bool:
    """Or else following a source could have any of this machine's files read."""
    if not source.is_local:
        return bool(_WEB.match(address.url))
    path, root = (re.split(r"[/\\]", one.rstrip("/\\")) for one in (address.url, source.location))
    return path[: len(root)] == root and ".." not in path


def _fault_in(record: Record) -> str:
    if not (_HOST_ID if isinstance(record, Host) else _ID).fullmatch(record.id):
        return "an id has the wrong form"
    for name in record.__struct_fields__:
        value = getattr(record, name)
        if name.endswith("_at") and value and not _YEAR_1 <= value <= _YEAR_9999:
            return f"{name} is no date"
        if isinstance(value, int) and abs(value) >= 2**53:
            return f"{name} is too large"
    if isinstance(record, Source):
        return _fault_in_source(record)
    if isinstance(record, Recording):
        if any(is_web(url) and not _WEB.match(url) for url in (record.source_url, record.page_url, record.local_path)):
            return "an address has no host"
        if os.path.exists(record.local_path) and not os.path.isfile(record.local_path):
            return f"{record.local_path} is not an ordinary file"
    return ""


def _fault_in_source(source: Source) -> str:
    try:
        check_options(source.options)
    except InvalidError as error:
        return str(error)
    is_sound = "\0" not in source.location if source.is_local else urls.resolve(source.location) == source.location
    return "" if is_sound and source.location else "a source is neither an address nor a path"
