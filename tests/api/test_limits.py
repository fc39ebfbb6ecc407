import asyncio
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.parse import urlsplit

import grpc
import pytest

from dimts.core.domain.errors import InvalidError, OutageError
from dimts.core.runtime.api import grpc_server, http_server
from dimts.core.runtime.api.addresses import Proxies
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.keys import Role, create_key, revoke_key
from dimts.core.runtime.api.refusals import Refusal
from dimts.query.api import guard
from dimts.query.api.http import methods
from dimts.query.api.messages import search_request
from dimts.query.api.rates import Rates
from dimts.query.search.searcher import Searcher
from dimts.v1.search_pb2 import SearchRequest
from support.serving import NEWS_ID, bearing, refusal_of, served


@pytest.fixture
def _still_clock(monkeypatch):
    monkeypatch.setattr(guard, "Rates", lambda: Rates(clock=lambda: 0.0))


def test_a_bucket_holds_a_minutes_allowance_and_refills_evenly():
    now = [0.0]
    rates = Rates(clock=lambda: now[0])

    def allowed():
        for count in range(10_000):
            try:
                rates.charge("one", 1200)
            except Refusal:
                return count
        return None

    assert allowed() == 1200
    now[0] += 1
    assert allowed() == 20
    now[0] += 3600
    assert allowed() == 1200


@pytest.mark.usefixtures("_still_clock")
def test_one_limit_covers_http_grpc_and_the_page_but_not_audio_or_static_files(shared):
    with served(shared, rate_limit=4) as api:
        clip = f"/v1/recordings/{NEWS_ID}/clip?end_seconds=1"
        assert [api.get(path).status for path in ("/v1/search", "/", clip)] == [200] * 3
        api.stub.Search(SearchRequest())
        refused = api.get("/v1/search")
        assert (refused.refusal, refused.headers["retry-after"]) == ((429, "RATE_LIMITED"), "15")
        assert refusal_of(lambda: api.stub.Search(SearchRequest())) == ("RESOURCE_EXHAUSTED", "RATE_LIMITED")
        assert [api.get(path).status for path in ("/?q=buna", f"{clip}.5")] == [429, 429]
        for path in (f"/v1/recordings/{NEWS_ID}/audio", clip):
            assert api.get(path, {"Range": "bytes=0-9"}).status == 206
        assert [api.get(path).status for path in ("/static/any/page.css", "/livez")] == [200, 200]


@pytest.mark.usefixtures("_still_clock")
def test_a_key_has_its_own_rate_until_it_is_revoked(shared):
    key, secret = create_key(shared.store, "partner", Role.PARTNER, 3)
    keyed = dict(bearing(secret))
    with served(shared, rate_limit=2) as api:
        api.stub.Search(SearchRequest(), metadata=bearing(secret))
        assert [api.get("/v1/search", keyed).status for _ in range(3)] == [200, 200, 429]
        revoke_key(shared.store, key.id)
        assert api.get("/v1/search", keyed).refusal == (401, "KEY_INVALID")
        assert [api.get("/v1/search").status for _ in range(2)] == [200, 429]  # the wrong key cost its address one


def test_only_the_exact_secret_is_a_key_and_it_is_not_stored(api, shared):
    _, secret = create_key(shared.store, "partner", Role.PARTNER, 0)
    assert api.get("/v1/search", {"Authorization": f"bearer  {secret} "}).status == 200
    for wrong in (secret[:-1], secret + "0", secret.rpartition("_")[0], "é_é_é"):
        assert api.get("/v1/search", dict(bearing(wrong))).refusal == (401, "KEY_INVALID")
    stored = b"".join(file.read_bytes() for file in shared.data.glob("*.sqlite*"))
    assert b"partner" in stored
    assert secret.rpartition("_")[2].encode() not in stored


