"""The contract of the catalog, the bus and the blob store, which every backend must keep."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from support.waiting import received


def test_create_keeps_the_first_record_of_an_id(store):
    assert [r.id for r in store.recordings.create([Recording(id="a", title="ዜና")])] == ["a"]
    assert [r.id for r in store.recordings.create([Recording(id="a", title="other"), Recording(id="b")])] == ["b"]
    assert {key: r.title for key, r in store.recordings.get(["a", "b", "missing"]).items()} == {"a": "ዜና", "b": ""}


def test_swap_refuses_a_stale_record(store):
    (first,) = store.recordings.create([Recording(id="a")])
    assert store.recordings.swap([replace(first, title="won")])
    assert not store.recordings.swap([replace(first, title="lost")])
    assert store.find(Recording, "a").title == "won"


def test_concurrent_updates_lose_nothing(store):
    store.submit(Recording(id="a"))
    with ThreadPoolExecutor(4) as pool:
        for _ in range(40):
            pool.submit(store.update, Recording, "a", lambda r: replace(r, inbound_links=r.inbound_links + 1))
    assert store.find(Recording, "a").inbound_links == 40


@pytest.mark.parametrize("descending", [False, True])
def test_scans_page_through_ties(store, descending):
    records = [Recording(id=f"r{n}", state=State.SEARCHABLE, searchable_at=n // 3) for n in range(8)]
    store.recordings.create([*records, Recording(id="waiting")])
    seen, after = [], None
    options = {"order_by": "searchable_at", "descending": descending, "limit": 2}
    while page := store.recordings.scan({"state": State.SEARCHABLE}, after=after, **options):
        seen += [record.id for record in page]
        after = page[-1]
    assert seen == sorted((record.id for record in records), reverse=descending)


def test_scans_stop_at_a_bound(store):
    store.recordings.create([Recording(id=str(due)).queued(Stage.DETECT, not_before=due) for due in (3, 1, 2)])
    due = store.recordings.scan({"stage": Stage.DETECT, "dead": False}, order_by="due", up_to=2, limit=9)
    assert [record.id for record in due] == ["1", "2"]


def test_counts_and_sums(store):
    store.recordings.create([Recording(id=str(n), source_id="ab"[n % 2], duration_ms=n) for n in range(5)])
    store.recordings.delete(["0"])
    assert store.recordings.count({}, by="source_id") == {"a": 2, "b": 2}
    assert store.recordings.count({"source_id": "a"}, by="state", adding="duration_ms") == {"found": 6}


def test_urgent_messages_go_first_and_stages_stay_apart(store):
    store.bus.send(Stage.DETECT, ["fresh"], urgent=True)
    assert received(store.bus, Stage.DETECT, 1) == ["fresh"]
    backlog = [f"old-{number}" for number in range(3000)]
    store.bus.send(Stage.DETECT, backlog)
    store.bus.send(Stage.INDEX, ["ሌላ.example:8080"])
    store.bus.send(Stage.DETECT, ["fresher"], urgent=True)
    assert received(store.bus, Stage.INDEX, 1) == ["ሌላ.example:8080"]
    before = []
    for (message,) in iter(lambda: received(store.bus, Stage.DETECT, 1), ["fresher"]):
        before.append(message)
        time.sleep(0.05)  # a job's length
    assert len(before) < len(backlog) / 3
    assert sorted(before + received(store.bus, Stage.DETECT, len(backlog) - len(before))) == sorted(backlog)
    assert store.bus.receive(Stage.DETECT, 9) == []


def test_blobs_are_written_read_listed_and_deleted(store):
    store.blobs.write("a/1", b"0123456789")
    (store.scratch / "file").write_bytes(b"moved")
    store.blobs.move_in("a/b/2", store.scratch / "file")
    store.blobs.write("ab/3", b"")
    assert (store.blobs.read("a/1", 2, 5), store.blobs.size("a/1")) == (b"234", 10)
    with store.blobs.local("a/b/2") as path:
        assert path.read_bytes() == b"moved"
    assert sorted(store.blobs.keys("a/")) == ["a/1", "a/b/2"]
    assert not list(store.scratch.iterdir())
    store.blobs.delete("a/1")
    store.blobs.delete("a/1")
    with pytest.raises(NotFoundError):
        store.blobs.read("a/1")


@pytest.mark.parametrize("data", [b"0123456789", b""])
def test_a_range_of_a_blob_is_like_a_slice(store, data):
    store.blobs.write("a", data)
    ranges = [(0, None), (3, None), (0, 4), (8, 99), (4, 4), (5, 2), (10, None), (50, 60)]
    assert [store.blobs.read("a", *one) for one in ranges] == [data[slice(*one)] for one in ranges]


def test_a_large_blob_comes_back_whole_and_can_be_replaced(store):
    data = random.Random(1).randbytes(12_000_000)
    (store.scratch / "file").write_bytes(data)
    store.blobs.move_in("large", store.scratch / "file")
    with store.blobs.local("large") as path:
        assert path.read_bytes() == data
    store.blobs.write("large", b"small")
    assert store.blobs.read("large") == b"small"


def test_keys_are_listed_by_any_prefix(store):
    for key in ("a/b1", "a/b2/c", "a/c", "ab"):
        store.blobs.write(key, b"x")
    assert sorted(store.blobs.keys("a/b")) == ["a/b1", "a/b2/c"]
    assert sorted(store.blobs.keys("")) == ["a/b1", "a/b2/c", "a/c", "ab"]
    assert not list(store.blobs.keys("missing/"))


def test_every_way_of_reading_a_missing_blob_says_so(store):
    blobs = store.blobs
    for read in (blobs.read, blobs.size, lambda key: blobs.read(key, 2, 2), lambda key: blobs.local(key).__enter__()):
        with pytest.raises(NotFoundError):
            read("a/AccessDenied")
    assert not list(store.scratch.iterdir())


@pytest.mark.parametrize("key", ["../catalog.sqlite", "a/../../catalog.sqlite", "a\\b", "a\0"])
def test_a_key_cannot_leave_the_store(store, key):
    with pytest.raises(NotFoundError):
        store.blobs.read(key)
