"""How many threads heavy work may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

_CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")  # a container's, as "QUOTA PERIOD" or "max PERIOD"


def available_cores() -> int:
    """Those of the machine, within a container's CPU limit and within DIMTS_THREADS."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_LIMIT.read_text().split())
        limits.append(math.ceil(quota / period))
    with suppress(ValueError):
        limits.append(int(os.environ.get("DIMTS_THREADS", "")))
    return max(1, min(limits))
