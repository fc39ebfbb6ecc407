"""What an archive carries, and how it merges."""

import shutil

from msgspec.structs import replace

from dimts.backup.arrivals import Fate
from dimts.core.admin import removal, repair
from dimts.core.admin.corrections import correct
from dimts.core.admin.lookup import find_recording, source_named
from dimts.core.admin.sources import add_source, pause_source
from dimts.core.domain import keys, urls
from dimts.core.domain.address import Address, Episode, Lane
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.source import Ban, CrawlOptions, Source
from dimts.core.runtime.api.keys import Role, create_key, revoke_key, valid_key
from dimts.core.speech.adopted import Adopted, adopt, adopted
from support.backups import FARMING, HEALTH, NEWS, STATION, captions, exported, imported, substance
from support.collection import id_of
from support.sites import StandInResolver, crawl, fate, feed, item, recordings, sound


def move(source, target, **options):
    report = imported(target.store, exported(source.store), **options)
    target.settle()
    return report


def found(collection, query):
    reply = collection.search(query)
    return [result.recording.id for result in reply.results if not reply.partial]


def state(collection, recording_id):
    return collection.store.find(Recording, recording_id).state


def test_everything_arrives_and_a_second_import_changes_nothing(laptop, other):
    (laptop.store.scratch / "model").write_bytes(b"a model")
    adopt(laptop.store.blobs, Adopted("ours-1", ("ይርጋጨፌ",)), laptop.store.scratch / "model")
    assert move(laptop, other, with_keys=True).recordings == {Fate.SEARCHABLE: 2, Fate.NOTED: 1}
    assert substance(other.store) == substance(laptop.store)
    assert found(other, "በይርጋጨፌ") == [FARMING]
    assert find_recording(other.store, f"{STATION}news.opus").id == NEWS

    before = recordings(other.store)
    assert move(laptop, other, with_keys=True).recordings == {Fate.KNOWN: 3}
    assert recordings(other.store) == before
    assert not list(other.store.scratch.iterdir())


def test_a_collection_with_content_keeps_all_of_it(laptop, other):
    other.add(ours="ሰላም ለሁላችሁ ይሁን")
    (other.store.scratch / "model").write_bytes(b"ours")
    adopt(other.store.blobs, Adopted("ours", ("ጎንደር",)), other.store.scratch / "model")
    (laptop.store.scratch / "model").write_bytes(b"theirs")
    adopt(laptop.store.blobs, Adopted("theirs", ("ይርጋጨፌ",)), laptop.store.scratch / "model")
    assert move(laptop, other).language_left_out
    assert adopted(other.store.blobs) == Adopted("ours", ("ጎንደር", "ይርጋጨፌ"))
    assert (found(other, "ለሁላችሁ"), found(other, "በይርጋጨፌ")) == ([id_of("ours")], [FARMING])
    # Whoever watches this collection is told of the newcomers.
    assert other.store.find(Recording, NEWS).searchable_at > other.store.find(Recording, id_of("ours")).searchable_at


def test_corrections_travel_but_never_replace_one(laptop, other):
    move(laptop, other)
    correct(other.store, FARMING, captions("የራሳችን እርማት"))
    correct(laptop.store, NEWS, captions("የእነሱ ማስተካከያ"))
    assert move(laptop, other).recordings[Fate.CORRECTED_TWICE] == 1
    assert (found(other, "እርማት"), found(other, "ማስተካከያ")) == ([FARMING], [NEWS])
    assert other.store.find(Recording, NEWS).corrected


def test_an_old_archive_never_brings_back_what_was_removed(laptop):
    old = exported(laptop.store)
    removal.remove(laptop.store, NEWS)
    laptop.settle()
    before = substance(laptop.store)
    assert imported(laptop.store, old).recordings[Fate.KEPT_OUT] == 1
    laptop.settle()
    assert substance(laptop.store) == before
    assert not found(laptop, "በአዲስ አበባ ከተማ")


def test_nor_another_quality_of_it(laptop, other):
    twin = other.submit("twin", "ሰላም ለሁላችሁ ይሁን")
    other.store.blobs.write(keys.fingerprint(twin), laptop.store.blobs.read(keys.fingerprint(HEALTH)))
    assert move(other, laptop).recordings == {Fate.KEPT_OUT: 1}
    assert HEALTH in laptop.store.find(Recording, twin).reason
    assert not laptop.store.has(keys.transcript(twin))


def test_nor_anything_of_a_removed_site(laptop, other):
    other.submit("ours", "ሰላም", source_url=f"{STATION}ours.mp3")
    removal.remove(other.store, STATION)
    move(laptop, other)
    assert {recording.state for recording in recordings(other.store)} == {State.REMOVED}
    assert not [*other.store.every(Source, {}), *other.store.every(Address, {})]
    assert not [key for key in other.store.blobs.keys("") if key.startswith(("page-text", "playback", "transcripts"))]


def test_a_removal_travels_when_asked_unless_it_was_undone_since(laptop, other):
    move(laptop, other)
    removal.remove(laptop.store, NEWS, "asked")
    removal.remove(laptop.store, FARMING)
    repair.accept(other.store, FARMING)
    assert Fate.NOT_REMOVED in move(laptop, other).recordings
    assert state(other, NEWS) == State.SEARCHABLE
    assert move(laptop, other, with_removals=True).recordings[Fate.REMOVED] == 1
    assert (state(other, NEWS), state(other, FARMING)) == (State.REMOVED, State.SEARCHABLE)
    assert not other.store.has(keys.playback(NEWS))


