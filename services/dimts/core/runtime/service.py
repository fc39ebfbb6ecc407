"""The life of one of a cluster's services: wait for its servers, work, and on SIGTERM turn unready and drain."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

from dimts.core.backends.opened import Backends
from dimts.core.domain.errors import DimtsError, OutageError
from dimts.core.domain.ports import R
from dimts.core.domain.store import Store
from dimts.core.runtime.monitoring.dependencies import Dependency
from dimts.core.runtime.monitoring.jobs import metered_worker
from dimts.core.runtime.monitoring.ops import Health, serving_ops
from dimts.core.runtime.worker import CLUSTER, Handler

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class LifeOptions:
    ops_host: str
    ops_port: int
    grace_seconds: float  # for jobs in hand to finish
    drain_seconds: float  # during which ports still serve, while balancers learn that the service is unready


class Running:
    """What a service sets going. Whatever it puts on `stack` is closed after the draining."""

    def __init__(self, stack: AsyncExitStack, health: Health, options: LifeOptions) -> None:
        self.stack = stack
        self.stopping = health.stopping
        self._options = options
        self._workers: list[asyncio.Task[None]] = []
        self._ended: asyncio.Queue[asyncio.Task[None]] = asyncio.Queue()

    def in_background(self, endless: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """If it ends before its time, so does the service."""
        task = asyncio.create_task(endless)
        task.add_done_callback(self._ended.put_nowait)
        self.stack.push_async_callback(_cancel, task)
        return task

    def work(self, store: Store, handler: Handler[R]) -> None:
        worker = metered_worker(store, handler, replace(CLUSTER, grace_seconds=self._options.grace_seconds))
        self._workers.append(self.in_background(worker.run()))

    def watch(self, name: str, check: Callable[[], None]) -> Dependency:
        dependency = Dependency(name, check)
        self.in_background(dependency.keep_checking())
        return dependency

    async def until_a_part_ends(self) -> None:
        (await self._ended.get()).result()
        raise DimtsError("a part of the service ended by itself")

    async def drain(self) -> None:
        """A worker that is cancelled takes nothing new, and ends its jobs within its grace."""
        await asyncio.gather(asyncio.sleep(self._options.drain_seconds), *map(_cancel, self._workers))


async def live(
    name: str,
    options: LifeOptions,
    backends: Backends,
    start: Callable[[Running], Awaitable[None]],
) -> None:
    """Until cancelled. `start` is called once the essential servers answer. When it returns, the service is ready."""
    health = Health()
    async with AsyncExitStack() as stack:
        port = await stack.enter_async_context(serving_ops(name, health, options.ops_host, options.ops_port))
        log.info("%s is starting", name, extra={"fields": {"ops_port": port}})
        running = Running(stack, health, options)
        watched = {one: running.watch(one, server.check) for one, server in backends.servers.items()}
        for one in backends.essential:
            await watched[one].has_answered.wait()
        await start(running)
        health.started.set()
        log.info("%s is ready", name)
        try:
            await running.until_a_part_ends()
        except asyncio.CancelledError:
            health.stopping.set()
            log.info("%s is stopping", name)
            await running.drain()
            raise


async def now_and_then(chore: Callable[[], None], seconds: float = 60) -> None:
    """Until cancelled. `chore` may block, and a turn that meets an outage is left out."""
    while True:
        with suppress(OutageError):
            await asyncio.to_thread(chore)
        await asyncio.sleep(seconds)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
