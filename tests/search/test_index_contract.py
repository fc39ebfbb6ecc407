"""The contract of the index port, which every backend must keep."""

import math

import pytest

from dimts.core.amharic.phonemes import pronounce
from dimts.core.domain.errors import OutageError
from dimts.core.domain.recording import Recording
from dimts.core.search import analysis
from dimts.core.search.days import day_of
from dimts.core.search.grams import grams_of
from dimts.core.search.sheet import ROW_BYTES, Sheet
from dimts.core.search.tree import AllOf, Among, AnyOf, BestOf, Chosen, Field, Filter, Flat, Order, Run
from support.collection import misheard

PEACE, WORLD, COFFEE = (Run(Field.WORDS, (word,)) for word in ("ሰላም", "አለም", "ቡና"))
MANY = list(enumerate(["ሰላሳ", *(f"x{n}" for n in range(700))]))  # twice as many clauses pass Lucene's limit
LONG = "ዛሬ ነገ ትናንት " * 40


def entry(name, text, **facts):
    return analysis.entry(Recording(id=name, **facts), misheard(text, text))


def ids(index, node, where=None, order=Order.RELEVANCE):
    hits, total = index.snapshot().search(node, where or Filter(), order, 0, 100)
    assert total == len(hits) == index.snapshot().counts([node], where or Filter())[0]
    return "".join(hit.recording_id for hit in hits)


def passages(index):
    found = index.snapshot().passages(None, Filter(), 1000)
    places = enumerate(zip(found.offsets, found.row_counts, strict=True))
    return {found.origin(number): found.buffer[at : at + rows * ROW_BYTES].tobytes() for number, (at, rows) in places}


def passages_of(*entries):
    return {
        (one.recording.id, first): one.sheet[Sheet(one.sheet).rows_at :][first * ROW_BYTES : end * ROW_BYTES]
        for one in entries
        for first, end, _ in one.passages
    }


@pytest.fixture(scope="module")
def three(open_collection):
    with open_collection() as collection:
        facts = {"source_id": "x", "published_at": 1e9, "duration_ms": 10, "searchable_at": 3}
        collection.index.rebuild([entry("a", "ሰላም ዓለም ሰላም", **facts)], "test")
        facts = {"source_id": "y", "published_at": -5.5, "duration_ms": 20, "searchable_at": 1}
        last = entry("c", "ቡና ሰላሳ", description="ሰላም", programme="ዓለም", duration_ms=30, searchable_at=2)
        collection.index.write([entry("b", "ዓለም ሰላም ቡና", **facts), last])
        yield collection.index


@pytest.fixture
def unbuilt(collection):
    return collection.index


def test_an_index_that_was_never_built_is_empty_and_takes_no_write(unbuilt):
    snapshot = unbuilt.snapshot()
    assert (snapshot.analyser, snapshot.recording_count, snapshot.passage_count) == ("", 0, 0)
    assert (ids(unbuilt, AllOf()), passages(unbuilt), snapshot.sheets(["a"])) == ("", {}, {})
    assert (snapshot.days(AllOf(), Filter()), snapshot.starting(Field.WORDS, ["ሰ"], 9)[0]) == ({}, [])
    with pytest.raises(OutageError):
        unbuilt.write([entry("a", "ሰላም")])


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (PEACE, "ab"),
        (Run(Field.WORDS, ("ሰላም", "አለም")), "a"),
        (Run(Field.WORDS, ("ሰላም", "", "አለም")), ""),
        (Run(Field.ABOUT, ("ሰላም", "አለም")), ""),  # they lie in two values of the field
        (Run(Field.WORDS, ('*:"(',)), ""),
        (Among(Field.WORDS, ()), ""),
        (Among(Field.WORDS, ("ሰላሳ", *map(str, range(5000)))), "c"),
        (
            AnyOf(tuple(BestOf((Among(Field.WORDS, (f"{n}",)), Among(Field.WORDS, (word,), 2))) for n, word in MANY)),
            "c",
        ),
        (Chosen({"a": 0, "c": 2, "b": 1, "missing": 9}), "cba"),
        (AnyOf(()), ""),
        (BestOf((Chosen({}), Flat(AnyOf(()), 1))), ""),
        (AllOf((PEACE, Chosen({}))), ""),
        (AllOf((PEACE,), (Flat(COFFEE, 9),)), "ba"),
        (AllOf(excluded=(PEACE,)), "c"),
        (AllOf(preferred=(PEACE,), excluded=(Chosen({}),)), "abc"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_each_node_matches(three, node, expected):
    assert ids(three, node) == expected


def test_scores_add_up_or_the_best_counts_and_a_run_is_scored_by_bm25(three):
    def score(node):
        return three.snapshot().search(node, Filter(recording_ids=("a",)), Order.RELEVANCE, 0, 1)[0][0].score

    parts = (Flat(PEACE, 2), Among(Field.WORDS, ("አለም", "ሰላም"), 5), Flat(COFFEE, 9))
    assert (score(AnyOf(parts)), score(BestOf(parts))) == (7, 5)
    rarity, damping = math.log(1 + 1.5 / 2.5), 1.2 * (0.25 + 0.75 * 3 / (8 / 3))
    assert score(Run(Field.WORDS, ("ሰላም",), 3)) == pytest.approx(3 * rarity * 2.2 * 2 / (2 + damping), rel=1e-5)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (Filter(source_ids=("y", "z")), "b"),
        (Filter(recording_ids=("a", "c"), duration_ms=(20, None)), "c"),
        (Filter(duration_ms=(10, 30)), "ba"),
        (Filter(duration_ms=(None, math.nextafter(20, math.inf))), "ba"),
        (Filter(published=(None, 1e9)), "b"),
        (Filter(published=(-math.inf, math.inf)), "ba"),
        (Filter(searchable=(math.nextafter(2, math.inf), None)), "a"),
        (Filter(searchable=(3, 1)), ""),
    ],
)
def test_filters_hold_for_recordings_and_passages(three, where, expected):
    assert ids(three, AllOf(), where, Order.ADDED) == expected
    found = three.snapshot().passages(None, where, 9)
    assert sorted(found.origin(number)[0] for number in range(len(found.offsets))) == sorted(expected)


