"""Video platforms, through yt-dlp. It makes its own requests, so only its named sites are ever given to it."""

import asyncio
import importlib.util
import sys
from pathlib import Path
from typing import Any

import msgspec

from dimts.core.domain.address import Lead, Role, Trust
from dimts.core.domain.errors import PermanentError, TransientError
from dimts.crawler.limits import Limits
from dimts.crawler.reading.links import Document, link_to
from dimts.crawler.reading.lists import LIVE
from dimts.crawler.reading.values import MAX_DESCRIPTION, instant, tidy
from dimts.crawler.web.faults import SkippedError

_COMMAND = [sys.executable, "-m", "yt_dlp"]
_FLAGS = [
    *("--ignore-config", "--no-plugin-dirs", "--no-cache-dir", "--use-extractors", "default,-generic"),
    *("--dump-single-json", "--no-simulate", "--flat-playlist", "--no-playlist", "--no-part", "--fixup", "never"),
    *("--format", "bestaudio/worst", "--match-filters", "!is_live"),
]


def is_installed() -> bool:
    return importlib.util.find_spec("yt_dlp") is not None


async def fetch_platform(url: str, target: Path, limits: Limits, delay_seconds: float) -> Lead | Document:
    """A video's sound is written to `target`, and its description returned. A channel or playlist gives its links."""
    if not is_installed():
        raise PermanentError("video platforms need yt-dlp: install dimts[video]")
    limited = ["--max-filesize", str(limits.download_bytes), "--sleep-requests", str(delay_seconds)]
    facts = await _run([*_FLAGS, *limited, "--output", str(target).replace("%", "%%"), "--", url], limits)
    if "entries" in facts:
        links = (link_to(entry.get("url") or entry.get("webpage_url"), url) for entry in _entries(facts))
        return Document(
            Role.FEED, [link for link in links if link and link.role is Role.PLATFORM], tidy(facts.get("title"))
        )
    if not await asyncio.to_thread(target.exists):
        raise SkippedError(
            LIVE if facts.get("is_live") or not facts else "yt-dlp did not download it; it may be too large"
        )
    return Lead(
        trust=Trust.FEED,
        title=tidy(facts.get("title")),
        description=tidy(facts.get("description"), MAX_DESCRIPTION),
        programme=tidy(facts.get("channel") or facts.get("uploader")),
        published_at=instant(facts.get("upload_date")),
    )


def _entries(facts: dict[str, Any]) -> list[dict[str, Any]]:
    """A channel lists its tabs, and each of those its videos."""
    if "entries" not in facts:
        return [facts]
    return [video for entry in facts["entries"] if entry for video in _entries(entry)]


async def _run(arguments: list[str], limits: Limits) -> dict[str, Any]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*_COMMAND, *arguments, stdout=pipe, stderr=pipe)
    try:
        output, complaints = await asyncio.wait_for(process.communicate(), limits.download_seconds)
    except TimeoutError:
        raise SkippedError("yt-dlp takes too long over it") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        last_line = complaints.decode(errors="replace").strip().rpartition("\n")[2]
        raise TransientError(f"yt-dlp: {tidy(last_line)}")
    facts: dict[str, Any] = msgspec.json.decode(output.strip() or b"null") or {}
    return facts
