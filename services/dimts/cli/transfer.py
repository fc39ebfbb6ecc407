"""`dimts export`, `dimts import` and `dimts restore`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.setup import set_up
from dimts.core.domain.errors import OutageError, UnreadableError

if TYPE_CHECKING:
    from dimts.backup.archive import ArchiveReader, Member
    from dimts.backup.importing import Imported
    from dimts.core.backends.opened import Backends

Archive = Annotated[Path, Parameter(allow_leading_hyphen=True)]


def export(archive: Archive, /, *, place: Place = DEFAULT_PLACE) -> None:
    """Write the whole collection as one archive, to move it or as a backup. Its services may go on running.

    Parameters
    ----------
    archive:
        The file to write, or - for standard output. An earlier archive is replaced once the new one is whole.
    """
    from dimts.backup import exporting
    from dimts.backup.files import writing
    from dimts.cli.accounts import counted, note
    from dimts.cli.bars import progress_bars
    from dimts.core.domain.recording import State

    with place.not_remote().open(existing=True) as backends, writing(archive) as stream, progress_bars() as show:
        states = exporting.export(backends.store, stream, lambda share: show("Exporting", share))
    others = {"unfinished": states[State.FOUND], "refused": states[State.REFUSED], "removed": states[State.REMOVED]}
    listed = "".join(f", {count:,} {word}" for word, count in others.items() if count)
    note(f"Exported {counted(states[State.SEARCHABLE] + states[State.TRANSCRIBED], 'recording')}{listed}.")


def import_(
    archive: Archive,
    /,
    *,
    keys: bool = False,
    removals: bool = False,
    check: bool = False,
    place: Place = DEFAULT_PLACE,
) -> None:
    """Merge an archive from `dimts export` into the collection. Nothing is recognised again.

    Parameters
    ----------
    archive:
        The file to read, or - for standard input.
    keys:
        Also let in the holders of the archive's API keys.
    removals:
        Also remove from this collection what the archive's has removed.
    check:
        Only see that the archive is whole.
    """
    from dimts.backup.archive import ArchiveReader
    from dimts.backup.files import reading
    from dimts.cli.accounts import note

    with reading(archive) as stream:
        if check:
            ArchiveReader(stream).check()
            note("The archive is whole.")
            return
        place, size = place.not_remote(), 0
        if stream.seekable():  # so that a damaged file changes nothing
            ArchiveReader(stream).check()
            size = stream.tell()
            stream.seek(0)
        reader = ArchiveReader(stream)
        with place.open() as backends:
            _build_index(backends)
            _print_imported(_imported(backends, reader, size, with_keys=keys, with_removals=removals))
            _finish(backends)


def restore(*, place: Place = DEFAULT_PLACE) -> int:
    """Bring back a lost catalog and index from the stored files: sources, recordings, removals and keys."""
    from dimts.backup import restoring
    from dimts.cli.accounts import complain, counted, note
    from dimts.core.domain.recording import State

    with _with_a_catalog(place.not_remote()) as backends:
        _build_index(backends)
        report = restoring.restore(backends.store)
        recordings, removals = report.recordings.total(), report.recordings[State.REMOVED]
        note(
            f"Restored {counted(report.sources, 'source')}, {counted(recordings - removals, 'recording')} "
            f"and {counted(removals, 'removal')}."
        )
        _finish(backends)
    for key in report.damaged:
        complain(f"the stored file {key} is damaged; `dimts import` of a backup brings back what it described")
    return 1 if report.damaged else 0


@contextmanager
def _with_a_catalog(place: Place) -> "Iterator[Backends]":
    """An emptied OpenSearch is set up again."""
    if place.cluster.given and not place.data:
        with place.cluster.open() as backends:
            set_up(backends, place.cluster.settings(), restoring=True)
    with place.open_as_it_is(existing=True) as backends:
        yield backends


def _imported(backends: "Backends", reader: "ArchiveReader", size: int, **options: bool) -> "Imported":
    from dimts.backup.importing import import_members
    from dimts.cli.bars import progress_bars

    def members() -> "Iterator[Member]":
        for member in reader.members(backends.store.scratch):
            show("Importing", size and reader.position / size)
            yield member

    try:
        with progress_bars() as show:
            return import_members(backends.store, members(), **options)
    except UnreadableError as error:
        raise UnreadableError(f"{error}. What came before that was imported") from error


def _build_index(backends: "Backends") -> None:
    """Or the indexer would do so later, from a fuller catalog, and then index each recording a second time."""
    from dimts.core.search import analysis
    from dimts.indexer.rebuild import rebuild

    with closing(backends.open_index()) as index, suppress(OutageError):  # an indexer may be at it already
        if index.snapshot().analyser != analysis.VERSION:
            rebuild(backends.store, index)


def _finish(backends: "Backends") -> None:
    from dimts.cli.accounts import counted, note
    from dimts.cli.repair import index_here
    from dimts.core.admin import status
    from dimts.core.domain.record import Stage
    from dimts.indexer.handler import renew_if_outdated

    with closing(backends.open_index()) as index:
        renew_if_outdated(backends.store, index)
    if waiting := status.backlog(backends.store).recordings[Stage.INDEX]:
        note(f"Bringing the index up to date for {counted(waiting, 'recording')}.")
    index_here(backends, {})  # on a cluster too, whose services may not have been started yet
    overview = status.overview(backends.store, examples=0)
    note(f"The collection has {counted(overview.searchable, 'searchable recording')}.")
    if overview.backlog and not backends.is_cluster:
        note("`dimts run` carries on with what is unfinished.")
    if overview.failed.count:
        note(f"`dimts status` lists {counted(overview.failed.count, 'failure')}.")


def _print_imported(report: "Imported") -> None:
    from dimts.backup.arrivals import Fate
    from dimts.cli.accounts import counted, note
    from dimts.core.domain.urls import public

    fates = report.recordings
    new = fates[Fate.SEARCHABLE] + fates[Fate.UNFINISHED]
    note(f"Imported {counted(new, 'recording')} and {counted(len(report.sources), 'source')}.")
    for count, said in (
        (fates[Fate.KNOWN] + fates[Fate.CORRECTED_TWICE], "Here already"),
        (fates[Fate.CORRECTED_TWICE], "Corrected in both places, where this collection's correction stands"),
        (fates[Fate.KEPT_OUT], "Left out, as they were removed here"),
        (fates[Fate.REMOVED], "Removed here, as they were removed there"),
        (fates[Fate.NOT_REMOVED], "Removed there but kept here, which --removals takes out"),
        (report.keys_left_out, "API keys left out, which --keys lets in"),
    ):
        if count:
            note(f"{said}: {count:,}.")
    for source in report.sources:
        if source not in report.paused:
            note(f"Source{' (paused)' * source.paused}: {public(source.location)}")
        elif source.is_local:
            note(f"Paused {source.location}. If its files are here too, `dimts add` with their path follows them.")
        else:
            note(f"Paused {public(source.location)}. It uses a private network: if that is here too, add it again.")
    for ban in report.bans_left_out:
        note(f"{ban.scope} was removed there, but is in use here. `dimts remove` would take it out.")
    if report.language_left_out:
        note("This collection keeps its own language model or terms.")
