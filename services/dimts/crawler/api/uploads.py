"""Takes in a file that the operator sends."""

import asyncio
import shutil
import uuid
from collections.abc import AsyncIterator
from pathlib import Path, PureWindowsPath

from grpc import StatusCode

from dimts.core.audio.decode import read_title
from dimts.core.audio.sniff import HEAD_BYTES, why_not_media
from dimts.core.domain.address import Lead
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.text import printable
from dimts.core.runtime.api.refusals import Refusal, invalid, too_large
from dimts.core.speech.captions import read_captions
from dimts.crawler.api.wire import instant_of
from dimts.crawler.intake import Gate, take_upload
from dimts.crawler.limits import Limits
from dimts.v1.operator_pb2 import UploadRequest, UploadResponse

UPLOAD_SECONDS = 3600
_MAX_NAME_LETTERS = 300


async def receive_upload(store: Store, pieces: AsyncIterator[UploadRequest], limits: Limits) -> UploadResponse:
    file = store.scratch / uuid.uuid4().hex
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            first = await anext(pieces, UploadRequest())
            await asyncio.to_thread(_check, store, first, limits)
            await _receive(first, pieces, file)
        return await asyncio.to_thread(_record, store, first, file)
    finally:
        file.unlink(missing_ok=True)


def upload_directly(store: Store, path: Path, first: UploadRequest) -> UploadResponse:
    """For a command that can reach the store itself. `first` describes the file."""
    _check(store, first, Limits())
    file = store.scratch / uuid.uuid4().hex
    try:
        return _record(store, first, shutil.copyfile(path, file))
    finally:
        file.unlink(missing_ok=True)


def _check(store: Store, first: UploadRequest, limits: Limits) -> None:
    if first.size_bytes <= 0:
        raise invalid("size_bytes", "must give the file's length, in the first message")
    if first.size_bytes > limits.download_bytes:
        raise too_large("the file", limits.download_bytes)
    try:
        if first.captions:
            read_captions(first.captions)
    except UnreadableError as error:
        raise invalid("captions", f"cannot be used: {error}") from error
    if Gate(store, limits).disk_is_low():
        raise Refusal(StatusCode.RESOURCE_EXHAUSTED, "DISK_LOW", "the server's disk is nearly full")


async def _receive(first: UploadRequest, pieces: AsyncIterator[UploadRequest], file: Path) -> None:
    piece: UploadRequest | None = first
    received, head = 0, b""
    with await asyncio.to_thread(file.open, "wb") as out:
        while piece is not None and (received := received + len(piece.chunk)) <= first.size_bytes:
            if len(head) < HEAD_BYTES:
                head += piece.chunk[: HEAD_BYTES - len(head)]
                if len(head) == min(HEAD_BYTES, first.size_bytes) and (reason := why_not_media(head)):
                    raise Refusal(StatusCode.INVALID_ARGUMENT, "NOT_AUDIO", reason)
            await asyncio.to_thread(out.write, piece.chunk)
            piece = await anext(pieces, None)
    if received != first.size_bytes:  # a call that is cancelled can look like one that has ended
        raise invalid("size_bytes", f"is {first.size_bytes}, but {received} bytes came")


def _record(store: Store, first: UploadRequest, file: Path) -> UploadResponse:
    lead = Lead(
        title=_line(first.title) or read_title(file) or _line(PureWindowsPath(first.file_name).stem),
        published_at=instant_of(first.published_time, "published_time") if first.HasField("published_time") else None,
    )
    recording_id, is_new = take_upload(store, file, _line(first.source_name) or "uploads", lead, first.captions)
    if (recording := store.find(Recording, recording_id)) and recording.state == State.REMOVED:
        message = f"this audio was removed, and stays out; `dimts accept {recording_id}` lets it back in"
        raise Refusal(StatusCode.FAILED_PRECONDITION, "REMOVED", message)
    return UploadResponse(recording_id=recording_id, queued=is_new)


def _line(text: str) -> str:
    return " ".join(printable(text[:_MAX_NAME_LETTERS]).split())
