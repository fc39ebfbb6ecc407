"""The ways in which a request ends badly, by what the crawler does next."""

from dimts.core.domain.errors import PermanentError, TransientError


class SkippedError(PermanentError):
    """A rule forbids it; nothing is broken."""


class StrainError(TransientError):
    """The host is down or overloaded, so all its requests slow down."""

    def __init__(self, reason: str, retry_after_seconds: float = 0) -> None:
        super().__init__(reason)
        self.retry_after_seconds = retry_after_seconds
