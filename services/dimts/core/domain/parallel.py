"""Hides the wait for a disk or a server, in memory that does not grow with the collection."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_THREADS = 8

T = TypeVar("T")
U = TypeVar("U")


def in_parallel(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`Executor.map`, but taking only a few items ahead of the results."""
    jobs: deque[Future[U]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            jobs.append(pool.submit(function, item))
            if len(jobs) >= _THREADS:
                yield jobs.popleft().result()
        yield from (job.result() for job in jobs)


def for_each(function: Callable[[T], object], items: Iterable[T]) -> None:
    for _ in in_parallel(function, items):
        pass
