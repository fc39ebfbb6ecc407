"""The index port."""

from typing import Protocol


class Index(Protocol):
    def close(self) -> None: ...
