"""Turns any error into what a caller may be told: a status, a stable reason, and a message fit for the public."""

import logging
import re
import traceback
from collections.abc import Mapping

from grpc import StatusCode

from dimts.core.domain.errors import DimtsError, InvalidError, NotFoundError, TransientError

log = logging.getLogger(__name__)

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.UNIMPLEMENTED: 405,
    StatusCode.FAILED_PRECONDITION: 409,
    StatusCode.OUT_OF_RANGE: 416,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}


class Refusal(DimtsError):
    """Its message goes to the caller as it is."""

    def __init__(
        self,
        code: StatusCode,
        reason: str,
        message: str,
        *,
        metadata: Mapping[str, str] | None = None,
        retry_seconds: int = 0,
        http_status: int = 0,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.metadata = dict(metadata or {})
        self.retry_seconds = retry_seconds
        self.http_status = http_status or _HTTP_STATUS.get(code, 500)


def code_of_http(status: int) -> StatusCode:
    otherwise = StatusCode.OK if status < 400 else StatusCode.INVALID_ARGUMENT if status < 500 else StatusCode.INTERNAL
    return next((code for code, known in _HTTP_STATUS.items() if known == status), otherwise)


def invalid(field: str, problem: str) -> Refusal:
    return Refusal(StatusCode.INVALID_ARGUMENT, "INVALID_FIELD", f"{field} {problem}", metadata={"field": field})


def too_large(what: str, max_bytes: int) -> Refusal:
    message = f"{what} is larger than the limit of {max_bytes:,} bytes"
    metadata = {"max_bytes": str(max_bytes)}
    return Refusal(StatusCode.INVALID_ARGUMENT, "TOO_LARGE", message, metadata=metadata, http_status=413)


def unknown_key() -> Refusal:
    return Refusal(StatusCode.UNAUTHENTICATED, "KEY_INVALID", "the key is unknown or has been revoked")


def overloaded() -> Refusal:
    return Refusal(StatusCode.UNAVAILABLE, "OVERLOADED", "the server is too busy; try again shortly", retry_seconds=1)


def refusal_for(error: BaseException) -> Refusal:
    """Only errors about the request keep their words. The others can name paths and hosts, and go to the log."""
    match error:
        case Refusal():
            return error
        case InvalidError():
            return Refusal(StatusCode.INVALID_ARGUMENT, _reason(error), str(error))
        case NotFoundError():
            return Refusal(StatusCode.NOT_FOUND, _reason(error), str(error))
        case TimeoutError():
            return Refusal(StatusCode.DEADLINE_EXCEEDED, "DEADLINE_EXCEEDED", "the request took too long")
        case TransientError():
            log.warning("a request could not be served: %s", error)
            message = "a part of the service is unavailable; try again shortly"
            return Refusal(StatusCode.UNAVAILABLE, "UNAVAILABLE", message, retry_seconds=2)
    # A library's message may quote the query, which must stay out of the log.
    words = str(error) if isinstance(error, DimtsError) else type(error).__name__
    log.error("a request failed: %s\n%s", words, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return Refusal(StatusCode.INTERNAL, "INTERNAL", "the server failed; the cause is in its log")


def _reason(error: DimtsError) -> str:
    """PageTokenError gives PAGE_TOKEN: the names of these classes are part of the API."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", type(error).__name__.removesuffix("Error")).upper()
