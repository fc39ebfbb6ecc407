"""Everything under /v1/, as one application."""

from collections.abc import Sequence

import msgspec
from grpc import StatusCode
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from dimts.core.runtime.api.methods import Service
from dimts.core.runtime.api.refusals import Refusal
from dimts.query.api.http.audio import AudioRoutes
from dimts.query.api.http.edge import LOOPBACK, Refusals
from dimts.query.api.http.errors import error_response
from dimts.query.api.http.meter import METHOD, OTHER
from dimts.query.api.http.methods import method_routes
from dimts.query.api.http.openapi import openapi

PREFIX = "/v1/"


def api_app(service: Service, audio: AudioRoutes, origins: Sequence[str]) -> ASGIApp:
    """With no `origins`, only pages that come from the browser's own machine may call."""
    description = msgspec.json.encode(openapi())

    async def describe(_: Request) -> Response:
        return Response(description, media_type="application/json")

    routes = [*method_routes(service), *audio.routes(), Route("/v1/openapi.json", describe, name=OTHER)]

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        """Starlette's own router would answer its two errors in plain text."""
        for candidate in routes:
            match, found = candidate.matches(scope)
            if match == Match.FULL:
                scope[METHOD] = candidate.name
                return await candidate.handle({**scope, **found}, receive, send)
            if match == Match.PARTIAL:
                allowed = ", ".join(sorted(candidate.methods or ()))
                refusal = Refusal(StatusCode.UNIMPLEMENTED, "WRONG_METHOD", f"this route takes only {allowed}")
                return await error_response(refusal, Allow=allowed)(scope, receive, send)
        raise Refusal(StatusCode.NOT_FOUND, "NO_SUCH_ROUTE", "there is no such route; /v1/openapi.json lists them")

    return CORSMiddleware(
        Refusals(route, error_response),
        allow_origins=origins,
        allow_origin_regex=None if origins else f"https?://{LOOPBACK}",
        allow_methods=["GET", "HEAD", "POST"],
        allow_headers=["Authorization", "Content-Type", "Range", "Last-Event-ID"],
        expose_headers=["Retry-After", "Content-Range"],
        max_age=86400,
    )
