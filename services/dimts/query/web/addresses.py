"""Addresses that the pages link to."""

from urllib.parse import quote, urlencode

from dimts.core.domain.recording import Recording
from dimts.core.domain.shown_urls import public_page_url, public_source_url


def address(path: str, /, **parameters: str) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def recording_path(recording: Recording, at_ms: int | None = None, /, **parameters: str) -> str:
    moment = "" if at_ms is None else seconds(at_ms)
    return address(f"/r/{quote(recording.id)}", t=moment, **parameters)


def publisher_url(recording: Recording) -> str:
    """Where it was found, if that is on the web. The address was crawled, so it may have any scheme."""
    candidates = (public_page_url(recording), public_source_url(recording))
    return next((url for url in candidates if url.lower().startswith(("http://", "https://"))), "")


def seconds(ms: int) -> str:
    return f"{ms / 1000:.3f}".rstrip("0").rstrip(".")
