"""Opens a media file by its bytes alone, and nothing that it refers to."""

import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from dimts.core.audio import sniff
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.text import printable

_MAX_TITLE_LETTERS = 300
_OPTIONS = {"format_whitelist": ",".join(sniff.CONTAINERS), "protocol_whitelist": "none"}

# PyAV raises built-in errors too, for values in a damaged header that it cannot represent.
DAMAGE = (av.FFmpegError, ValueError, OverflowError)


class _Nameless(io.FileIO):
    """FFmpeg would otherwise take hints from the name, and read some names as addresses or patterns."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.name = ""

    def seek(self, offset: int, whence: int = 0, /) -> int:
        try:
            return super().seek(offset, whence)
        except OSError:  # a damaged index points outside the file
            return -1


@contextmanager
def open_container(source: Path | bytes) -> Iterator[InputContainer]:
    with io.BytesIO(source) if isinstance(source, bytes) else _open_file(source) as file:
        head = file.read(sniff.HEAD_BYTES)
        file.seek(0)
        try:
            container = av.open(file, "r", container_options=_OPTIONS, metadata_errors="replace")
        except DAMAGE as error:
            raise UnreadableError(sniff.why_not_media(head) or "the file is damaged or cut short") from error
        with container:
            yield container


def title_of(container: InputContainer) -> str:
    """Ogg keeps its tags on the stream; elsewhere a stream's title names a track, such as "Stereo"."""
    holders = container.streams.audio if container.format.name == "ogg" else [container]
    title = next((text for one in holders for name, text in one.metadata.items() if name.lower() == "title"), "")
    title = " ".join(printable(title.replace("\ufffd", " ")).split())[:_MAX_TITLE_LETTERS]
    return title if any(map(str.isalnum, title)) else ""  # old taggers write Ethiopic as "????"


def _open_file(path: Path) -> _Nameless:
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
            raise UnreadableError("it is a folder, not a file" if stat.S_ISDIR(mode) else "it is not a regular file")
        return _Nameless(path)
    except FileNotFoundError as error:
        raise UnreadableError("there is no such file") from error
    except OSError as error:
        raise UnreadableError(f"the file cannot be opened: {error.strerror}") from error
