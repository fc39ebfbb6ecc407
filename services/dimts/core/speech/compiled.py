"""How the inner loops of the language model are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

F = TypeVar("F", bound=Callable[..., object])

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}

# numba compiles a function again for each width of integer, and for each constant, that it is called with.
wide = cast(Callable[[Any], int], np.int64)


def kernel(function: F) -> F:
    """For a function that allocates nothing. numba then counts no references, which threads would contend for."""
    return cast(F, njit(**_OPTIONS)(function))