def test_orders_pages_and_days(three):
    orders = (Order.NEWEST, Order.OLDEST, Order.ADDED, Order.LAST_ADDED)
    assert [ids(three, AllOf(), order=order) for order in orders] == ["abc", "bac", "bca", "acb"]
    snapshot = three.snapshot()
    assert snapshot.search(AllOf(), Filter(), Order.ADDED, 1, 1) == ([("c", 0)], 3)
    assert snapshot.search(AllOf(), Filter(), Order.ADDED, 2**40, 2**40) == ([], 3)
    assert snapshot.search(PEACE, Filter(), Order.RELEVANCE, 0, 0) == ([], 2)
    assert snapshot.days(AllOf(), Filter()) == {day_of(1e9): (1, 10), day_of(-5.5): (1, 20)}


def test_the_vocabulary_counts_recordings(three):
    snapshot = three.snapshot()
    assert snapshot.frequencies(Field.WORDS, ["ሰላም", "ሰላሳ", "ሰላ", "", "ሰላም"]) == {"ሰላም": 2, "ሰላሳ": 1}
    assert snapshot.frequencies(Field.TITLE, ["ሰላም"]) == snapshot.frequencies(Field.WORDS, []) == {}
    assert snapshot.frequencies(Field.STEMS, [stem := analysis.stem_token("ቡና"), "ቡና"]) == {stem: 2}
    assert snapshot.starting(Field.WORDS, [], 9) == snapshot.counts([], Filter()) == []
    assert snapshot.counts([COFFEE, AllOf(), PEACE], Filter(source_ids=("x",))) == [0, 1, 1]
    assert snapshot.starting(Field.WORDS, ["ሰላ"], 9)[0] == [("ሰላም", 2), ("ሰላሳ", 1)]
    assert snapshot.starting(Field.WORDS, ["ሰላ", "ዥ", "ቡ"], 1) == [[("ሰላም", 2)], [], [("ቡና", 2)]]
    assert snapshot.starting(Field.TITLE, ["ሰላ"], 9)[0] == []
    assert snapshot.starting(Field.SPELLINGS, ["አለም|"], 9)[0] == [("አለም|ዓለም", 3)]


def test_the_passage_that_shares_most_comes_first(three):
    found = three.snapshot().passages(grams_of(pronounce("ቡና ሰላሳ")), Filter(), 1)
    assert (len(found.offsets), found.origin(0)) == (1, ("c", 0))
    assert not len(three.snapshot().passages([], Filter(), 9).offsets)


def test_replacing_or_dropping_a_recording_leaves_none_of_its_passages(collection):
    index, long, short, other = collection.index, entry("a", LONG), entry("a", "ሰላም"), entry("b", LONG + "ቡና")
    index.rebuild([long, other], "test")
    assert len(long.passages) > 2
    assert passages(index) == passages_of(long, other)
    for _ in range(2):
        index.write([short])
        assert passages(index) == passages_of(short, other)
        assert index.snapshot().sheets(["a", "missing"])["a"].text(0, 9) == "ሰላም"
    index.write([], ["b", "missing"])
    assert passages(index) == passages_of(short)
    assert (ids(index, AllOf()), index.snapshot().passage_count, index.snapshot().sheets(["b"])) == ("a", 1, {})


def test_a_snapshot_keeps_the_sheet_that_it_read_and_its_later_pages(collection):
    collection.index.rebuild([entry(name, "ሰላም", searchable_at=at) for at, name in enumerate("ab")], "test")
    before = collection.index.snapshot()
    assert before.sheets(["a"])["a"].text(0, 9) == "ሰላም"
    collection.index.write([entry("a", "ሰላም ቡና"), entry("c", "ሰላም", searchable_at=2)])
    assert before.sheets(["a"])["a"].text(0, 9) == "ሰላም"
    assert before.search(PEACE, Filter(), Order.LAST_ADDED, 1, 9)[0] == [("a", 0)]


def test_a_rebuild_replaces_everything_at_once(collection):
    index, seen = collection.index, []

    def entries():
        yield entry("new", "ቡና")
        seen.append(ids(index, AllOf()))

    index.rebuild([entry("old", "ሰላም")], "first")
    index.rebuild(entries(), "second")
    assert (seen, ids(index, AllOf()), index.snapshot().analyser) == (["old"], "new", "second")
    assert index.snapshot().starting(Field.WORDS, ["ሰ"], 9)[0] == []