def test_a_ban_deletes_nothing_that_the_archive_does_not_name(laptop, other):
    ours = other.submit("ours", "ሰላም", source_url=f"{STATION}private/ours.mp3")
    assert len(move(laptop, other).bans_left_out) == 1
    assert state(other, ours) == State.SEARCHABLE
    assert not list(other.store.every(Ban, {}))


def test_keys_come_when_asked_for_and_revocations_always(collection_at, other):
    first = collection_at("first")
    key, secret = create_key(first.store, "ours", Role.OPERATOR, 0)
    assert move(first, other).keys_left_out == 1
    assert not valid_key(other.store, secret)
    old = exported(first.store)
    imported(other.store, old, with_keys=True)
    assert valid_key(other.store, secret)
    revoke_key(first.store, key.id)
    move(first, other)
    imported(other.store, old, with_keys=True)
    assert not valid_key(other.store, secret)


def test_an_import_mends_a_lost_file(laptop):
    archive, before = exported(laptop.store), substance(laptop.store)
    laptop.store.blobs.delete(keys.playback(NEWS))
    laptop.store.blobs.delete(keys.transcript(NEWS))
    imported(laptop.store, archive)
    assert substance(laptop.store) == before


def test_a_crawl_carries_on_without_downloading_anything_twice(collection_at, other, site):
    first = collection_at("first")
    site["/feed"] = feed(item("/a.mp3?v=1", "a", guid="a"))
    crawl(first.store, f"{site.url}/feed")
    imported(other.store, exported(first.store))
    assert [(one.stage, other.store.has(keys.download(one.id))) for one in recordings(other.store)] == [
        (Stage.DETECT, True)
    ]
    assert len(list(other.store.every(Episode, {}))) == 1

    site["/feed"] = feed(item("/a.mp3?v=2", "a", guid="a"), item("/b.mp3", "b", guid="b"))
    pause_source(other.store, f"{site.url}/feed", paused=False)
    assert crawl(other.store, until=lambda: len(recordings(other.store)) == 2).keys() == {"a", "b"}
    assert [path for path in site.paths if ".mp3" in path] == ["/a.mp3?v=1", "/b.mp3"]


def test_work_that_moves_on_during_the_export_is_not_lost(laptop, other, monkeypatch):
    """The scan shows one recording as it was long ago, and misses another altogether."""
    scan = laptop.store.recordings.scan

    def stale(*args, **options):
        waiting = {"state": State.FOUND, "stage": Stage.DETECT, "duration_ms": 0}
        return [replace(one, **waiting) for one in scan(*args, **options) if one.id == NEWS]

    monkeypatch.setattr(laptop.store.recordings, "scan", stale)
    move(laptop, other)
    assert found(other, "በአዲስ አበባ ከተማ") == [NEWS]
    assert other.store.find(Address, urls.address_id(f"{STATION}farming.opus")).lane == Lane.DOWNLOADS


def test_local_files_need_not_be_on_the_other_machine(collection_at, other, tmp_path):
    first, folder = collection_at("first"), tmp_path / "tapes"
    folder.mkdir()
    (folder / "a.wav").write_bytes(sound("a"))
    crawl(first.store, folder)
    archive = exported(first.store)
    moved = shutil.move(folder, tmp_path / "elsewhere")

    assert [source.location for source in imported(other.store, archive).paused] == [str(folder)]
    (waiting,) = recordings(other.store)
    with other.store.original(waiting) as path:
        assert (waiting.stage, content_id(path)) == (Stage.DETECT, waiting.id)
    assert [(one.id, one.local_path) for one in crawl(other.store, moved).values()] == [
        (waiting.id, str(moved / "a.wav"))
    ]


def test_a_windows_folder_is_still_named_by_its_path(collection_at, other):
    first, path = collection_at("first"), r"D:\Radio\1998"
    first.store.submit(Source(id=urls.file_id(path), location=path))
    tape = first.submit("tape", "ሰላም", source_id=urls.file_id(path), local_path=rf"{path}\a.wav")
    move(first, other)
    assert source_named(other.store, path).paused
    assert removal.remove(other.store, path) == 1
    assert state(other, tape) == State.REMOVED


def test_leave_to_enter_a_private_network_does_not_travel(collection_at, other, site):
    first = collection_at("first")
    add_source(first.store, site.url, CrawlOptions(allowed_networks=("127.0.0.0/8",)))
    (source,) = move(first, other).paused
    assert not pause_source(other.store, source.id, paused=False).options.allowed_networks


def test_nor_does_an_imported_name_open_one_until_it_is_added_again(collection_at, other, site):
    first, url, resolver = (
        collection_at("first"),
        f"http://inside.test:{site.port}/a.mp3",
        StandInResolver(inside="127.0.0.1"),
    )
    add_source(first.store, url, CrawlOptions(delay_seconds=0))
    move(first, other)
    assert not crawl(other.store, resolver=resolver)
    assert "private network" in fate(other.store, url).reason
    assert not site.requests
    assert crawl(other.store, url, resolver=resolver)
