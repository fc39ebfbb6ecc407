"""`dimts detect`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from dimts.cli.options import Json, Threads
from dimts.core.domain.recording import DEFAULT_MIN_AMHARIC_SHARE


def detect(
    files: list[Path],
    /,
    *,
    json: Json = False,
    min_amharic_share: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=1))] = (
        DEFAULT_MIN_AMHARIC_SHARE
    ),
    threads: Threads = None,
) -> int:
    """Say how much speech each file holds, how much of it is Amharic, and whether a crawl would keep it.

    Parameters
    ----------
    files:
        Audio or video, in any common format.
    json:
        Print one line a file, which also lists its speech, music and noise.
    min_amharic_share:
        The share of the speech, from 0 to 1, that must be Amharic.
    """
    from dimts.cli.detecting import detect_files
    from dimts.core.runtime.cores import available_cores
    from dimts.core.runtime.stopping import run_until_stopped

    return run_until_stopped(detect_files(files, min_amharic_share, threads or available_cores(), as_json=json))
