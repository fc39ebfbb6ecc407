"""The catalog and the index are lost, and the blobs remain."""

import asyncio
import shutil

import pytest

from dimts.backup.restoring import restore
from dimts.core.admin import removal, repair
from dimts.core.admin.corrections import correct
from dimts.core.admin.lookup import find_recording
from dimts.core.admin.sources import add_source, forget_source, pause_source
from dimts.core.domain import keys
from dimts.core.domain.copies import keep_copies
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import CrawlOptions
from dimts.core.runtime.api.keys import Role, create_key, list_keys, revoke_key
from dimts.indexer.handler import Indexer
from support.backups import FARMING, HEALTH, NEWS, STATION, captions, exported, imported, substance
from support.sites import crawl, feed, item, recordings


@pytest.fixture
def lost(tmp_path, collection_at):
    """Gives a collection with the blobs of the one named, and nothing else."""

    def blobs_of(name):
        shutil.copytree(tmp_path / name / "blobs", tmp_path / "lost" / "blobs")
        return collection_at("lost")

    return blobs_of


@pytest.mark.parametrize(
    "change",
    [
        lambda store: None,
        lambda store: removal.remove(store, NEWS, "asked"),
        lambda store: removal.remove(store, STATION),
        lambda store: (removal.remove(store, STATION), repair.accept(store, STATION)),
        lambda store: repair.accept(store, HEALTH),
        lambda store: repair.accept(store, NEWS),
        lambda store: correct(store, NEWS, captions("የታረመ ዜና")),
        lambda store: pause_source(store, STATION, paused=False),
        lambda store: add_source(store, STATION, CrawlOptions(depth=2)),
        lambda store: forget_source(store, STATION),
        lambda store: revoke_key(store, create_key(store, "gone", Role.PARTNER, 0)[0].id),
    ],
)
def test_a_change_is_safe_as_soon_as_it_is_made(laptop, lost, change):
    keep_copies(laptop.store, list_keys(laptop.store))  # of which the version that stored it made none
    change(laptop.store)
    restored = lost("laptop")  # before any indexer has seen the change
    assert not restore(restored.store).damaged
    for store in (laptop.store, restored.store):  # all that an indexer does to the blobs
        for recording in recordings(store):
            Indexer(store, None)._settle_blobs(recording)
    assert substance(restored.store) == substance(laptop.store)


def test_recordings_keep_their_addresses_and_a_second_restore_changes_nothing(laptop, lost):
    restored = lost("laptop")
    assert restore(restored.store).recordings == {State.SEARCHABLE: 2, State.REMOVED: 1}
    restored.settle()
    assert find_recording(restored.store, f"{STATION}farming.opus").id == FARMING
    before = recordings(restored.store)
    assert not restore(restored.store).recordings
    assert recordings(restored.store) == before


def test_a_download_that_waited_is_judged_without_being_fetched_again(other, lost, site):
    site["/feed"] = feed(item("/a.mp3", "a"))
    crawl(other.store, f"{site.url}/feed")
    restore((restored := lost("other")).store)
    site["/feed"] = feed(item("/a.mp3", "a"), item("/b.mp3", "b"))
    stages = {title: one.stage for title, one in crawl(restored.store).items()}
    assert stages == {"a": Stage.DETECT, "b": Stage.DETECT}
    assert site.paths.count("/a.mp3") == 1


def test_a_damaged_copy_is_named_and_the_rest_comes_back(laptop, lost):
    laptop.store.blobs.write(keys.recording(NEWS), b"\xff")
    laptop.store.blobs.write("recordings/.DS_Store", b"\0")
    report = restore(lost("laptop").store)
    assert (report.damaged, report.recordings.total()) == ([keys.recording(NEWS)], 2)


def test_a_recording_whose_files_are_partly_lost_keeps_the_rest(laptop, lost):
    archive = exported(laptop.store)
    for key in (keys.transcript, keys.spans):
        laptop.store.blobs.delete(key(NEWS))
    restore((restored := lost("laptop")).store)
    assert restored.store.find(Recording, NEWS).state == State.SEARCHABLE  # a refusal would delete its audio
    imported(restored.store, archive)
    restored.settle()
    assert len(restored.titles("በአዲስ አበባ ከተማ")) == 1


def test_nothing_is_added_to_a_lost_catalog(laptop, lost):
    with pytest.raises(InvalidError, match="dimts restore"):
        add_source(lost("laptop").store, STATION, CrawlOptions())


def test_a_slow_indexer_cannot_bring_back_what_another_has_removed(laptop, lost):
    stale = laptop.store.find(Recording, NEWS)
    slow = Indexer(laptop.store, laptop.index)
    entry = slow._entry(stale)
    removal.remove(laptop.store, NEWS)
    laptop.settle()
    asyncio.run(slow._commit_with_others(stale, entry))
    laptop.settle()
    assert not laptop.index.snapshot().sheets([NEWS])
    restore((restored := lost("laptop")).store)
    assert restored.store.find(Recording, NEWS).state == State.REMOVED
