"""OpenSearch emptied, down, silent, overloaded or locked, and writers and rebuilds that meet or die."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
import trustme

from dimts.core.backends import opensearch_build, opensearch_catalog, opensearch_client
from dimts.core.backends.opensearch_catalog import OpenSearchCatalog
from dimts.core.backends.opensearch_client import Client
from dimts.core.backends.opensearch_index import OpenSearchIndex
from dimts.core.backends.opensearch_snapshot import SheetCache
from dimts.core.backends.settings import OpenSearchSettings
from dimts.core.domain.errors import InvalidError, OutageError, PermanentError
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import Ban
from dimts.core.search.index import EntriesRefusedError
from dimts.core.search.tree import AllOf, AnyOf, Field, Order, Run
from dimts.indexer.rebuild import rebuild
from search.test_index_contract import LONG, entry, ids, passages, passages_of
from support.collection import Collection
from support.gateway import gateway_to
from support.opensearch import indexes, store_on, wipe


@pytest.fixture
def direct(settings):
    return settings.opensearch


@pytest.fixture
def gateway(direct):
    with gateway_to(direct.url) as started:
        yield started


@pytest.fixture
def store(direct, gateway, tmp_path):
    with store_on(replace(direct, url=gateway.url), tmp_path) as opened:
        yield opened


@pytest.fixture
def index(direct, gateway, store):
    with closing(OpenSearchIndex(replace(direct, url=gateway.url))) as opened:
        yield opened


@pytest.fixture
def other(direct, store):
    """Another replica's."""
    with closing(OpenSearchIndex(direct)) as opened:
        yield opened


@pytest.fixture
def collection(store, index, tmp_path):
    return Collection(store, tmp_path, index)


def sent_ids(body):
    return [target["_id"] for line in body.splitlines()[::2] for target in json.loads(line).values()]


def test_an_emptied_server_is_never_taken_for_an_empty_collection(collection, store, index, direct):
    (old,) = store.recordings.create([Recording(id="a")])
    collection.add(first="ሰላም")
    assert collection.titles("ሰላም") == ["first"]
    wipe(direct)
    table, bans = store.recordings, store.catalog.table(Ban)
    for attempt in 2 * (
        lambda: table.create([Recording(id="b")]),
        lambda: table.swap([old]),
        lambda: table.get(["a"]),
        lambda: table.count({}, by="state"),
        lambda: bans.scan({}, limit=1),
        lambda: index.write([entry("a", "ሰላም")]),
        lambda: index.rebuild([], "test"),
        lambda: collection.search("ሰላም"),
        store.catalog.check,
    ):
        with pytest.raises(OutageError, match="dimts restore"):
            attempt()
    assert indexes(direct) == []

    for _ in range(2):
        store.catalog.set_up()
        table.create([Recording(id="a", title="restored")])
    assert not table.swap([old])
    assert [one.title for one in table.scan({}, limit=9)] == ["restored"]


def test_one_lost_table_is_noticed_by_a_new_process_too(store, direct):
    store.submit(Ban(id="a", scope="https://a.example/"))
    wipe(direct, "catalog.bans")
    with closing(OpenSearchCatalog(direct)) as new:
        with pytest.raises(OutageError, match="dimts restore"):
            new.table(Ban).scan({}, limit=1)
        new.set_up()
        assert new.table(Ban).scan({}, limit=1) == []


@pytest.mark.parametrize("part", ["passages", "vocabulary"])
def test_a_lost_part_of_the_index_is_built_again_by_the_indexer(collection, direct, other, part):
    collection.add(first="ሰላም").search("ሰላም")
    with closing(Client(direct)) as client:
        client.delete_indexes([name for name in indexes(direct, "build.") if name.endswith(part)])
    assert other.snapshot().analyser == ""
    with pytest.raises(OutageError):
        collection.index.write([entry("a", "ሰላም")])
    with pytest.raises(OutageError, match="dimts reindex"):
        collection.search("ሰላም")
    assert set(collection.add(second="ሰላም").titles("ሰላም")) == {"first", "second"}
    assert len(indexes(direct, "build.")) == 3


