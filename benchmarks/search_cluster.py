"""Search over gRPC on a cluster's OpenSearch, with the collection and the queries of search_scale.py.

The DIMTS_* variables say where the servers are; the cluster is named after the hours, and is left there. Steps:
  generate  as in search_scale.py, whose --cache this can share
  load      fill the catalog, rebuild the index, add the last recordings as an indexer would, and measure the disk
  latency   one caller, with queries that never repeat: with the default cache of transcripts, and with none
Prints one JSON object. The server's CPU time is all that it spent meanwhile, so give it nothing else to do.
"""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import grpc
import numpy as np
import psutil
from held_out_speech import arguments
from msgspec.structs import replace as changed
from search_scale import DIMTS, Figures, generate, planned

from dimts.core.backends.embedded import open_store
from dimts.core.backends.opensearch_catalog import OpenSearchCatalog
from dimts.core.backends.opensearch_client import LONG_SECONDS, Client
from dimts.core.backends.opensearch_index import OpenSearchIndex
from dimts.core.backends.settings import OpenSearchSettings
from dimts.core.domain.recording import Recording
from dimts.core.search import analysis
from dimts.indexer.rebuild import rebuild
from dimts.v1 import search_pb2
from dimts.v1.search_pb2_grpc import SearchServiceStub

ADDED_SINGLY = 20


def settings_for(options: argparse.Namespace) -> OpenSearchSettings:
    return OpenSearchSettings(url=os.environ["DIMTS_OPENSEARCH"], name=f"benchmark-{options.hours}")


def variables_for(options: argparse.Namespace) -> dict[str, str]:
    name = settings_for(options).name
    return {**os.environ, "DIMTS_CLUSTER_NAME": name, "DIMTS_S3": f"{os.environ['DIMTS_S3']}/{name}"}


def server_cpu_seconds(client: Client) -> float:
    nodes = client.call("GET", "_nodes/stats/process")["nodes"].values()
    return sum(node["process"]["cpu"]["total_in_millis"] for node in nodes) / 1000


@contextmanager
def costs(client: Client, hours: float) -> Iterator[Figures]:
    figures: Figures = {}
    start, ours, servers = time.perf_counter(), sum(os.times()[:4]), server_cpu_seconds(client)
    yield figures
    figures["hours_a_minute"] = round(60 * hours / (time.perf_counter() - start))
    figures["dimts_cpu_seconds_an_hour"] = round((sum(os.times()[:4]) - ours) / hours, 3)
    figures["server_cpu_seconds_an_hour"] = round((server_cpu_seconds(client) - servers) / hours, 3)


def load(options: argparse.Namespace, data: Path) -> Figures:
    """The transcripts are read from the folder, so S3's time is not counted."""
    settings = settings_for(options)
    client, index = Client(settings), OpenSearchIndex(settings)
    client.delete_indexes()
    subprocess.run([*DIMTS, "setup"], env=variables_for(options), check=True, stdout=subprocess.DEVNULL)
    with open_store(data) as folder, closing(OpenSearchCatalog(settings)) as catalog:
        store, records = replace(folder, catalog=catalog), list(folder.every(Recording, {}))
        first, last = (
            records[:-ADDED_SINGLY],
            [changed(one, searchable_at=time.time()) for one in records[-ADDED_SINGLY:]],
        )
        hours = [sum(one.duration_ms for one in some) / 3.6e6 for some in (first, last)]
        store.recordings.create(first)
        with costs(client, hours[0]) as rebuilding:
            rebuild(store, index)
        with costs(client, hours[1]) as adding:
            for record in store.recordings.create(last):
                index.write([analysis.entry(record, store.transcript(record.id))])
    client.call("POST", f"{client.prefix}*/_flush", seconds=LONG_SECONDS)
    indexes = client.call("GET", f"{client.prefix}build.*/_stats/store")["indices"]
    sizes = {name.split(".")[-1]: one["primaries"]["store"]["size_in_bytes"] for name, one in indexes.items()}
    megabytes = {part: round(size / 1e6 / sum(hours), 2) for part, size in sizes.items()}
    return {"hours": round(sum(hours)), "rebuild": rebuilding, "one_at_a_time": adding, "mb_an_hour": megabytes}


def latency(options: argparse.Namespace, data: Path) -> Figures:
    """Untimed queries go first, until the server's JVM has compiled what they use."""
    kinds = {kind: iter(asked) for kind, asked in planned(data)["kinds"].items()}
    client, figures = Client(settings_for(options)), {}
    for state, flags, untimed in (("cached", [], options.warm_up), ("uncached", ["--opensearch-cache-mb", "0"], 60)):
        with serving(options, flags) as (stub, server):
            for kind in [*kinds] * (untimed // len(kinds)):
                stub.Search(search_pb2.SearchRequest(query=next(kinds[kind])))
            times, asked = defaultdict(list), [*kinds] * (options.queries // len(kinds))
            ours, servers = sum(server.cpu_times()[:2]), server_cpu_seconds(client)
            for kind in asked:
                start = time.perf_counter()
                stub.Search(search_pb2.SearchRequest(query=next(kinds[kind])))
                times[kind].append(1000 * (time.perf_counter() - start))
            times["all"] = [ms for some in times.values() for ms in some]
            figures[state] = {
                "ms_p50_p95": {kind: np.percentile(ms, [50, 95]).round(1).tolist() for kind, ms in times.items()},
                "dimts_cpu_ms": round(1000 * (sum(server.cpu_times()[:2]) - ours) / len(asked), 1),
                "server_cpu_ms": round(1000 * (server_cpu_seconds(client) - servers) / len(asked), 1),
                "dimts_memory_mb": round(server.memory_info().rss / 1e6),
            }
    return figures


@contextmanager
def serving(options: argparse.Namespace, flags: list[str]) -> Iterator[tuple[SearchServiceStub, psutil.Process]]:
    free = [part for flag in ("--port", "--grpc-port", "--operator-port", "--rate-limit") for part in (flag, "0")]
    command = [*DIMTS, "serve", *free, *flags]
    with subprocess.Popen(command, env=variables_for(options), stdout=subprocess.PIPE, text=True) as server:
        try:
            _, address = (server.stdout.readline().split()[-1] for _ in range(2))
            with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
                yield SearchServiceStub(channel), psutil.Process(server.pid)
        finally:
            server.terminate()


def main() -> None:
    steps = {step.__name__: step for step in (generate, load, latency)}
    parser = arguments(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--steps", nargs="+", choices=steps, default=list(steps))
    parser.add_argument("--hours", type=int, default=1000)
    parser.add_argument("--queries", type=int, default=600, help="timed with each cache; at most 4,000")
    parser.add_argument("--warm-up", type=int, default=1800, help="untimed queries before them")
    options = parser.parse_args()
    data = options.cache / f"hours-{options.hours}"
    print(json.dumps({name: steps[name](options, data) for name in options.steps}))


if __name__ == "__main__":
    main()
