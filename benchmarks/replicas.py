"""How much more two asr replicas transcribe than one, with a core each, on real Kafka, OpenSearch and S3. Linux only.

The servers and this script are not pinned, so on a machine of two cores they take their time from the replicas.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, nullcontext
from pathlib import Path

import msgspec

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from tools.cluster.servers import Servers, running  # noqa: E402
from tools.cluster.services import DIMTS, Service  # noqa: E402
from transcribe import programme  # noqa: E402

from dimts.core.backends.cluster import open_cluster  # noqa: E402
from dimts.core.domain import keys  # noqa: E402
from dimts.core.domain.record import Stage  # noqa: E402
from dimts.core.domain.recording import Recording, State  # noqa: E402
from dimts.core.domain.spans import Sound, Span  # noqa: E402
from dimts.core.domain.store import Store  # noqa: E402
from support.cluster import cleared_afterwards, fresh_variables  # noqa: E402


def transcribed(store: Store, audio: bytes, minutes: int, count: int) -> float:
    """Queues copies of the programme as the detector would. Returns the seconds until the last has its transcript."""
    records = [Recording(id=uuid.uuid4().hex[:24], duration_ms=60_000 * minutes) for _ in range(count)]
    for record in records:
        store.blobs.write(keys.download(record.id), audio)
        store.blobs.write(keys.spans(record.id), msgspec.json.encode([Span(Sound.SPEECH, 0, record.duration_ms)]))
    began = time.time()
    store.announce(store.recordings.create([record.queued(Stage.TRANSCRIBE) for record in records]))
    while True:
        time.sleep(2)
        now = store.recordings.get([record.id for record in records]).values()
        if failed := [one.failure or one.reason for one in now if one.dead or one.state == State.REFUSED]:
            sys.exit(f"a recording failed: {failed[0]}")
        if all(one.stage == Stage.INDEX for one in now):
            return max(one.due for one in now) - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"))
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "dimts-programmes")
    parser.add_argument("--servers", type=Path, help="the folder of a running `python -m tools.cluster`")
    parser.add_argument("--minutes", type=int, default=3, help="of each recording")
    parser.add_argument("--recordings", type=int, default=12, help="for each replica")
    given = parser.parse_args()
    audio = programme(given.corpora / "speech/alffa-dev", given.minutes, given.cache).read_bytes()

    with ExitStack() as stack:
        servers = stack.enter_context(nullcontext(Servers(given.servers)) if given.servers else running())
        variables = fresh_variables(servers)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store = stack.enter_context(open_cluster(stack.enter_context(cleared_afterwards(variables)), folder)).store
        subprocess.run([*DIMTS, "setup"], env=os.environ | variables, check=True)
        replicas = [
            Service("asr", variables, folder, "--threads=1", program=("taskset", "-c", str(core), *DIMTS), replica=core)
            for core in sorted(os.sched_getaffinity(0))[:2]
        ]
        for replica in replicas:
            replica.launch()
            stack.callback(replica.stop)
        for replica in replicas:
            replica.wait_until_ready()
        while not all('"outcome": "done"' in replica.output() for replica in replicas):  # each loads its models
            transcribed(store, audio, given.minutes, 2)

        speeds = {}
        for count in (2, 1):
            recordings = count * given.recordings
            speeds[count] = 60 * given.minutes * recordings / transcribed(store, audio, given.minutes, recordings)
            replicas[1].stop()

    times_real_time = {"one_replica": round(speeds[1], 1), "two_replicas": round(speeds[2], 1)}
    print(json.dumps({"times_real_time": times_real_time, "ratio": round(speeds[2] / speeds[1], 2)}))


if __name__ == "__main__":
    main()