def test_newer_formats_are_not_misread(collection, direct, other, monkeypatch):
    collection.add(first="ሰላም")
    monkeypatch.setattr("dimts.core.backends.opensearch_index.FORMAT", opensearch_build.FORMAT - 1)
    assert other.snapshot().analyser == ""
    monkeypatch.setattr(opensearch_catalog, "FORMAT", opensearch_catalog.FORMAT - 1)
    with closing(OpenSearchCatalog(direct)) as older:
        for attempt in (older.check, older.set_up, lambda: older.table(Recording).get(["a"])):
            with pytest.raises(InvalidError, match="newer dimts"):
                attempt()


def test_replicas_that_start_together_share_one_table_and_see_each_others_writes(store, direct):
    def start(number):
        with closing(OpenSearchCatalog(direct)) as catalog:
            catalog.table(Recording).create([Recording(id=str(number))])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, range(4)))
    assert store.recordings.count({}, by="state") == {"found": 4}


def test_search_fails_while_the_server_is_down_and_recovers_by_itself(collection, gateway):
    collection.add(first="ሰላም")
    gateway.is_down = True
    for _ in range(2):
        with pytest.raises(OutageError, match="does not answer"):
            collection.search("ሰላም")
    gateway.is_down = False
    assert collection.titles("ሰላም") == ["first"]


def test_while_the_server_is_silent_only_one_caller_waits_for_it(direct, gateway, monkeypatch):
    asked, waking = [], threading.Event()
    gateway.answer = lambda _, path, __: asked.append(path) or (waking.wait(60) and None)
    with closing(Client(replace(direct, url=gateway.url))) as client, ThreadPoolExecutor(1) as pool:
        with pytest.raises(OutageError):
            client.call("GET", "_cluster/health", seconds=0.2)
        monkeypatch.setattr(opensearch_client, "PROBE_SECONDS", 60)
        first = pool.submit(client.call, "GET", "_cluster/health")
        while "/" not in asked:
            time.sleep(0.01)
        with pytest.raises(OutageError):
            client.call("GET", "_nodes")
        assert "/_nodes" not in asked
        waking.set()
        assert first.result()["status"]


def test_a_bulk_reply_is_read_item_by_item(store, gateway):
    """The server takes one, is too busy for the next, and will never take the third."""
    store.recordings.get(["a"])
    sent = []

    def busy_once(method, path, body):
        if "_bulk" not in path:
            return None
        sent.append(sent_ids(body))
        if len(sent) > 1:
            return None
        lines = body.splitlines(keepends=True)
        status, reply = gateway.pass_on(method, path, b"".join(lines[:2] + lines[4:]))
        reply["items"].insert(1, {"create": {"status": 429, "error": {"type": "rejected_execution_exception"}}})
        assert [item["create"]["status"] for item in reply["items"]] == [201, 429, 400]
        return status, reply

    gateway.answer = busy_once
    with pytest.raises(PermanentError, match=r"cannot store bad .*at most 32766"):
        store.recordings.create(
            [Recording(id="taken"), Recording(id="busy"), Recording(id="bad", source_id="x" * 40_000)]
        )
    assert sent == [["taken", "busy", "bad"], ["busy"]]
    assert store.recordings.get(["taken", "busy", "bad"]).keys() == {"taken", "busy"}


def test_a_full_disk_is_an_outage(store, direct, monkeypatch):
    monkeypatch.setattr(opensearch_client, "RETRY_PAUSES", (0, 0))
    store.recordings.get(["a"])
    with closing(Client(direct)) as client:  # the block that OpenSearch itself sets then
        client.call("PUT", f"{direct.name}.catalog.recordings/_settings", {"blocks.read_only_allow_delete": True})
    with pytest.raises(OutageError, match="disk is full"):
        store.recordings.create([Recording(id="a")])


@pytest.mark.parametrize("by_rebuild", [False, True])
def test_a_recording_that_is_refused_takes_no_other_with_it(index, by_rebuild):
    good, bad = entry("good", LONG), entry("bad", LONG)
    bad.fields[Field.ABOUT] = [{"not": "text"}]
    index.rebuild([entry("bad", "ሰላም")], "test")
    with pytest.raises(EntriesRefusedError) as caught:
        index.rebuild([bad, good], "test") if by_rebuild else index.write([bad, good])
    assert list(caught.value.reasons) == ["bad"]
    assert (ids(index, AllOf()), passages(index)) == ("good", passages_of(good))


