import asyncio
import os

import psutil
import pytest

from dimts.core.domain.errors import TransientError, UnreadableError
from dimts.core.runtime.child import Child
from support import child_jobs


def ignore(_):
    pass


def test_a_child_survives_errors_and_is_replaced_after_a_crash():
    async def main():
        child, shares = Child(), []
        first = await child.call(child_jobs.own_pid, shares.append)
        with pytest.raises(UnreadableError, match="not audio"):
            await child.call(child_jobs.refuse, ignore)
        assert await child.call(child_jobs.own_pid, ignore) == first != os.getpid()
        with pytest.raises(TransientError, match="exit status 7"):
            await child.call(child_jobs.die, ignore)
        assert await child.call(child_jobs.own_pid, ignore) != first
        assert shares == [0.25]
        child.close()

    asyncio.run(main())


def test_a_hang_ends_with_a_reason():
    with pytest.raises(TransientError, match="no progress"):
        asyncio.run(Child(silence_seconds=0.2).call(child_jobs.hang, ignore))


def test_cancelling_a_call_ends_its_process():
    async def main():
        child, started, loop = Child(), asyncio.Event(), asyncio.get_running_loop()
        pid = await child.call(child_jobs.own_pid, ignore)
        call = asyncio.create_task(child.call(child_jobs.hang, lambda _: loop.call_soon_threadsafe(started.set)))
        await started.wait()
        call.cancel()
        await asyncio.gather(call, return_exceptions=True)
        return pid

    assert not psutil.pid_exists(asyncio.run(main()))
