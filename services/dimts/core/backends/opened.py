"""A collection that is open, wherever it is kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from dimts.core.domain.store import Store

if TYPE_CHECKING:
    from dimts.core.search.index import Index


class Server(Protocol):
    def check(self) -> None:
        """Raises `OutageError` if it is down, and `InvalidError` for a wrong setting."""

    def set_up(self) -> None:
        """Make what is missing, and leave the rest as it is."""


@dataclass(frozen=True, slots=True)
class Backends:
    store: Store
    open_index: "Callable[[], Index]"  # whoever calls it closes the index
    servers: Mapping[str, Server] = field(default_factory=dict)  # by name; a data folder has none

    @property
    def essential(self) -> list[str]:
        """The servers without which nothing can be done. Without Kafka, workers find their jobs in the catalog."""
        return [name for name in self.servers if name != "kafka"]

    @property
    def is_cluster(self) -> bool:
        """Then the workers run elsewhere, and cannot read this machine's files."""
        return bool(self.servers)