@pytest.mark.usefixtures("_still_clock")
@pytest.mark.parametrize(("trusted", "second"), [((), 429), (("127.0.0.0/8",), 200)])
def test_a_forwarded_address_counts_only_from_a_trusted_proxy(shared, trusted, second):
    with served(shared, rate_limit=1, trusted_proxy=trusted) as api:
        api.stub.Search(SearchRequest(), metadata=[("x-forwarded-for", "203.0.113.1")])
        statuses = [api.get("/v1/search", {"X-Forwarded-For": f"203.0.113.{n}"}).status for n in (1, 2)]
        assert statuses == [429, second]


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("10.0.0.1", ["198.51.100.9, 203.0.113.5"], "203.0.113.5"),
        ("10.0.0.1", ["198.51.100.9", "203.0.113.5:4711, 10.0.0.2"], "203.0.113.5"),
        ("10.0.0.1", ["unknown"], "10.0.0.1"),
        ("[::ffff:10.0.0.1]:80", ["203.0.113.5"], "203.0.113.5"),
        ("203.0.113.5:80", ["10.0.0.1"], "203.0.113.5"),
        ("2001:db8:1:2:3:4:5:6", [], "2001:db8:1:2::/64"),
        ("[::1]:80", [], "::1"),
    ],
)
def test_whose_request_it_is(peer, forwarded, client):
    assert Proxies(["10.0.0.0/8"]).client(peer, forwarded) == client


def test_a_proxy_must_be_an_address():
    with pytest.raises(InvalidError, match=r"proxy\.example"):
        Proxies(["proxy.example"])


def test_links_use_the_public_address(shared):
    with served(shared, public_url="https://search.example/") as api:
        wanted = f"https://search.example/v1/recordings/{NEWS_ID}/audio"
        assert api.get(f"/v1/recordings/{NEWS_ID}").json["audio_url"] == wanted
        assert api.stub.Search(SearchRequest(query="ጨምሯል")).results[0].recording.audio_url == wanted


def test_a_stuck_server_refuses_at_once_and_then_recovers(shared, monkeypatch):
    going, search = threading.Event(), Searcher.search
    monkeypatch.setattr(Searcher, "search", lambda *arguments: going.wait() and search(*arguments))
    with served(shared) as api, ThreadPoolExecutor(100) as pool:
        try:
            asked = [pool.submit(api.get, "/v1/search", q="ዋጋ") for _ in range(100)]
            first = next(as_completed(asked)).result()
            assert (first.refusal, first.headers["retry-after"]) == ((503, "OVERLOADED"), "1")
            assert api.get("/?q=buna").status == 503
            assert refusal_of(lambda: api.stub.Search(SearchRequest())) == ("UNAVAILABLE", "OVERLOADED")
            assert api.get("/livez").status == 200
        finally:
            going.set()
        assert {one.result().status for one in asked} == {200, 503}
        assert len(api.titles("የቡና")) == 2


def test_a_header_that_never_ends_is_cut_off(api):
    connection = api.connect()
    connection.send(b"GET /v1/search HTTP/1.1\r\nHost: x\r\nLong: ")
    with pytest.raises(ConnectionError):  # noqa: PT012
        for _ in range(1000):
            connection.send(b"a" * 2**16)
    connection.close()
    assert api.get("/v1/search").status == 200


def test_clips_that_are_still_arriving_share_a_bounded_memory(api, monkeypatch):
    monkeypatch.setattr(methods, "_ARRIVING_BYTES", 1000)
    assert api.ask("POST", "/v1/search/voice", bytes(1001)).refusal == (503, "OVERLOADED")
    for _ in range(2):  # each is refused after it has arrived, and must leave no debt
        assert api.ask("POST", "/v1/search/voice", bytes(1000), page_size=-1).refusal == (400, "INVALID_FIELD")


def test_a_call_that_never_sends_its_request_is_ended(api, monkeypatch):
    monkeypatch.setattr(grpc_server, "_REQUEST_SECONDS", 0.05)
    over = threading.Event()
    watch = api.channel.stream_stream("/dimts.v1.SearchService/WatchMatches")
    try:
        assert refusal_of(lambda: list(watch(iter(over.wait, True))))[0] == "DEADLINE_EXCEEDED"
    finally:
        over.set()


