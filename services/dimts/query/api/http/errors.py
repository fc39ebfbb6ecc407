"""The one JSON form of an error."""

import msgspec
from starlette.responses import Response

from dimts.core.runtime.api.refusals import Refusal


def error_json(refusal: Refusal) -> bytes:
    error = {
        "code": refusal.http_status,
        "status": refusal.code.name,
        "reason": refusal.reason,
        "message": str(refusal),
        "metadata": refusal.metadata,
    }
    return msgspec.json.encode({"error": error})


def error_response(refusal: Refusal, **headers: str) -> Response:
    return Response(error_json(refusal), refusal.http_status, headers_of(refusal) | headers, "application/json")


def headers_of(refusal: Refusal) -> dict[str, str]:
    headers = {"Cache-Control": "no-store"}
    if refusal.retry_seconds:
        headers["Retry-After"] = str(refusal.retry_seconds)
    if refusal.http_status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return headers
