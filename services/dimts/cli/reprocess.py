"""`dimts reprocess`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dimts.cli.options import Engine, Model, Threads, chosen
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.core.domain.errors import InvalidError

if TYPE_CHECKING:
    from dimts.asr.handler import Transcriber


def reprocess(
    *,
    place: Place = DEFAULT_PLACE,
    engine: Engine = None,
    model: Model = None,
    threads: Threads = None,
    everything: Annotated[bool, Parameter(name="--all")] = False,
) -> int:
    """Transcribe stored recordings again with the current models. They stay searchable meanwhile.

    Parameters
    ----------
    everything:
        Also those that the current models made. Publishers' and corrected transcripts are always left.
    """
    import asyncio
    import sys

    from dimts.asr.backlog import queue_outdated, unfinished
    from dimts.cli.bars import progress_bars
    from dimts.cli.pipeline import transcribing
    from dimts.core.backends.opened import Backends
    from dimts.core.runtime.stopping import run_until_stopped

    async def work(backends: Backends) -> int:
        store = backends.store
        async with transcribing(backends, chosen(engine, model), threads) as transcriber:
            models = await _models_in_use(transcriber, backends.is_cluster, everything)
            left = queued = await asyncio.to_thread(queue_outdated, store, models, everything=everything)
            total_ms = sum(recording.duration_ms for recording in queued)
            with progress_bars() as show:
                while not all(recording.dead for recording in left):
                    await asyncio.sleep(0.5 + len(left) / 5000)
                    left = await asyncio.to_thread(unfinished, store, left)
                    show("Reprocessing", 1 - sum(r.duration_ms * (1 - r.progress) for r in left) / max(1, total_ms))
        print(f"Transcribed {len(queued) - len(left)} recordings again with {models}.", file=sys.stderr)
        for recording in left:
            print(f"{recording.id} keeps its old transcript: {recording.failure}", file=sys.stderr)
        return 1 if left else 0

    with place.not_remote().open(existing=bool(place.data)) as backends:
        return run_until_stopped(work(backends))


async def _models_in_use(transcriber: "Transcriber", is_cluster: bool, everything: bool) -> str:
    """They are named by loading them, and a cluster's may load only where its asr service runs."""
    if is_cluster and everything:
        return "the cluster's models"
    try:
        return await transcriber.use_model(None)
    except InvalidError as error:
        if not is_cluster:
            raise
        raise InvalidError(
            f"the cluster's model does not load here ({error.__cause__}), so its transcripts cannot be told from "
            "older ones: run this where the asr service runs, or give --all"
        ) from error
