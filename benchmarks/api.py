"""What HTTP and gRPC add to a search, and what `dimts serve` does under ten times the load that it can serve.

The collection is newspaper text taken as transcripts, and the queries are pairs of its words. The load is bounded,
and goes only to the server that this starts on loopback. Prints one JSON object.
"""

import argparse
import asyncio
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

import grpc
import numpy as np
from search_speech import Programme, collection, news, queries

from dimts.core.domain.transcript import Transcript, Word
from dimts.core.speech.lattices import spelled_lattice
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import SearchRequest
from dimts.v1 import search_pb2
from dimts.v1.search_pb2_grpc import SearchServiceStub

WORD_MS, WORDS_EACH = 500, 3600  # half-hour recordings
MOST_CONNECTIONS = 900
Figures = dict[str, float]


def programmes(texts: list[str], hours: int) -> Iterator[Programme]:
    said = cycle(word for text in texts for word in text.split())
    for _ in range(2 * hours):
        words = [Word(text, n * WORD_MS, (n + 1) * WORD_MS) for n, text in enumerate(islice(said, WORDS_EACH))]
        yield Programme(" ".join(word.text for word in words), Transcript(tuple(words), spelled_lattice(words)))


@contextmanager
def server(data: Path) -> Iterator[tuple[str, str]]:
    flags = [part for flag in ("--port", "--grpc-port", "--operator-port", "--rate-limit") for part in (flag, "0")]
    command = [sys.executable, "-m", "dimts", "serve", "--data", str(data), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            web, rpc = (process.stdout.readline().split()[-1] for _ in range(2))
            yield web.removeprefix("http://"), rpc
        finally:
            process.terminate()


def path_for(query: str) -> str:
    return f"/v1/search?{urlencode({'q': query})}"


def added(searcher: Searcher, web: str, rpc: str, asked: list[str]) -> Figures:
    """Each query goes once untimed to each process, so that none of the three meets colder caches."""
    connection = http.client.HTTPConnection(web)
    stub = SearchServiceStub(grpc.insecure_channel(rpc, [("grpc.enable_http_proxy", 0)]))

    def over_http(query: str) -> None:
        connection.request("GET", path_for(query))
        reply = connection.getresponse()
        reply.read()
        assert reply.status == 200

    ways: list[Callable[[str], object]] = [
        lambda query: searcher.search(SearchRequest(query=query)),
        over_http,
        lambda query: stub.Search(search_pb2.SearchRequest(query=query)),
    ]
    times = np.zeros((len(asked), len(ways)))
    for row, query in enumerate(asked):
        ways[0](query), ways[2](query)
        for column, way in enumerate(ways):
            start = time.perf_counter()
            way(query)
            times[row, column] = 1000 * (time.perf_counter() - start)
    http_ms, grpc_ms = np.median(times[:, 1:] - times[:, :1], axis=0)
    return {"in_process_ms": np.median(times[:, 0]), "http_adds_ms": http_ms, "grpc_adds_ms": grpc_ms}


class Load:
    """A client that costs little, since it shares the cores with the server."""

    def __init__(self, web: str, asked: list[str]) -> None:
        self._host, _, self._port = web.partition(":")
        self._requests = cycle([f"GET {path_for(query)} HTTP/1.1\r\nHost: {web}\r\n\r\n".encode() for query in asked])
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self.times_ms: dict[int, list[float]] = defaultdict(list)  # by status; 0 is a connection that failed

    async def ask(self) -> tuple[int, float]:
        start = time.perf_counter()
        while self._idle and self._idle[-1][0].at_eof():
            self._idle.pop()[1].close()
        try:
            reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection(self._host, self._port)
            writer.write(next(self._requests))
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            self._idle.append((reader, writer))
            status = int(head.split()[1])
        except (OSError, EOFError):
            status = 0
        self.times_ms[status].append(took_ms := 1000 * (time.perf_counter() - start))
        return status, took_ms

    async def capacity(self, seconds: float) -> float:
        async def client() -> None:
            while time.perf_counter() < start + seconds:
                await self.ask()

        start = time.perf_counter()
        await asyncio.gather(*(client() for _ in range(4)))
        return len(self.times_ms.pop(200)) / (time.perf_counter() - start)

    async def flood(self, per_second: float, seconds: float) -> int:
        """Requests leave on time, whatever the replies do. Returns how many found no connection free."""
        start, open_now, unsent = time.perf_counter(), set(), 0
        for number in range(round(per_second * seconds)):
            if (early := start + number / per_second - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            if len(open_now) < MOST_CONNECTIONS:
                open_now.add(task := asyncio.create_task(self.ask()))
                task.add_done_callback(open_now.discard)
            else:
                unsent += 1
        self.ended_at = time.perf_counter()
        await asyncio.gather(*open_now)
        return unsent


async def overload(web: str, asked: list[str], seconds: float) -> Figures:
    load = Load(web, asked)
    usual_ms = np.percentile([(await load.ask())[1] for _ in range(100)], 95)
    load.times_ms.clear()
    capacity = await load.capacity(seconds)
    unsent = await load.flood(10 * capacity, seconds)
    served, refused = (load.times_ms.pop(status, []) for status in (200, 503))
    others = sum(map(len, load.times_ms.values()))
    while (
        not ((reply := await load.ask())[0] == 200 and reply[1] <= usual_ms)
        and time.perf_counter() < load.ended_at + 60
    ):
        pass
    return {
        "can_serve_per_second": capacity,
        "flood_served_per_second": len(served) / seconds,
        "flood_served_median_ms": np.median(served),
        "flood_refused_per_second": len(refused) / seconds,
        "flood_refused_median_ms": np.median(refused or [np.nan]),
        "flood_refused_p95_ms": np.percentile(refused or [np.nan], 95),
        "flood_other_outcomes": others,
        "flood_unsent": unsent,
        "recovered_after_seconds": time.perf_counter() - load.ended_at,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"), required=False)
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=10, help="of each load")
    options = parser.parse_args()
    if not options.corpora:
        parser.error("give --corpora or set DIMTS_CORPORA")
    made = list(programmes(news(options), options.hours))
    asked = queries((one.said for one in made), 2, options.queries, 3)
    with tempfile.TemporaryDirectory() as folder, collection(Path(folder, "data"), made) as (store, index):
        made.clear()
        with server(Path(folder, "data")) as (web, rpc):
            figures = added(Searcher(store, index), web, rpc, asked)
            figures |= asyncio.run(overload(web, asked, options.seconds))
    print(json.dumps({"hours": options.hours} | {name: round(float(value), 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
