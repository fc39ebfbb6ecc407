import asyncio
import json
import threading

import pytest
from msgspec.structs import replace

from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.indexer.handler import Indexer
from dimts.indexer.rebuild import rebuild
from dimts.query.api import watching
from dimts.v1.search_pb2 import WatchMatchesRequest
from support.collection import id_of
from support.serving import NEWS_ID, refusal_of, served

QUERY = "የቡና ዋጋ"


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(watching, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(watching, "_BATCH", 2)


def caught_up(api, **fields):
    """The titles, and the last cursor."""
    messages = list(api.stub.WatchMatches(WatchMatchesRequest(query=QUERY, end_when_current=True, **fields)))
    return [one.result.recording.title for one in messages if one.HasField("result")], messages[-1].cursor


def next_match(stream):
    return next(message for message in stream if message.HasField("result"))


def test_an_open_stream_gets_new_full_matches_and_resumes_after_any_of_them(collection):
    with served(collection) as api:
        stream = api.stub.WatchMatches(WatchMatchesRequest(query=QUERY))
        assert not next(stream).HasField("result")
        collection.add(partly="የጤፍ ዋጋ ቀንሷል").add(first="የቡና ዋጋ ወረደ").add(second="የቡና ዋጋ ወጣ")
        first, second = next_match(stream), next_match(stream)
        stream.cancel()
    assert [one.result.recording.title for one in (first, second)] == ["first", "second"]
    assert first.result.matches[0].text == QUERY
    with served(collection) as api:
        assert caught_up(api, cursor=first.cursor)[0] == ["second"]
        assert caught_up(api, cursor=second.cursor)[0] == []


def test_a_replay_gives_each_once_even_past_a_page_of_removed_ones(collection):
    for name in "abcdef":
        collection.add(**{name: QUERY})
    for name in "abc":
        collection.store.update(Recording, id_of(name), lambda now: replace(now, state=State.REMOVED))
    with served(collection) as api:
        assert sorted(caught_up(api, from_start=True)[0]) == ["d", "e", "f", "market", "news"]
        assert caught_up(api, from_start=True, source_ids=["disk"])[0] == []


def test_reindexing_fires_nothing_again(collection):
    with served(collection) as api:
        titles, cursor = caught_up(api, from_start=True)
        assert len(titles) == 2
        collection.store.update(Recording, NEWS_ID, lambda now: now.queued(Stage.INDEX))
        collection.settle()
        rebuild(collection.store, collection.index)
        collection.add(fresh=QUERY)
        assert caught_up(api, cursor=cursor)[0] == ["fresh"]


def test_a_recording_whose_job_ends_after_a_later_ones_is_not_missed(collection, monkeypatch):
    store, looks = collection.store, threading.Semaphore(0)
    look = watching.Watching._newest_and_in_hand
    with served(collection) as api:
        _, cursor = caught_up(api)
        slow_id = collection.submit("slow", QUERY)
        slow = store.update(Recording, slow_id, lambda now: replace(now, lease="held", due=now.due + 3600))
        finish = asyncio.run(Indexer(store, collection.index).handle(slow, lambda _: None))
        quick = store.find(Recording, collection.submit("quick", QUERY))
        store.update(Recording, quick.id, asyncio.run(Indexer(store, collection.index).handle(quick, lambda _: None)))

        def counted(self):
            seen = look(self)
            looks.release()
            return seen

        monkeypatch.setattr(watching.Watching, "_newest_and_in_hand", counted)
        stream = api.stub.WatchMatches(WatchMatchesRequest(query=QUERY, cursor=cursor))
        for _ in range(3):
            looks.acquire()
        store.update(Recording, slow_id, finish)
        assert [next_match(stream).result.recording.title for _ in range(2)] == ["slow", "quick"]
        stream.cancel()


def test_server_sent_events_resume_from_the_last_event_id(api):
    def events(headers=None):
        reply = api.get("/v1/search/watch", headers, q=QUERY, from_start=True, end_when_current=True)
        assert reply.headers["content-type"].startswith("text/event-stream")
        found = [
            dict(line.split(": ", 1) for line in one.split("\n")) for one in reply.body.decode().split("\n\n")[:-1]
        ]
        return [
            (one["id"], data["result"]["recording"]["id"])
            for one in found
            if "result" in (data := json.loads(one["data"]))
        ]

    (cursor, _), second = events()
    assert events({"Last-Event-ID": cursor}) == [second]


def test_bad_requests_are_refused_before_the_stream_starts(api):
    _, cursor = caught_up(api)
    assert api.get("/v1/search/watch", q="ሌላ", cursor=cursor).refusal == (400, "CURSOR")
    assert api.get("/v1/search/watch", q="ሌላ " * 500).refusal == (400, "QUERY_TOO_LONG")
    assert api.get("/v1/search/watch").refusal == (400, "INVALID_FIELD")


def test_streams_are_capped_and_a_dropped_one_frees_its_place(shared, monkeypatch):
    monkeypatch.setattr(watching, "MAX_STREAMS_EACH", 1)
    with served(shared) as api:
        connection = api.connect()
        connection.request("GET", "/v1/search/watch?q=buna")
        reply = connection.getresponse()
        assert refusal_of(lambda: caught_up(api)) == ("RESOURCE_EXHAUSTED", "TOO_MANY_STREAMS")
        reply.close()
        connection.close()
        while api.get("/v1/search/watch", q="buna", end_when_current=1).status != 200:
            pass
        stream = api.stub.WatchMatches(WatchMatchesRequest(query=QUERY))
        next(stream)
        assert api.get("/v1/search/watch", q="buna").refusal == (429, "TOO_MANY_STREAMS")
        stream.cancel()
        while api.get("/v1/search/watch", q="buna", end_when_current=1).status != 200:
            pass
