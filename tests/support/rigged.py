"""The `dimts` command, rigged so that a test can catch a worker in the middle of a job.

A job stops after its real work, when its results are stored and the catalog does not know yet, for as long as a file
`hold-STAGE-ID` or `hold-STAGE` lies in $RIG. It says so with a file `held-STAGE-ID-PID`. Waits are shortened too.
"""

import asyncio
import dataclasses
import os
import signal
import sys
from functools import partial
from pathlib import Path

POLL_SECONDS = 4
LEASE_SECONDS = 12
DEADLY = "ገዳይ"  # the title of a recording that kills the detector


def main():
    from dimts.core.backends import kafka_bus
    from dimts.core.runtime import voice, worker

    rig = Path(os.environ["RIG"])
    worker.CLUSTER = dataclasses.replace(worker.CLUSTER, lease_seconds=LEASE_SECONDS)
    kafka_bus.Patience = partial(kafka_bus.Patience, session_seconds=8, poll_seconds=POLL_SECONDS)
    voice.ChildListener.warm_up = lambda _: asyncio.sleep(0)  # no query is spoken, and restarts are many
    construct = worker.Worker.__init__

    def with_rigged_handler(self, store, handler, *others, **named):
        handler.handle = partial(_rigged, rig, handler.stage, handler.handle)
        construct(self, store, handler, *others, **named)

    worker.Worker.__init__ = with_rigged_handler
    from dimts.cli.main import main as run

    return run()


async def _rigged(rig, stage, handle, record, progress):
    if stage == "detect" and record.title == DEADLY:
        os.kill(os.getpid(), signal.SIGKILL)
    name = f"{stage}-{record.id}"
    _note(rig, f"{name} {os.getpid()}")
    change = await handle(record, progress)
    while _is_held(rig, stage, name):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    return change


def _note(rig, line):
    with (rig / "begun").open("a") as journal:
        print(line, file=journal)


def _is_held(rig, stage, name):
    if is_held := (rig / f"hold-{stage}").exists() or (rig / f"hold-{name}").exists():
        (rig / f"held-{name}-{os.getpid()}").touch()
    return is_held


if __name__ == "__main__":
    sys.exit(main())
