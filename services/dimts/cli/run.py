"""`dimts run`: the main job."""

from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter
from platformdirs import user_cache_path

from dimts.cli.add import DEFAULT_FLAGS, AddFlags, keep_fresh
from dimts.cli.options import Engine, Model, Threads, chosen
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.serve import ServeFlags, serving
from dimts.core.domain.errors import InvalidError
from dimts.core.speech import bundled

_SERVE_DEFAULTS = ServeFlags()


def run(
    *sources: str,
    sample: bool = False,
    place: Place = DEFAULT_PLACE,
    engine: Engine = None,
    model: Model = None,
    threads: Threads = None,
    adding: AddFlags = DEFAULT_FLAGS,
    serve: Annotated[ServeFlags, Parameter(name="*")] = _SERVE_DEFAULTS,
) -> None:
    """Serve the search page at once, while adding the sources and keeping every source fresh.

    Parameters
    ----------
    sources:
        Sites, feeds, files and folders. Those added earlier need not be named again.
    sample:
        Try dimts on a minute of synthetic speech, in a collection of its own.
    """
    from dimts.cli.pipeline import processing
    from dimts.core.backends.opened import Backends
    from dimts.core.runtime.stopping import run_until_stopped

    model = chosen(engine, model)
    if sample:
        if sources:
            raise InvalidError("--sample has a collection of its own; leave it out to add your sources")
        sources, place = (str(bundled.SAMPLE),), Place(user_cache_path("dimts", appauthor=False) / "sample")

    async def work(backends: Backends) -> None:
        async with serving(backends, serve) as address:
            print(f"Search page: {address}", flush=True)
            if sample:
                print(
                    f"The sample is synthetic speech. Try {bundled.SAMPLE_QUERY}, or addis abeba.",
                    flush=True,
                )
            async with processing(backends, model, threads):
                await keep_fresh(backends, list(sources), adding)

    serve.start_logging("run")
    with place.open() as backends, suppress(KeyboardInterrupt):
        run_until_stopped(work(backends))
