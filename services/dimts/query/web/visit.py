"""One request for a page: who asks in which language, and the safe way to answer."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import Response

from dimts.core.domain.recording import Recording
from dimts.core.domain.store import Store
from dimts.core.domain.text import clock
from dimts.query.api.links import audio_path, clip_path
from dimts.query.coverage import CoverageCache
from dimts.query.search.searcher import Searcher
from dimts.query.web import addresses, drawing
from dimts.query.web.assets import asset_path
from dimts.query.web.language import LANGUAGES, day_of

CLIP_LEAD_MS = 5000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "media-src 'self' blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # a publisher is not told what was searched for
    "Cache-Control": "private, no-cache",
}
# Characters that XML forbids, and those that would reverse the text around a crawled title.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_YEAR_SECONDS = 365 * 86400

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    address=addresses.address,
    asset=asset_path,
    audio_path=audio_path,
    clock=clock,
    day_of=day_of,
    publisher_url=addresses.publisher_url,
    recording_path=addresses.recording_path,
    seconds=addresses.seconds,
    ticks=drawing.ticks,
)


@dataclass(frozen=True, slots=True)
class Site:
    store: Store
    searcher: Searcher
    coverage: CoverageCache
    keywords: Callable[[Recording], list[str]]
    clip_seconds: int  # the longest that may be played; 0 allows whole recordings


class Visit:
    def __init__(self, site: Site, request: Request) -> None:
        self.site = site
        self.request = request
        self.parameters = request.query_params
        chosen = (self.parameters.get("lang"), request.cookies.get("lang"), "am")
        self.language = next(LANGUAGES[code] for code in chosen if code in LANGUAGES)
        self.other_language = next(other for other in LANGUAGES.values() if other is not self.language)

    def absolute(self, path: str) -> str:
        return str(self.request.base_url).rstrip("/") + path

    def in_other_language(self) -> str:
        return "?" + urlencode({**self.parameters, "lang": self.other_language.code})

    def clip_around(self, recording: Recording, at_ms: int, length_ms: int) -> str:
        """The path of an MP3 clip that starts a little before `at_ms`, and is no longer than the site allows."""
        if self.site.clip_seconds:
            length_ms = min(length_ms, self.site.clip_seconds * 1000)
        start_ms = max(0, at_ms - min(CLIP_LEAD_MS, length_ms // 4))
        return clip_path(recording.id, start_ms, min(start_ms + length_ms, recording.duration_ms))

    def render(self, template: str, **values: object) -> str:
        return _UNPRINTABLE.sub("", _TEMPLATES.get_template(template).render(visit=self, t=self.language, **values))

    def page(self, template: str, *, status: int = 200, **values: object) -> Response:
        response = self.answer(self.render(template, status=status, **values), "text/html", status=status)
        if self.parameters.get("lang") == self.language.code:
            response.set_cookie("lang", self.language.code, max_age=_YEAR_SECONDS, httponly=True)
        return response

    def answer(self, body: str | bytes, media_type: str, *, status: int = 200) -> Response:
        return Response(body, status, _HEADERS, media_type)

    def download(self, text: str, media_type: str, name: str, suffix: str) -> Response:
        """With a byte order mark, without which Excel and Windows players misread Ethiopic."""
        response = self.answer(text.encode("utf-8-sig", "replace"), f"{media_type}; charset=utf-8")
        stem = "-".join(re.findall(r"\w+", name))[:60] or "dimts"
        disposition = f"attachment; filename=\"dimts.{suffix}\"; filename*=UTF-8''{quote(stem)}.{suffix}"
        response.headers["Content-Disposition"] = disposition
        return response
