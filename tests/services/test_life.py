"""A service's start and end, as a real process that gets real signals."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from tools.cluster.process import fetch, free_port

from dimts.v1.search_pb2 import SearchByVoiceRequest, SearchRequest
from dimts.v1.search_pb2_grpc import SearchServiceStub
from support.collection import id_of
from support.services import ON_A_FOLDER, service
from support.serving import refusal_of
from support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")


def test_a_service_waits_for_its_servers_then_works_and_says_so(collection, tmp_path):
    (down := collection.data / "opensearch").touch()
    (collection.data / "kafka").touch()  # which it can do without
    collection.submit("late", "አዲስ ዜና", duration_ms=90_000, first_seen_at=1.0)
    with service(ON_A_FOLDER, "indexer", tmp_path / "log", FOLDER=str(collection.data)) as indexer:
        assert indexer.logged("opensearch does not answer: it is down")["level"] == "warning"
        assert [indexer.ops(path) for path in ("/livez", "/readyz")] == [(200, "ok"), (503, "starting")]
        assert indexer.metrics()["dimts_dependency_up", "opensearch"] == 0
        down.unlink()
        done = indexer.logged(f"index of {id_of('late')}: done")
        assert (done["recording_id"], done["service"], done["state"]) == (id_of("late"), "indexer", "searchable")
        assert indexer.ops("/readyz") == (200, "ok")
        metrics = indexer.metrics()
        assert metrics["dimts_dependency_up", "opensearch"] == metrics["dimts_ready",] == 1
        assert metrics["dimts_dependency_up", "kafka"] == 0
        assert (metrics["dimts_jobs_total", "done", "index"], metrics["dimts_jobs_total", "dead", "index"]) == (1, 0)
        assert metrics["dimts_audio_seconds_total", "index"] == 90
        assert metrics["dimts_searchable_delay_seconds_count", "false"] == 1
        indexer.process.send_signal(signal.SIGTERM)
        assert indexer.process.wait() == 0
        assert indexer.lines()[-1]["message"] == "indexer has stopped"


def test_a_service_that_still_waits_stops_cleanly_too(collection, tmp_path):
    (collection.data / "s3").touch()
    with service(ON_A_FOLDER, "detector", tmp_path / "log", FOLDER=str(collection.data)) as detector:
        detector.logged("s3 does not answer")
        detector.process.send_signal(signal.SIGTERM)
        assert detector.process.wait() == 0


def test_sigterm_during_searches_turns_unready_lets_them_finish_and_exits_0(collection, tmp_path):
    port, grpc_port, no_asr = free_port(), free_port(), f"127.0.0.1:{free_port()}"
    flags = ["--port", port, "--grpc-port", grpc_port, "--asr", no_asr]
    with (
        service(ON_A_FOLDER, "query", tmp_path / "log", *flags, FOLDER=str(collection.data)) as query,
        grpc.insecure_channel(f"127.0.0.1:{grpc_port}", [("grpc.enable_http_proxy", 0)]) as channel,
        ThreadPoolExecutor() as pool,
    ):
        query.wait_until_ready()
        stub, health = SearchServiceStub(channel), HealthStub(channel).Watch(HealthCheckRequest())
        assert next(health).status == HealthCheckResponse.SERVING
        assert refusal_of(lambda: stub.SearchByVoice(SearchByVoiceRequest(audio=b"clip"))) == ("UNAVAILABLE",) * 2
        assert stub.Search(SearchRequest(query="ጨምሯል")).total_size == 1
        (hold := collection.data / "hold").touch()
        over_grpc = stub.Search.future(SearchRequest(query="ጨምሯል"))
        over_http = pool.submit(fetch, f"http://127.0.0.1:{port}/v1/search?q={quote('ጨምሯል')}")
        eventually(lambda: len(list(collection.data.glob("held-*"))) == 2)
        query.process.send_signal(signal.SIGTERM)
        assert next(health).status == HealthCheckResponse.NOT_SERVING
        assert query.ops("/readyz") == (503, "stopping")
        health.cancel()
        hold.unlink()
        assert over_grpc.result().total_size == json.loads(over_http.result())["total_size"] == 1
        assert query.process.wait() == 0
        assert not [line for line in query.lines() if line["level"] == "error"]


def test_a_fault_at_the_start_is_logged_and_ends_the_service(collection, tmp_path):
    with service(ON_A_FOLDER, "query", tmp_path / "log", "--asr", "asr", FOLDER=str(collection.data)) as query:
        assert query.process.wait() == 1
        assert query.lines()[-1]["message"].startswith("query failed: --asr names the asr service as HOST:PORT")
