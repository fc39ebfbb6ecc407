"""Every error that dimts raises. They branch on what the caller does next.

DimtsError
├── TransientError      the same job may succeed later; costs an attempt
│   └── OutageError     a dependency is down or the disk is full; costs no attempt
├── PermanentError      record the reason; do not retry
│   └── UnreadableError the bytes are not audio, or not the text they claim to be
├── InvalidError        the caller's request or settings are wrong
└── NotFoundError       no such record or blob
"""


class DimtsError(Exception):
    """Root of the tree. The message is a plain reason, fit to show to a person."""


class TransientError(DimtsError):
    pass


class OutageError(TransientError):
    pass


class PermanentError(DimtsError):
    pass


class UnreadableError(PermanentError):
    pass


class InvalidError(DimtsError):
    pass


class NotFoundError(DimtsError):
    pass
