"""Lets an operator's command work on its collection or, with --server, on a remote installation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Concatenate, ParamSpec, TypeVar

from cyclopts import Parameter

from dimts.cli.place import Place
from dimts.cli.serve import DEFAULT_GRPC_PORT, DEFAULT_OPERATOR_PORT
from dimts.core.domain.errors import InvalidError

if TYPE_CHECKING:
    from dimts.core.backends.opened import Backends
    from dimts.core.domain.store import Store
    from dimts.core.runtime.api.client import Endpoint
    from dimts.crawler.api.client import RemoteCollection

P = ParamSpec("P")
T = TypeVar("T")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Remote:
    server: Annotated[str, Parameter(help="Work on the installation whose operator's API is at HOST:PORT.")] = ""
    key: Annotated[str, Parameter(help="An operator's key for it. Prefer DIMTS_KEY, which others cannot see.")] = ""
    server_ca: Annotated[Path | None, Parameter(help="A PEM certificate to trust for it.")] = None

    def for_search(self, search_server: str) -> "Endpoint":
        """Search has a port of its own. Beside an unusual port, the usual one may be another installation's."""
        from dimts.core.runtime.api.client import Endpoint

        if search_server:
            return Endpoint.parsed(search_server, DEFAULT_GRPC_PORT, "--search-server")
        operator = Endpoint.parsed(self.server, DEFAULT_OPERATOR_PORT, "--server")
        if operator.port != DEFAULT_OPERATOR_PORT:
            raise InvalidError(
                f"{operator} is the operator's API; give search's gRPC port in --search-server or DIMTS_SEARCH_SERVER"
            )
        return replace(operator, port=DEFAULT_GRPC_PORT)


HERE = Remote()


@dataclass(frozen=True)
class LocalCollection:
    backends: "Backends"

    @property
    def store(self) -> "Store":
        return self.backends.store

    def __call__(self, function: Callable[Concatenate["Store", P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return function(self.store, *args, **kwargs)


@contextmanager
def operating(place: Place, remote: Remote, *, adding: bool = False) -> "Iterator[LocalCollection | RemoteCollection]":
    """Yields `admin`, and `admin(function, ...)` is `function(store, ...)` wherever the store is.

    `admin.store` and `admin.backends` are None for a remote one, whose own workers do what is queued.
    Unless it is for `adding`, a --data folder that is not there is taken for a slip.
    """
    if remote.server:
        with reached(remote) as collection:
            yield collection
    else:
        with place.open(existing=bool(place.data) and not adding) as backends:
            yield LocalCollection(backends)


@contextmanager
def reached(remote: Remote) -> "Iterator[RemoteCollection]":
    from dimts.crawler.api.client import connected

    with connected(remote.server, remote.key, remote.server_ca, DEFAULT_OPERATOR_PORT) as collection:
        yield collection