@pytest.mark.parametrize(("page_size", "allowed"), [(1, 1000), (0, 100), (100, 10), (10**6, 10)])
def test_one_request_cannot_ask_for_more_than_a_thousand_matches(page_size, allowed):
    assert search_request(SearchRequest(page_size=page_size, max_matches=5000)).max_matches == allowed


def test_a_deadline_ends_the_call(shared, monkeypatch):
    going = threading.Event()
    monkeypatch.setattr(Searcher, "search", lambda *_: going.wait())
    with served(shared) as api:
        with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
            api.stub.Search(SearchRequest(), timeout=0.05)
        going.set()


def test_work_whose_caller_gave_up_is_never_started():
    async def run():
        gate, going, done = Gate(1, 10), threading.Event(), []
        first, second = (asyncio.create_task(gate.run(work)) for work in (going.wait, lambda: done.append("second")))
        await asyncio.sleep(0)
        second.cancel()
        going.set()
        await first
        await gate.run(lambda: done.append("third"))
        return done

    assert asyncio.run(run()) == ["third"]


class Panic(BaseException):
    pass


@pytest.mark.parametrize(
    ("kind", "status", "reason"),
    [(KeyError, 500, "INTERNAL"), (Panic, 500, "INTERNAL"), (OutageError, 503, "UNAVAILABLE")],
)
def test_a_failure_shows_no_path_and_logs_no_query(api, monkeypatch, caplog, kind, status, reason):
    def fail(_, request):
        raise kind("/srv/index" if kind is OutageError else f"/srv/index {request.query}")

    monkeypatch.setattr(Searcher, "search", fail)
    caplog.set_level(logging.INFO)
    query = "secret" + "word"
    reply = api.get("/v1/search", q=query)
    assert reply.refusal == (status, reason)
    assert refusal_of(lambda: api.stub.Search(SearchRequest(query=query)))[1] == reason
    bodies = reply.body + (api.get("/", q=query).body if kind is not Panic else b"")
    assert not any(leak in bodies for leak in (b"/srv", b"Traceback", b".py"))
    assert caplog.text
    assert query not in caplog.text


@pytest.mark.parametrize("before", [b"", b"GET /livez HTTP/1.1\r\nHost: localhost\r\n\r\n"], ids=["first", "second"])
def test_a_connection_that_sends_its_headers_slowly_is_cut_off(api, monkeypatch, before):
    monkeypatch.setattr(http_server, "HEAD_SECONDS", 0.2)
    address = urlsplit(api.at.page)
    with socket.create_connection((address.hostname, address.port)) as slow, pytest.raises(ConnectionError):  # noqa: PT012
        slow.sendall(before + b"GET / HTTP/1.1\r\nX-Slow: ")
        for _ in range(2000):
            slow.sendall(b"a")
            time.sleep(0.01)


def test_a_reply_may_take_longer_than_a_request_may(api, monkeypatch):
    monkeypatch.setattr(http_server._Protocol, "_await_request", lambda self: connections.append(self))
    connections, stream = [], api.connect()
    stream.request("GET", "/v1/search/watch?q=nothing")
    assert stream.getresponse().readline().startswith(b"id: ")
    connections[0]._close_unless_answering()
    assert not connections[0].transport.is_closing()
    stream.close()


def test_page_tokens_and_keys_hold_across_replicas_and_each_counts_rates_by_itself(collection):
    key, secret = create_key(collection.store, "app", Role.PARTNER, 3)
    bearer = {"Authorization": f"Bearer {secret}"}
    with served(collection) as one, served(collection) as other:
        for path, field in (("/v1/search", "results"), ("/v1/recordings", "recordings")):
            whole = one.get(path, q="ዋጋ").json[field]
            token = one.get(path, bearer, q="ዋጋ", page_size=1).json["next_page_token"]
            second = other.get(path, bearer, q="ዋጋ", page_size=1, page_token=token).json[field]
            assert [found.get("recording", found)["id"] for found in second] == [
                whole[1].get("recording", whole[1])["id"]
            ]
        assert [api.get("/v1/sources", bearer).status for api in (one, other)] == [200, 200]
        revoke_key(collection.store, key.id)
        assert [api.get("/v1/sources", bearer).status for api in (one, other)] == [401, 401]
