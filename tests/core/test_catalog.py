"""More of the catalog's contract: what an index server would get wrong by default. Every backend must keep it."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from operator import attrgetter
from typing import ClassVar

import pytest
from msgspec.structs import replace

from dimts.core.domain.address import NEVER, Address, Lead
from dimts.core.domain.host import Host
from dimts.core.domain.record import Record, Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, CrawlOptions, Source
from dimts.core.runtime.api.keys import Key, Role
from dimts.detector.duplicates import Probe

ODD = 'ዜና "a/b" ?*#,\\ \n\0 😀'


class Note(Record, frozen=True, kw_only=True):
    TABLE: ClassVar[str] = "notes"
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("shelf",),)

    shelf: str = ""
    pages: int = 7


class LaterNote(Note, frozen=True, kw_only=True):
    INDEXES: ClassVar[tuple[tuple[str, ...], ...]] = (("shelf", "pages"),)


@pytest.mark.parametrize(
    "record",
    [
        Recording(
            id=ODD.replace("\0", ""), title=ODD, published_at=1234567890.1234567, size_bytes=2**62, amharic_share=1e-320
        ),
        Host(id="[::1]:80", robots={"https": (1.5, ODD)}, barren={"": 1, "a.b": 2, "a": 3}, sections={ODD: (1, 0.5)}),
        Address(id="_id", url=ODD, host="h", source_id="s", due=NEVER, lead=Lead(title=ODD), via=("a", "b")),
        Source(id="s", location=ODD, options=CrawlOptions(min_amharic_share=0.0)),
        Ban(id="b", scope=ODD),
        Probe(id="p", duration_ms=2**40, values=bytes(range(256))),
        Key(id="k", name=ODD, role=next(iter(Role)), digest="0", rate_limit=0, created_at=0.1),
    ],
    ids=lambda record: record.TABLE,
)
def test_a_record_of_any_kind_comes_back_as_it_was_stored(store, record):
    table = store.catalog.table(type(record))
    (stored,) = table.create([record])
    assert stored.version
    assert replace(stored, version=0) == record
    assert table.get([record.id, record.id, "", "x" * 2000]) == {record.id: stored}
    for index in record.INDEXES:
        assert table.scan({field: getattr(record, field) for field in index}, limit=9) == [stored]


def test_nothing_asked_is_nothing_done(store):
    table = store.recordings
    table.delete([])
    table.delete(["missing"])
    assert (table.get([]), table.create([]), table.swap([]), table.swap([Recording(id="missing")])) == ({}, [], [], [])
    assert (table.scan({}, limit=9), table.scan({}, limit=0), table.count({}, by="state")) == ([], [], {})


def test_a_stale_record_is_refused_after_a_deletion_and_a_new_start(store):
    (first,) = store.recordings.create([Recording(id="a", title="first")])
    store.recordings.delete(["a"])
    assert not store.recordings.swap([first])
    store.recordings.create([Recording(id="a", title="second")])
    assert not store.recordings.swap([first])
    assert store.find(Recording, "a").title == "second"


def test_of_one_id_twice_in_a_batch_the_first_wins(store):
    (one,) = store.recordings.create([Recording(id="a", title="first"), Recording(id="a", title="second")])
    (two,) = store.recordings.swap([replace(one, title="third"), replace(one, title="fourth")])
    assert (one.title, two.title, store.find(Recording, "a")) == ("first", "third", two)


def test_of_many_who_race_for_a_record_one_gets_it(store):
    with ThreadPoolExecutor(8) as pool:
        (made,) = chain(*pool.map(store.recordings.create, [[Recording(id="a")]] * 8))
        (won,) = chain(*pool.map(store.recordings.swap, [[replace(made, lease=str(n))] for n in range(8)]))
    assert store.find(Recording, "a") == won


def test_scans_and_counts_see_each_write_at_once(store):
    """The crawler ends a host's turn, and `dimts add` ends, when they find nothing left."""
    table, waiting = store.recordings, {"stage": Stage.DETECT, "dead": False}
    for number in range(3):
        (made,) = table.create([Recording(id=str(number)).queued(Stage.DETECT)])
        assert table.scan(waiting, limit=9) == [made]
        table.swap([made.queued(Stage.DONE)])
        assert table.count({}, by="stage") == {Stage.DONE: 1}
        table.delete([made.id])
        assert table.scan({}, limit=9) == []


def test_scans_agree_with_sorting(store):
    rng, dues = random.Random(0), [-1.5, 0.0, 1e-9, 1.7e9, 1.7e9 + 1e-6, NEVER]
    made = (
        Recording(id=rng.choice("aZሀ~") + str(n), dead=rng.random() < 0.3, due=rng.choice(dues), duration_ms=n % 7)
        for n in range(60)
    )
    records = store.recordings.create(list(made))
    for _ in range(60):
        field, descending, dead = rng.choice(["id", "due", "duration_ms"]), rng.random() < 0.5, rng.random() < 0.3
        after, bound, limit = rng.choice([None, *records[:3]]), rng.choice([None, *records[3:6]]), rng.randint(1, 30)
        key, up_to = attrgetter(field, "id"), bound and getattr(bound, field)
        expected = [
            one
            for one in sorted(records, key=key, reverse=descending)
            if one.dead == dead
            and (not after or (key(one) < key(after) if descending else key(one) > key(after)))
            and (not bound or getattr(one, field) <= up_to)
        ]
        options = {"order_by": field, "descending": descending, "after": after, "up_to": up_to, "limit": limit}
        assert store.recordings.scan({"dead": dead}, **options) == expected[:limit]


def test_neither_scans_nor_counts_stop_at_ten_thousand(store):
    table = store.catalog.table(Note)
    table.create([Note(id=f"{n:05}", shelf=str(n)) for n in range(10_050)])
    assert [note.id for note in table.scan({}, limit=10_020)] == [f"{n:05}" for n in range(10_020)]
    assert table.count({}, by="shelf") == {str(n): 1 for n in range(10_050)}


def test_defaults_and_flags_are_counted_like_any_value(store):
    store.recordings.create([Recording(id="a"), Recording(id="b", dead=True, state=State.REFUSED, duration_ms=2**40)])
    assert store.recordings.count({}, by="dead") == {False: 1, True: 1}
    assert store.recordings.count({"source_id": ""}, by="source_id", adding="duration_ms") == {"": 2**40}


def test_a_field_can_be_scanned_by_once_a_later_version_lists_it(store):
    store.catalog.table(Note).create([Note(id="usual"), Note(id="long", pages=900), Note(id="short", pages=1)])
    with pytest.raises(ValueError, match="INDEXES"):
        store.catalog.table(Note).scan({}, order_by="pages", limit=9)
    later = store.catalog.table(LaterNote).scan({}, order_by="pages", limit=9)
    assert [note.id for note in later] == ["short", "usual", "long"]
