"""Counts and times the requests to the APIs and the search page. No label ever comes from a request's own text."""

import time
from collections.abc import Iterable

from prometheus_client import Counter, Histogram

_EDGES = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)
_WATCHED_CODES = ("OK", "UNAVAILABLE", "INTERNAL", "DEADLINE_EXCEEDED")

_requests = Counter("dimts_requests", "Requests, by the gRPC name of their status.", ["protocol", "method", "code"])
_seconds = Histogram("dimts_request_seconds", "Time until the reply begins.", ["protocol", "method"], buckets=_EDGES)


def expect_requests(protocol: str, methods: Iterable[str]) -> None:
    """A series that first appears with the value 1 shows no increase, so the first fault would raise no alert."""
    for method in methods:
        _seconds.labels(protocol, method)
        for code in _WATCHED_CODES:
            _requests.labels(protocol, method, code)


class RequestMeter:
    """For one request. Only the first answer counts."""

    def __init__(self, protocol: str) -> None:
        self._protocol = protocol
        self._started_at = time.perf_counter()
        self._is_answered = False

    def answered(self, method: str, code: str) -> None:
        if not self._is_answered:
            self._is_answered = True
            _requests.labels(self._protocol, method, code).inc()
            _seconds.labels(self._protocol, method).observe(time.perf_counter() - self._started_at)
