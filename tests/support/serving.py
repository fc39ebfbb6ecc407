"""The real servers, on free loopback ports and on a thread of the test's own process, and clients for them."""

import asyncio
import functools
import http.client
import json
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from dimts.cli.serve import ServeFlags, serving_everywhere
from dimts.core.audio.encode import write_playback
from dimts.core.backends.embedded import in_folder, open_store
from dimts.core.domain import keys
from dimts.v1.search_pb2_grpc import SearchServiceStub
from support.collection import Collection, id_of
from support.media import beep_at

NEWS = "ዛሬ በአዲስ አበባ የቡና ዋጋ ጨምሯል። ነጋዴዎች ምክንያቱን አልገለጹም። ሸማቾች ቅሬታቸውን አሰምተዋል።"
NEWS_ID = id_of("news")
PRIVATE_PATH = "/private/archive/school.wav"


@contextmanager
def small_collection(data):
    """Three recordings. "news" has audio: 40 seconds, with a beep at the 20th."""
    with open_store(data) as store:
        collection = Collection(store, data)
        radio = {"source_id": "radio", "source_name": "ሬዲዮ"}
        news = {"source_url": "https://radio.example/1.mp3", "page_url": "https://radio.example/1"}
        collection.submit("news", NEWS, duration_ms=40_000, published_at=1_700_000_000, **news, **radio)
        collection.submit("market", "የቡና ዋጋ በገበያ ቀንሷል", published_at=1_600_000_000, **radio)
        collection.submit("school", "አዲስ ትምህርት ቤት ተከፈተ", source_id="disk", source_name="ማኅደር", local_path=PRIVATE_PATH)
        collection.settle()
        write_playback([beep_at(20, of=40)], 40_000, store.scratch / "copy")
        store.blobs.move_in(keys.playback(NEWS_ID), store.scratch / "copy")
        collection.data = data
        yield collection


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["content-type"] == "application/json"
        return json.loads(self.body)

    @property
    def refusal(self):
        error = self.json["error"]
        assert list(error) == ["code", "status", "reason", "message", "metadata"]
        assert error["code"] == self.status
        return self.status, error["reason"]


class Client:
    def __init__(self, at, stack):
        self.at = at
        self.channel, self.operator_channel = (
            address and stack.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
            for address in (at.grpc, at.operator)
        )
        self.stub = self.channel and SearchServiceStub(self.channel)

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.at.page).netloc)

    def ask(self, method, path, body=None, headers=None, **parameters):
        connection = self.connect()
        try:
            query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
            connection.request(method, path.removeprefix(self.at.page) + query, body, headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get(self, path, headers=None, **parameters):
        return self.ask("GET", path, None, headers, **parameters)

    def titles(self, query, **parameters):
        return [
            result["recording"]["title"] for result in self.get("/v1/search", q=query, **parameters).json["results"]
        ]


@contextmanager
def served(collection, **flags):
    free = {"port": 0, "grpc_port": 0, "operator_port": 0, "rate_limit": 0}
    server = serving_everywhere(in_folder(collection.store, collection.data), ServeFlags(**free | flags))
    at = on_the_loop(server.__aenter__())
    with ExitStack() as stack:
        stack.callback(lambda: on_the_loop(server.__aexit__(None, None, None)))
        yield Client(at, stack)


def on_the_loop(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _loop()).result()


@functools.cache
def _loop():
    """One for all servers: gRPC's asyncio layer is shared by the whole process."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def refusal_of(call):
    """The status and reason with which a gRPC call fails."""
    with pytest.raises(grpc.RpcError) as raised:
        call()
    status = status_pb2.Status.FromString(dict(raised.value.trailing_metadata())["grpc-status-details-bin"])
    return raised.value.code().name, error_details_pb2.ErrorInfo.FromString(status.details[0].value).reason


def bearing(key):
    return [("authorization", f"Bearer {key}")]
