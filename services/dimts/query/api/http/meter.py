"""Counts HTTP requests under the same names and codes as gRPC calls."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dimts.core.runtime.api.refusals import code_of_http
from dimts.core.runtime.monitoring.requests import RequestMeter, expect_requests
from dimts.query.api.http.bindings import BINDINGS

METHOD = "dimts.method"  # whoever routes a request names its method under this key of the scope
PAGE, AUDIO, OTHER = "Page", "Audio", "Other"


class Metered:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        expect_requests("http", [*(binding.name for binding in BINDINGS), PAGE, AUDIO, OTHER])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        meter = RequestMeter("http")

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                meter.answered(scope.get(METHOD, OTHER), code_of_http(message["status"]).name)
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            meter.answered(scope.get(METHOD, OTHER), "CANCELLED")
