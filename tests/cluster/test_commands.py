"""`dimts setup`, the five services and the operator's commands, on real servers and as an operator would run them."""

import json
import os
import signal
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import psutil
import pytest
from tools.cluster.process import fetch, free_port

from dimts.core.audio.decode import read_samples
from dimts.core.backends.cluster import open_cluster
from dimts.core.backends.opensearch_client import Client
from dimts.core.domain import keys
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.speech import bundled
from support.command import DIMTS, dimts
from support.media import tone, wav
from support.services import service
from support.waiting import eventually

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture
def variables(variables, tmp_path):
    return variables | {"DIMTS_SCRATCH": str(tmp_path / "scratch"), "XDG_DATA_HOME": str(tmp_path / "unused")}


@pytest.fixture
def command(variables, settings):
    return partial(dimts, env=os.environ | variables)


@contextmanager
def stuck_on(recording_id, asr, store):
    """The process that transcribes recordings stands still, with this one in hand."""
    transcribing = max(psutil.Process(asr.process.pid).children(), key=psutil.Process.create_time)
    transcribing.suspend()
    try:
        store.update(Recording, recording_id, lambda now: now.queued(Stage.TRANSCRIBE))
        eventually(lambda: asr.metrics()["dimts_jobs_in_hand", "transcribe"])
        yield
        assert asr.metrics()["dimts_jobs_in_hand", "transcribe"] == 1
    finally:
        transcribing.resume()
    eventually(lambda: store.find(Recording, recording_id).stage == Stage.DONE, 600)


def test_from_an_empty_cluster_to_a_spoken_search(variables, settings, command, tmp_path):
    port, asr_port = free_port(), free_port()
    flags = {
        "crawler": ["--operator-port", free_port()],
        "detector": [],
        "asr": ["--asr-port", asr_port],
        "indexer": [],
        "query": ["--port", port, "--grpc-port", free_port(), "--asr", f"localhost:{asr_port}"],
    }
    with ExitStack() as stack:
        start = partial(service, DIMTS, DIMTS_ASR_KEY="shared", DIMTS_LOG_LEVEL="debug", **variables)
        services = {name: stack.enter_context(start(name, tmp_path / name, *more)) for name, more in flags.items()}
        for one in services.values():
            one.logged("opensearch does not answer")
            assert (one.ops("/livez")[0], one.ops("/readyz")[0]) == (200, 503)
        assert "dimts setup" in command("status", status=1).stderr
        command("setup")
        for one in services.values():
            one.wait_until_ready()

        (folder := tmp_path / "ማኅደር").mkdir()
        (folder / "news.opus").write_bytes((bundled.SAMPLE / "news.opus").read_bytes())
        (folder / "silence.wav").write_bytes(wav(0 * tone(3)))
        assert "Kept 1 recording" in command("add", folder).stdout
        command("setup")
        (found,) = json.loads(command("search", bundled.SAMPLE_QUERY, "--json").stdout)["results"]
        recording_id = found["recording"]["id"]
        assert found["recording"]["source_name"] == "ማኅደር"
        clip = wav(read_samples(folder / "news.opus", max_seconds=3))
        with stuck_on(recording_id, services["asr"], stack.enter_context(open_cluster(settings, tmp_path)).store):
            spoken = json.loads(fetch(f"http://127.0.0.1:{port}/v1/search/voice", clip))
        assert [one["recording"]["id"] for one in spoken["search"]["results"]] == [recording_id]
        assert "Indexed 1 recordings" in command("reindex").stderr
        assert command("keys", "create", "app").stdout.split("_")[1] in command("keys").stdout
        (tmp_path / "terms.txt").write_text("ቢሾፍቱ\n", "utf-8")
        assert "Favouring 1 terms" in command("lm", "--favour", tmp_path / "terms.txt").stdout
        assert "service asr" in command("reprocess", "--model", "bundled", status=1).stderr

        for name, stage in (("detector", "detect"), ("asr", "transcribe"), ("indexer", "index")):
            assert services[name].logged(f"{stage} of {recording_id}: done")["recording_id"] == recording_id
            assert services[name].metrics()["dimts_audio_seconds_total", stage] > 10
        assert services["detector"].metrics()["dimts_refusals_total", "no_speech"] == 1
        assert services["asr"].metrics()["dimts_requests_total", "OK", "Recognise", "grpc"] == 1
        eventually(lambda: services["query"].metrics()["dimts_dependency_up", "asr"])
        eventually(lambda: services["crawler"].metrics().get(("dimts_recordings", "searchable")), 600)
        command("remove", recording_id)
        assert json.loads(fetch(f"http://127.0.0.1:{port}/v1/recordings"))["recordings"] == []

        for one in services.values():
            one.process.send_signal(signal.SIGTERM)
        for name, one in services.items():
            assert (one.process.wait(), one.lines()[-1]["message"]) == (0, f"{name} has stopped")
            assert variables["DIMTS_S3_SECRET_KEY"] not in one.log.read_text()
    assert not (tmp_path / "unused").exists()


def test_setup_does_not_hide_a_lost_catalog(command, settings, store):
    store.blobs.write(keys.recording("a" * 24), b"{}")
    with closing(Client(settings.opensearch)) as client:
        client.delete_indexes()
    assert "`dimts restore`" in command("setup", "--wait-seconds", 0, status=1).stderr


@pytest.mark.parametrize("wrong", [{"DIMTS_S3_SECRET_KEY": "wrong-secret"}, {"DIMTS_OPENSEARCH": "closed"}])
def test_setup_names_a_server_that_refuses_or_is_down_and_quotes_no_secret(variables, wrong):
    login = {"DIMTS_OPENSEARCH_USER": "me", "DIMTS_OPENSEARCH_PASSWORD": "wrong-secret"}
    if "DIMTS_OPENSEARCH" in wrong:
        wrong = login | {"DIMTS_OPENSEARCH": f"http://127.0.0.1:{free_port()}"}
    said = dimts("setup", "--wait-seconds", 0, status=1, env=os.environ | variables | wrong).stderr
    assert ("OpenSearch" if "DIMTS_OPENSEARCH" in wrong else "S3") in said
    assert "wrong-secret" not in said
    assert "Traceback" not in said