def test_a_write_that_is_cut_at_any_step_is_mended_by_the_next(index, other, gateway):
    index.rebuild([], "test")
    short, steps = entry("a", "ሰላም"), iter(())
    gateway.answer = lambda *_: None if next(steps, None) else (503, {})
    for allowed in range(1, 30):
        other.write([entry("a", "ቡና " + LONG), entry("b", "ቡና")])
        steps = iter([True] * allowed)
        try:
            index.write([short], ["b"])
            break
        except OutageError:
            other.write([short], ["b"])
            assert (ids(other, AllOf()), passages(other)) == ("a", passages_of(short))
    assert 5 < allowed < 29
    assert other.snapshot().sheets(["a"])["a"].text(0, 9) == "ሰላም"


def test_writers_together_count_every_word_once(index, other):
    index.rebuild([], "test")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: other.write([entry(str(n), "ሰላም ዓለም", searchable_at=n)]), range(8)))
    other.write([entry("0", "ሰላም ዓለም", title="ዜና")])
    assert ids(index, AllOf(), order=Order.ADDED) == "01234567"
    assert index.snapshot().starting(Field.WORDS, [""], 9)[0] == [("ሰላም", 8), ("አለም", 8)]
    assert index.snapshot().starting(Field.TITLE, ["ዜ"], 9)[0] == [("ዜና", 1)]


def test_a_large_rebuild_in_several_shards_adds_its_words_in_parts(direct, other, monkeypatch):
    monkeypatch.setattr(opensearch_build, "_TALLIED_TOKENS", 1)
    monkeypatch.setattr(opensearch_client, "_BULK_BYTES", 5000)
    entries = [entry(str(number), "ሰላም ዓለም") for number in range(40)]
    with closing(OpenSearchIndex(replace(direct, shards=3, cache_mb=0))) as index, closing(Client(direct)) as client:
        index.rebuild(entries, "test")
        assert index.snapshot().starting(Field.SPELLINGS, ["አለም|"], 9)[0] == [("አለም|ዓለም", 40)]
        assert (passages(index), len(index.snapshot().sheets(list("0123")))) == (passages_of(*entries), 4)
        other.rebuild([], "test")
        assert client.call("GET", f"{direct.name}.search.passages/_count")["_shards"]["total"] == 3


def test_during_a_rebuild_searches_go_on_and_other_writers_wait_their_turn(collection, store, other, direct, tmp_path):
    replica, seen = Collection(store, tmp_path, other).add(first="ሰላም ዓለም"), []

    def meanwhile(_):
        if not seen:
            seen.append(replica.titles("ሰላም"))
            replica.submit("second", "ሰላም ኢትዮጵያ")
            for attempt in (replica.settle, lambda: rebuild(store, other)):
                with pytest.raises(OutageError, match="another dimts command"):
                    attempt()

    rebuild(store, collection.index, progress=meanwhile)
    replica.settle()
    assert (seen, set(replica.titles("ሰላም"))) == ([["first"]], {"first", "second"})
    assert len(indexes(direct, "build.")) == 3


@pytest.mark.parametrize("step", ["_bulk", "_refresh", "rebuilds/_mget"])
def test_a_write_that_a_rebuild_overtakes_is_not_acknowledged(index, other, direct, monkeypatch, step):
    index.rebuild([], "test")
    call, paths = Client.call, []

    def overtaken(client, method, path, *body, **options):
        paths.append(path)
        if step in path and any("_bulk" in one for one in paths):
            monkeypatch.setattr(Client, "call", call)
            other.rebuild([], "test")
        return call(client, method, path, *body, **options)

    monkeypatch.setattr(Client, "call", overtaken)
    with pytest.raises(OutageError):
        index.write([entry("a", "ሰላም")])
    assert len(indexes(direct, "build.")) == 3
    index.write([entry("a", "ሰላም")])
    assert ids(other, AllOf()) == "a"


def test_a_search_that_meets_the_swap_of_the_aliases_is_answered(index, gateway):
    index.rebuild([entry("a", "ሰላም")], "test")
    gone = {"status": 404, "error": {"type": "index_not_found_exception"}}
    answers = {"_mget": (200, {"docs": [gone]}), "_msearch": (200, {"responses": [gone]})}
    gateway.answer = lambda _, path, __: answers.pop(path.split("/")[-1], None)
    assert (index.snapshot().analyser, answers, ids(index, AllOf())) == ("test", {}, "a")


def test_a_rebuild_outlasts_a_hiccup(index, gateway):
    answers = iter([(503, {})])
    gateway.answer = lambda _, path, __: next(answers, None) if "passages.writing/_bulk" in path else None
    index.rebuild([entry("a", LONG)], "test")
    assert (list(answers), passages(index)) == ([], passages_of(entry("a", LONG)))


