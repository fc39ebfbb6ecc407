"""Merges an archive into a collection. Stopped anywhere, it leaves a sound collection, and can be run again."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address
from itertools import groupby

from msgspec.structs import replace

from dimts.backup import layout, screening
from dimts.backup.archive import Member
from dimts.backup.arrivals import Arrivals, Fate
from dimts.backup.merging import NO_AUDIO, merge_key, seed_if_needed
from dimts.core.admin.hosts import wake
from dimts.core.admin.lookup import ban_on, is_web
from dimts.core.admin.repair import is_banned
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Episode
from dimts.core.domain.copies import at_rest, keep_copies
from dimts.core.domain.errors import UnreadableError
from dimts.core.domain.host import Host
from dimts.core.domain.parallel import for_each, in_parallel
from dimts.core.domain.ports import R
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.store import Store
from dimts.core.runtime.api.keys import Key
from dimts.core.speech.adopted import FORMAT, Adopted, adopt, adopted
from dimts.core.speech.favoured import MOST_WORDS

_LOOSE_BLOB = re.compile(r"(?:page-text|captions)/([0-9a-f]{2})/\1[0-9a-f]{6,62}(?:\.txt)?")
_MODEL_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*", re.ASCII)


@dataclass(slots=True)
class Imported:
    recordings: Counter[Fate] = field(default_factory=Counter)
    sources: list[Source] = field(default_factory=list)  # the new ones
    paused: list[Source] = field(default_factory=list)  # those of them that speak of the other machine
    bans_left_out: list[Ban] = field(default_factory=list)
    keys_left_out: int = 0
    language_left_out: bool = False


def import_members(
    store: Store, members: Iterable[Member], *, with_keys: bool = False, with_removals: bool = False
) -> Imported:
    return _Import(store, with_keys).run(members, with_removals)


class _Import:
    def __init__(self, store: Store, with_keys: bool) -> None:
        self._store = store
        self._with_keys = with_keys
        self._report = Imported()
        self._bans = {ban.id: ban for ban in store.every(Ban, {})}  # those that the archive has not obeyed already
        self._sources: dict[str, Source] = {}  # the archive's, as they are followed here
        self._model: Member | None = None

    def run(self, members: Iterable[Member], with_removals: bool) -> Imported:
        """Runs of recordings and of blobs are stored in parallel. Everything else waits for what came before it."""
        bans = self._bans.values()  # a view, which the archive's own bans leave when they come
        arrivals = Arrivals(self._store, bans, with_removals=with_removals)
        for take, run in groupby(_gathered(members), key=lambda group: _kind_of(group[0])):
            if take == "recording":
                self._report.recordings.update(in_parallel(arrivals.take, run))
            elif take == "blob":
                for_each(self._take_blob, (member for (member,) in run))
            else:
                for (member,) in run:
                    self._take(member)
        for source in self._sources.values():
            seed_if_needed(self._store, source)
        return self._report

    def _take(self, member: Member) -> None:
        def records(kind: type[R], take: Callable[[list[R]], None]) -> tuple[str, Callable[[], None]]:
            return f"{layout.RECORDS}{kind.TABLE}/", lambda: take(screening.records(member, kind))

        for prefix, take in (
            records(Key, self._take_keys),
            records(Ban, self._take_bans),
            records(Source, self._take_sources),
            records(Address, self._take_addresses),
            records(Episode, self._take_episodes),
            records(Host, self._take_hosts),
            (layout.LANGUAGE_MODEL, partial(setattr, self, "_model", member)),
            (layout.LANGUAGE_CHOICE, partial(self._take_language, member)),
        ):
            if member.name.startswith(prefix):
                return take()
        raise screening.refused(member, "no such thing belongs here")

    def _take_keys(self, theirs: list[Key]) -> None:
        for key in theirs:
            is_here = merge_key(self._store, at_rest(key), may_add=self._with_keys)
            self._report.keys_left_out += not (is_here or key.revoked_at)

    def _take_bans(self, theirs: list[Ban]) -> None:
        """Not one that reaches what this collection follows or keeps: deleting that is for its operator to ask."""
        new = [at_rest(ban) for ban in theirs if not self._bans.pop(ban.id, None)]
        in_use = {ban.id for source in self._store.every(Source, {}) for ban in new if ban_on(source.location, [ban])}
        for recording in self._store.every(Recording, {}) if new else ():
            in_use |= {ban.id for ban in new if recording.state != State.REMOVED and is_banned(recording, ban)}
        self._report.bans_left_out += [ban for ban in new if ban.id in in_use]
        keep_copies(self._store, self._create([ban for ban in new if ban.id not in in_use]))

    def _take_sources(self, theirs: list[Source]) -> None:
        wanted = [source for source in theirs if not ban_on(source.location, self._bans.values())]
        created = self._create([_moved(source) for source in wanted])
        keep_copies(self._store, created)
        were_running = {source.id for source in wanted if not source.paused}
        self._report.sources += created
        self._report.paused += [source for source in created if source.paused and source.id in were_running]
        self._sources |= self._store.catalog.table(Source).get([source.id for source in wanted])

    def _take_addresses(self, theirs: list[Address]) -> None:
        wanted = [
            address
            for address in theirs
            if (source := self._sources.get(address.source_id)) and screening.belongs_to(address, source)
        ]
        found = self._store.recordings.get([address.recording_id for address in wanted if address.recording_id])
        # Any other was made after the export had passed its place, or came without its audio.
        here = {"", *(recording.id for recording in found.values() if recording.reason != NO_AUDIO)}
        self._create([one if one.recording_id in here else one.forgotten().waiting() for one in wanted])

    def _take_episodes(self, theirs: list[Episode]) -> None:
        self._create([episode for episode in theirs if episode.source_id in self._sources])

    def _take_hosts(self, theirs: list[Host]) -> None:
        followed = {host.id: ids for host in theirs if (ids := self._sources.keys() & host.source_ids)}
        self._create([replace(host.queued(Stage.DONE), source_ids=()) for host in theirs if host.id in followed])
        wake(self._store, followed)

    def _take_blob(self, member: Member) -> None:
        url = screening.contents(member).partition(b"\n")[0].decode(errors="replace")
        url = (is_web(url) and member.name.startswith(keys.PAGE_TEXT) and urls.resolve(url)) or ""
        if self._store.has(member.name) or (url and ban_on(url, self._bans.values())):
            member.path.unlink()
        else:
            self._store.blobs.move_in(member.name, member.path)

    def _take_language(self, member: Member) -> None:
        """The collection keeps a model of its own, and favours the terms of both."""
        ours = adopted(self._store.blobs)
        for theirs in screening.values(member, Adopted):
            if theirs.format != FORMAT:
                raise UnreadableError("its language model is from a newer dimts; upgrade to import it")
            if theirs.model and not (self._model and _MODEL_NAME.fullmatch(theirs.model)):
                raise screening.refused(member, "it names no model of the archive")
            terms = tuple(dict.fromkeys(ours.favoured + theirs.favoured))
            terms = terms if len(" ".join(terms).split()) <= MOST_WORDS else ours.favoured
            both = replace(ours if ours.model else theirs, favoured=terms)
            self._report.language_left_out = theirs.model not in ("", both.model) or not {*theirs.favoured} <= {*terms}
            if both != ours:
                adopt(self._store.blobs, both, self._model.path if self._model and both.model != ours.model else None)
        if self._model:
            self._model.path.unlink(missing_ok=True)

    def _create(self, records: list[R]) -> list[R]:
        return self._store.catalog.table(type(records[0])).create(records) if records else []


def _moved(source: Source) -> Source:
    """A path or a private network may be another thing here, so the operator has to ask for it again."""
    if source.is_local or source.options.allowed_networks or _looks_private(urls.endpoint(source.location)[0]):
        source = replace(source, paused=True, options=replace(source.options, allowed_networks=()))
    return at_rest(replace(source, imported=True))


def _looks_private(name: str) -> bool:
    """The guard stops the others, but would skip their addresses where a pause keeps them waiting."""
    with suppress(ValueError):
        return not ip_address(name).is_global
    return "." not in name


def _gathered(members: Iterable[Member]) -> Iterator[list[Member]]:
    """A recording together with its blobs, and every other member alone."""
    group: list[Member] = []
    expected: set[str] = set()
    for member in members:
        if member.name in expected:
            expected.remove(member.name)
            group.append(member)
            continue
        if group:
            yield group
        group = [member]
        recording_id = keys.id_in(member.name) if _kind_of(member) == "recording" else ""
        expected = {key(recording_id) for key in layout.RECORDING_BLOBS if recording_id}
    if group:
        yield group


def _kind_of(member: Member) -> str:
    if member.name.startswith(keys.RECORDINGS):
        return "recording"
    return "blob" if _LOOSE_BLOB.fullmatch(member.name) else "other"
