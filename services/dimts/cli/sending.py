"""Adding for workers that run elsewhere: addresses become their sources, and files are uploaded."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dimts.cli.accounts import complain, note, say
from dimts.cli.remote import Remote, reached
from dimts.core.admin.lookup import is_web, locate
from dimts.core.admin.sources import add_source, check_options
from dimts.core.audio.sniff import HEAD_BYTES, may_be_media
from dimts.core.domain.errors import InvalidError, UnreadableError
from dimts.core.domain.source import CrawlOptions
from dimts.core.domain.urls import public
from dimts.core.runtime.api.refusals import Refusal
from dimts.crawler.local.files import has_media_suffix
from dimts.crawler.local.lists import sources_in
from dimts.crawler.local.walk import File, walk
from dimts.v1.operator_pb2 import UploadRequest, UploadResponse


def send_sources(remote: Remote, names: list[str], options: CrawlOptions) -> int:
    """Returns the exit status."""
    check_options(options)
    has_added = False
    with reached(remote) as collection:
        uploader = Uploader(collection.upload, options)
        for name in names:
            with uploader.reporting():
                for one in sources_in(name):
                    with uploader.reporting():
                        if is_web(location := locate(one)):
                            say(f"{public(collection(add_source, location, options).location)}: added")
                            has_added = True
                        else:
                            uploader.send(location)
    if has_added or uploader.recording_ids:
        note("The server does the rest; `dimts status --server` follows it.")
    return uploader.exit_status


class Uploader:
    def __init__(self, upload: Callable[[Path, UploadRequest], UploadResponse], options: CrawlOptions) -> None:
        if options.details_path:
            raise InvalidError("--details works only with a data folder on this machine")
        self._send = upload
        self._options = options
        self.exit_status = 0
        self.recording_ids: list[str] = []

    def send(self, location: str) -> None:
        """A file, or all that a folder holds now. The folder is not followed afterwards."""
        if self._options.min_amharic_share:
            raise InvalidError(f"{location}: --min-amharic-share does not apply to uploads")
        folder = location if os.path.isdir(location) else os.path.dirname(location)
        tried = False
        for file in walk(location):
            with self.reporting(file.path, fails=file.path == location):
                if file.path == location or file.fault or has_media_suffix(file.path) or _looks_like_media(file):
                    tried = True
                    self._upload(file, os.path.basename(folder))
        if not tried:
            note(f"{location} holds no audio.")

    @contextmanager
    def reporting(self, path: str = "", *, fails: bool = True) -> Iterator[None]:
        """A bad name or file is reported, and the rest goes on. A server that is down stops everything."""
        try:
            yield
        except (InvalidError, UnreadableError, Refusal, OSError) as error:
            reason = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else str(error)
            complain(f"{path}: {reason}" if path else reason)
            self.exit_status |= fails

    def _upload(self, file: File, source_name: str) -> None:
        if file.fault or not file.size_bytes:
            raise InvalidError(file.fault or "the file is empty")
        first = UploadRequest(
            size_bytes=file.size_bytes,
            file_name=os.path.basename(file.path).encode(errors="replace").decode(),
            source_name=source_name,
            captions=Path(file.captions_path).read_bytes() if file.captions_path else b"",
        )
        reply = self._send(Path(file.path), first)
        say(f"{file.path}: {'uploaded as' if reply.queued else 'already there as'} {reply.recording_id}")
        self.recording_ids.append(reply.recording_id)


def _looks_like_media(file: File) -> bool:
    if not os.path.isfile(file.path):  # opening a pipe would wait for ever
        return False
    with open(file.path, "rb") as opened:
        return may_be_media(opened.read(HEAD_BYTES))
