"""The indexer and the embedded index: changes, removals, several writers, and rebuilding."""

import asyncio
import gc
import json
import shutil

import msgspec
import pytest
from msgspec.structs import replace

from dimts.core.backends.tantivy_index import TantivyIndex
from dimts.core.backends.tantivy_snapshot import TantivySnapshot
from dimts.core.domain import keys
from dimts.core.domain.errors import OutageError, PermanentError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.runtime.worker import Worker
from dimts.core.search import analysis
from dimts.core.search.tree import AllOf, Field, Filter, Order, Run
from dimts.indexer import rebuild as rebuilding
from dimts.indexer.handler import Indexer
from dimts.indexer.rebuild import rebuild
from dimts.query.search.values import SearchRequest
from support.collection import Collection, id_of, misheard, written


def change(collection, name, **facts):
    collection.store.update(Recording, id_of(name), lambda now: replace(now, **facts).queued(Stage.INDEX))


def test_a_worker_takes_many_recordings_through_few_commits(collection, store, monkeypatch):
    ids = [collection.submit(f"r{number}", "ሰላም ዓለም") for number in range(20)]
    store.blobs.write(keys.download(ids[0]), b"sound")
    commits, write = [], collection.index.write
    monkeypatch.setattr(collection.index, "write", lambda *changes: commits.append(write(*changes)))

    async def work():
        worker = asyncio.create_task(Worker(store, Indexer(store, collection.index)).run())
        while any(record.stage != Stage.DONE for record in store.recordings.get(ids).values()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        worker.cancel()
        await asyncio.gather(worker, return_exceptions=True)

    asyncio.run(work())
    records = store.recordings.get(ids)
    assert len(commits) <= 3
    assert len(collection.titles("ሰላም")) == len({record.searchable_at for record in records.values()}) == 20
    copy = msgspec.json.decode(store.blobs.read(keys.recording(ids[0])), type=Recording)
    assert (copy.state, copy.searchable_at) == (State.SEARCHABLE, records[ids[0]].searchable_at)
    assert not list(store.blobs.keys("downloads/"))


def test_a_new_title_or_transcript_replaces_the_old_and_keeps_the_first_time(collection, store, tmp_path):
    first = collection.add(old="ሰላም ዓለም").search("ሰላም").results[0].recording
    (sheets,) = tmp_path.rglob("sheets")
    size = sheets.stat().st_size
    change(collection, "old", title="fresh")
    collection.settle()
    assert (collection.titles("ሰላም"), collection.titles("old"), sheets.stat().st_size) == (["fresh"], [], size)

    store.blobs.write(keys.transcript(first.id), written("ቡና ተፈላ").to_bytes())
    change(collection, "old")
    collection.settle()
    assert not collection.titles("ሰላም")
    assert collection.search("ቡና").results[0].recording.searchable_at == first.searchable_at


def test_a_rebuild_keeps_a_correction(collection, store):
    store.blobs.write(keys.correction(collection.submit("one", "ሰላም ዓለም")), written("ቡና ተፈላ").to_bytes())
    collection.settle()
    rebuild(store, collection.index)
    assert (collection.titles("ቡና"), collection.titles("ሰላም")) == (["one"], [])


def test_a_recording_that_is_replaced_between_pages_keeps_its_place(collection, store):
    first = collection.add(often="ሰላም ሰላም", once="ሰላም ዓለም").search("ሰላም", page_size=1)
    store.blobs.write(keys.transcript(id_of("once")), written("ሰላም ኢትዮጵያ").to_bytes())
    change(collection, "once")
    collection.settle()
    assert collection.titles("ሰላም", page_token=first.next_page_token) == ["once"]


@pytest.mark.parametrize("state", [State.REMOVED, State.REFUSED])
def test_a_dropped_recording_is_hidden_at_once_and_then_erased(collection, store, tmp_path, state):
    collection.add(gone=misheard("ሰላም ምስጢር", "ሰላም ምስጢር"), kept="ሰላም ዓለም")
    for key in (keys.playback, keys.spans, keys.captions, keys.download, keys.correction, keys.fingerprint):
        store.blobs.write(key(id_of("gone")), b"x")
    change(collection, "gone", state=state)
    assert collection.titles("ሰላም") == ["kept"]
    collection.settle()
    assert collection.search("ሰላም").total_size == 1
    assert collection.index.snapshot().passage_count == 0
    assert (collection.searcher.complete("ምስ"), collection.search("ምስጢሮ").suggestion) == ([], "")
    left = {key.split("/")[0] for key in store.blobs.keys("") if id_of("gone") in key}
    assert left == {"recordings"} | ({keys.fingerprint("ab").split("/")[0]} if state == State.REMOVED else set())
    assert "ምስጢር".encode() not in next(tmp_path.rglob("sheets")).read_bytes()


def test_a_missing_transcript_is_a_plain_reason(collection, store):
    store.blobs.delete(keys.transcript(collection.submit("lost", "ሰላም")))
    with pytest.raises(PermanentError, match="transcript is missing"):
        collection.settle()


def test_a_reopened_index_takes_more_and_another_reader_sees_it(collection, store, tmp_path):
    assert not collection.titles("ሰላም")
    collection.add(first="ሰላም ዓለም")
    Collection(store, tmp_path / "data").add(second="ሰላም ኢትዮጵያ")
    assert set(collection.titles("ሰላም")) == {"first", "second"}


def test_during_a_rebuild_searches_go_on_and_other_writers_wait_their_turn(collection, store, tmp_path):
    other = Collection(store, tmp_path / "data").add(first="ሰላም ዓለም")
    seen = []

    def meanwhile(_):
        if not seen:
            seen.append(other.titles("ሰላም"))
            other.submit("second", "ሰላም ኢትዮጵያ")
            with pytest.raises(OutageError, match="another dimts command"):
                other.settle()

    rebuild(store, collection.index, progress=meanwhile)
    other.settle()
    assert seen == [["first"]]
    assert set(other.titles("ሰላም")) == {"first", "second"}
    assert len(list(tmp_path.rglob("build-*"))) == 1


def test_an_interrupted_rebuild_leaves_the_old_index(collection, store, tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuild(store, collection.add(first="ሰላም ዓለም").index, progress=interrupt)
    assert collection.add(second="ሰላም").titles("ሰላም") == ["second", "first"]
    assert len(list(tmp_path.rglob("build-*"))) == 1


@pytest.mark.parametrize("processes", [1, 2])
def test_a_rebuild_reports_what_it_cannot_read_and_keeps_the_rest(collection, store, monkeypatch, processes):
    monkeypatch.setattr(rebuilding, "RECORDINGS_A_PROCESS", 1)
    monkeypatch.setattr(rebuilding, "available_cores", lambda: processes)
    before = collection.add(good="ሰላም ዓለም", damaged="ሰላም", lost="ሰላም").search("ዓለም").results[0]
    store.blobs.write(keys.transcript(id_of("damaged")), b"\xc1")
    store.blobs.delete(keys.transcript(id_of("lost")))
    report = rebuild(store, collection.index)
    assert (report.recordings, report.left_out.keys()) == (1, {id_of("damaged"), id_of("lost")})
    after = collection.search("ዓለም").results[0]
    assert (after.recording, after.matches) == (before.recording, before.matches)


def test_another_analyser_is_noticed_and_the_next_write_rebuilds(collection, monkeypatch, caplog):
    collection.add(first="ሰላም ዓለም")
    monkeypatch.setattr(analysis, "VERSION", "next")
    assert collection.titles("ሰላም") == ["first"]
    assert "dimts reindex" in caplog.text
    assert set(collection.add(second="ሰላም").titles("ሰላም")) == {"first", "second"}
    assert collection.index.snapshot().analyser == "next"


@pytest.mark.parametrize("harm", ["deleted", "format", "emptied"])
def test_an_unusable_index_is_never_taken_for_an_empty_one(collection, store, tmp_path, harm):
    collection.add(first="ሰላም ዓለም").index.close()
    current = tmp_path / "data/index/current.json"
    if harm == "deleted":
        shutil.rmtree(current.parent)
    elif harm == "format":
        current.write_text(json.dumps(json.loads(current.read_text()) | {"format": 999}))
    else:
        next(tmp_path.rglob("meta.json")).write_text("")
    with pytest.raises(OutageError, match="dimts reindex"):
        collection.searcher.search(SearchRequest(query="ሰላም"))
    assert set(collection.add(second="ሰላም").titles("ሰላም")) == {"first", "second"}


def test_queries_at_which_tantivy_would_panic_or_find_nothing(collection, tmp_path):
    collection.add(first="ሰላም ዓለም", second="ቡና")
    snapshot, peace = TantivyIndex(tmp_path / "data/index").snapshot(), Run(Field.WORDS, ("ሰላም",))
    assert snapshot.search(peace, Filter(), Order.RELEVANCE, 0, 0) == ([], 1)
    assert snapshot.search(peace, Filter(), Order.RELEVANCE, 2**40, 2**40) == ([], 1)
    hits, _ = snapshot.search(AllOf(excluded=(peace,)), Filter(), Order.RELEVANCE, 0, 10)
    assert [hit.recording_id for hit in hits] == [id_of("second")]


def test_searches_kept_for_paging_hold_few_snapshots(collection):
    def held():
        return sum(isinstance(one, TantivySnapshot) for one in gc.get_objects())

    collection.add(first="ሰላም", second="ሰላም")
    gc.collect()
    gc.disable()
    try:
        before, tokens = held(), []
        for number in range(10):
            collection.add(**{f"later{number}": "ሰላም"})
            tokens.append(collection.search("ሰላም", page_size=1).next_page_token)
        assert held() - before <= 4
    finally:
        gc.enable()
    assert len(collection.search("ሰላም", page_token=tokens[0]).results) == 2
