"""Gives the detector seeded mutations of small valid files in every format, and counts how each ends."""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

from dimts.core.domain.errors import UnreadableError
from dimts.core.runtime.child import Child
from dimts.detector.examination import examine
from dimts.detector.verdict import Policy

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.media import mutated, small_files


async def run(count, folder):
    files, outcomes, slowest = list(small_files().items()), Counter(), 0.0
    path, keep_all = folder / "mutant", Policy(overruled=True)  # so that the playback copy is written too
    with closing(Child(silence_seconds=60)) as child:
        for seed in range(count):
            kind, data = files[seed % len(files)]
            path.write_bytes(mutated(data, Random(seed)))
            start = time.perf_counter()
            try:
                await child.call(examine, lambda _: None, path, keep_all, playback=folder / "copy")
                outcomes["result"] += 1
            except UnreadableError:
                outcomes["reason"] += 1
            except Exception as error:
                outcomes["crash_or_hang"] += 1
                print(seed, kind, repr(error), *getattr(error, "__notes__", ()), file=sys.stderr)
            slowest = max(slowest, (time.perf_counter() - start) * bool(seed))  # the first one starts the child
    return {"crash_or_hang": 0, **outcomes, "formats": len(files), "slowest_seconds": round(slowest, 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3400)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(asyncio.run(run(parser.parse_args().count, Path(scratch)))))