def test_an_interrupted_rebuild_leaves_the_old_index_free(index, direct):
    def entries():
        yield entry("new", "ቡና")
        raise KeyboardInterrupt

    index.rebuild([entry("a", "ሰላም")], "test")
    with pytest.raises(KeyboardInterrupt):
        index.rebuild(entries(), "test")
    index.write([entry("b", "ሰላም", searchable_at=1)])
    assert (ids(index, AllOf(), order=Order.ADDED), len(indexes(direct, "build."))) == ("ab", 3)


def test_a_rebuild_that_falls_silent_blocks_no_longer_than_its_lease_and_then_changes_nothing(direct, gateway, other):
    def entries():
        gateway.is_down = True
        while True:
            try:
                other.write([entry("b", "ሰላም", searchable_at=1)])
                break
            except OutageError:
                time.sleep(0.2)
        assert len(indexes(direct, "build.")) == 3
        gateway.is_down = False
        yield entry("stale", "ቡና")

    other.rebuild([entry("a", "ሰላም")], "test")
    cut_off = OpenSearchIndex(replace(direct, url=gateway.url), lease_seconds=1)
    with closing(cut_off), pytest.raises(OutageError):
        cut_off.rebuild(entries(), "test")
    assert (ids(other, AllOf(), order=Order.ADDED), len(indexes(direct, "build."))) == ("ab", 3)


def test_a_query_past_the_servers_limit_of_clauses_is_the_askers_to_mend(index):
    index.rebuild([entry("a", "ሰላም")], "test")
    runs = [Run(Field.WORDS, ("ሰላም", str(number))) for number in range(1200)]
    for node in (AnyOf(tuple(runs)), AllOf((AnyOf(tuple(runs[:600])), AnyOf(tuple(runs[600:]))))):
        with pytest.raises(InvalidError, match="leave some words out"):
            ids(index, node)


def test_the_sheets_least_lately_used_make_room():
    cache = SheetCache(10)
    for edition in "aab":
        cache.put(edition, b"12345")
    cache.get("a")
    cache.put("c", b"123")
    assert [cache.get(edition) for edition in "abc"] == [b"12345", None, b"123"]


def test_tls_and_a_password(direct, tmp_path):
    authority, password = trustme.CA(), "ምስጢር:@ word"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with gateway_to(direct.url, certificate=authority.issue_cert("127.0.0.1"), password=password) as gateway:
        right = replace(direct, url=gateway.url, ca=tmp_path / "ca.pem", user="dimts", password=password)
        with store_on(right, tmp_path) as store, closing(OpenSearchIndex(right)) as index:
            assert Collection(store, tmp_path, index).add(first="ሰላም").titles("ሰላም") == ["first"]
        for wrong, cause in (
            (replace(right, password="outdated"), "user and password"),
            (replace(right, user="", password=""), "user and password"),
            (replace(right, ca=None), "certificate is not trusted"),
            (replace(right, url=gateway.url.replace("127.0.0.1", "localhost")), "certificate is not trusted"),
        ):
            with closing(OpenSearchCatalog(wrong)) as catalog:
                with pytest.raises(InvalidError, match=cause) as caught:
                    catalog.check()
                assert "outdated" not in str(caught.value)
                with pytest.raises(OutageError, match=cause):  # so that a changed password costs no job an attempt
                    catalog.table(Recording).get(["a"])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ([], "not as OpenSearch"),
        ({"version": {"number": "8.1.0"}}, "not as OpenSearch"),
        ({"version": {"distribution": "opensearch", "number": "2.19.0"}}, "3 or later"),
    ],
)
def test_another_kind_of_server_is_named(direct, gateway, reply, cause):
    gateway.answer = lambda *_: (200, reply)
    catalog = OpenSearchCatalog(replace(direct, url=gateway.url))
    with closing(catalog), pytest.raises(InvalidError, match=cause):
        catalog.set_up()


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"name": "*"}, "name"),
        ({"ca": __file__}, "https://"),
        ({"url": "https://127.0.0.1", "ca": __file__}, "PEM"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(wrong, cause):
    with pytest.raises(InvalidError, match=cause):
        OpenSearchIndex(OpenSearchSettings(**{"url": "http://127.0.0.1", **wrong}))
