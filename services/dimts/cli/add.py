"""`dimts add`, and the part of `dimts run` that keeps sources fresh."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dimts.cli.options import Engine, Model, Threads, chosen
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.remote import HERE, Remote
from dimts.core.domain.source import CrawlOptions

if TYPE_CHECKING:
    from dimts.core.backends.opened import Backends


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class AddFlags:
    delay: Annotated[float, Parameter(help="The least gap between requests to one host, in seconds.")] = 1.0
    depth: Annotated[int, Parameter(help="How many links away from a source to go.")] = 10
    discover: Annotated[bool, Parameter(help="Follow links to other sites, and stay in those in Amharic.")] = False
    video_platforms: Annotated[bool, Parameter(help="Take YouTube and the like through yt-dlp.")] = False
    contact: Annotated[str, Parameter(help="Your e-mail or web address, which sites see in the User-Agent.")] = ""
    allow_network: Annotated[
        tuple[str, ...], Parameter(help="A private network that links may lead to, such as 192.168.1.0/24.")
    ] = ()
    min_amharic_share: Annotated[
        float | None,
        Parameter(help="How much of its speech must be Amharic. Default: 0.6 for crawled audio, any for your own."),
    ] = None
    details: Annotated[Path | None, Parameter(help="A CSV of titles and dates for local files.")] = None

    def options(self) -> CrawlOptions:
        return CrawlOptions(
            delay_seconds=self.delay,
            depth=self.depth,
            discover=self.discover,
            video_platforms=self.video_platforms,
            contact=self.contact,
            allowed_networks=self.allow_network,
            min_amharic_share=self.min_amharic_share,
            details_path=os.path.abspath(self.details.expanduser()) if self.details else "",
        )


DEFAULT_FLAGS = AddFlags()


def add(
    source: list[str],
    /,
    *,
    flags: AddFlags = DEFAULT_FLAGS,
    place: Place = DEFAULT_PLACE,
    engine: Engine = None,
    model: Model = None,
    threads: Threads = None,
    remote: Remote = HERE,
) -> int:
    """Make the speech in sites, feeds, files and folders searchable, then exit.

    Stop it at any time: the same command carries on, and later finds what is new.

    Parameters
    ----------
    source:
        Addresses, files, folders, or lists of them (.txt or .opml).
    """
    if remote.server:
        from dimts.cli.sending import send_sources

        return send_sources(remote, source, flags.options())

    from dimts.cli.adding import Job
    from dimts.cli.pipeline import processing_unless_elsewhere
    from dimts.core.runtime.stopping import run_until_stopped

    async def work(backends: "Backends") -> int:
        async with processing_unless_elsewhere(backends, chosen(engine, model), threads):
            return await Job(backends).run(source, flags.options())

    with place.open() as backends:
        return run_until_stopped(work(backends))


async def keep_fresh(backends: "Backends", sources: list[str], flags: AddFlags) -> None:
    """Add the sources, then keep every source of the collection fresh until cancelled. Call it inside `processing`."""
    from dimts.cli.adding import Job

    await Job(backends).run_for_ever(sources, flags.options())
