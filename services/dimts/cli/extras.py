"""Says which extra to install, in place of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

from dimts.core.domain.errors import InvalidError


@contextmanager
def needing_extra(extra: str, what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InvalidError(f"{what} needs dimts installed with its {extra} extra ({error.name} is missing)") from error
