"""The pages' addresses, their headers, and what a visitor sees when something goes wrong."""

import logging
from collections.abc import Callable
from functools import lru_cache

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from dimts.core.domain.errors import InvalidError, NotFoundError, TransientError
from dimts.core.domain.recording import Recording
from dimts.core.domain.store import Store
from dimts.query.api.visible import RemovedError
from dimts.query.coverage import CoverageCache
from dimts.query.search.searcher import Searcher
from dimts.query.web import assets, exports, recording_pages, search_pages
from dimts.query.web.form import objection
from dimts.query.web.visit import Site, Visit

log = logging.getLogger(__name__)

# Search results have no end, so other search engines are kept to the recordings' own pages.
_ROBOTS = "User-agent: *\nDisallow: /?\nDisallow: /mentions\nDisallow: /results.csv\nDisallow: /v1/\n"
_ROBOTS += "\nUser-agent: TelegramBot\nAllow: /\n"
_KEYWORDS = 8

_PAGES: dict[str, Callable[[Visit], Response]] = {
    "/": search_pages.search,
    "/suggest": search_pages.suggest,
    "/mentions": search_pages.mentions,
    "/help": lambda visit: visit.page("help.html"),
    "/feed.xml": exports.feed,
    "/results.csv": exports.spreadsheet,
    "/r/{id}": recording_pages.recording,
    "/r/{id}/moment": recording_pages.moment,
    "/r/{id}/pieces": recording_pages.pieces,
    "/r/{id}/transcript.{format}": recording_pages.transcript_file,
    "/robots.txt": lambda _: PlainTextResponse(_ROBOTS),
}
_STATUSES: dict[type[Exception], int] = {
    InvalidError: 400,
    NotFoundError: 404,
    RemovedError: 410,
    TransientError: 503,
    Exception: 500,
}


def routes(searcher: Searcher, store: Store, *, clip_seconds: int = 0) -> list[BaseRoute]:
    """They answer every path, so they go last. With `clip_seconds`, nothing longer is played."""

    @lru_cache(1024)  # they cost more than all the rest of a page; a new transcript comes with a changed record
    def keywords(recording: Recording) -> list[str]:
        return searcher.keywords(recording.id, _KEYWORDS)

    site = Site(store, searcher, CoverageCache(store), keywords, clip_seconds)

    def endpoint(page: Callable[[Visit], Response]) -> Callable[[Request], Response]:
        return lambda request: page(Visit(site, request))

    def failure(status: int) -> Callable[[Request, Exception], Response]:
        def respond(request: Request, error: Exception) -> Response:
            if isinstance(error, TransientError):  # its cause and remedy are for the operator
                log.warning("the search page is unavailable: %s", error)
            visit = Visit(site, request)
            return visit.page("error.html", status=status, reason=objection(error, visit.language))

        return respond

    def refusal(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        if error.status_code == 404:
            return failure(404)(request, error)
        return PlainTextResponse(error.detail, error.status_code, error.headers)

    pages = Starlette(
        routes=[
            Route("/static/{version}/{name}", assets.serve),
            *(Route(path, endpoint(page)) for path, page in _PAGES.items()),
        ],
        exception_handlers={HTTPException: refusal, **{kind: failure(status) for kind, status in _STATUSES.items()}},
    )
    return [Mount("/", pages)]
