import asyncio
import json
import logging
import os
import time

import pytest
from msgspec.structs import replace
from prometheus_client import generate_latest
from tools.cluster.process import fetch

from dimts.asr.handler import Transcriber
from dimts.core.admin.sources import add_source, pause_source
from dimts.core.amharic.identify import Language
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import CrawlOptions, Source
from dimts.core.domain.transcript import Lattice, Transcript, Word
from dimts.core.runtime.child import Child
from dimts.core.runtime.monitoring import logs
from dimts.core.runtime.monitoring.census import Census
from dimts.core.runtime.monitoring.jobs import refusal_code
from dimts.core.runtime.monitoring.ops import Health
from dimts.core.runtime.monitoring.yields import judged
from dimts.core.runtime.worker import current_job
from dimts.detector import duplicates, verdict
from dimts.detector.verdict import Policy, judge_sound
from dimts.v1.search_pb2 import SearchRequest
from support import child_jobs
from support.services import samples
from support.serving import NEWS_ID, refusal_of, served
from support.waiting import eventually

DAY = 86400
NOW = 2000 * DAY


def test_requests_are_counted_by_method_and_code_on_a_port_of_their_own(collection):
    with served(collection, ops_port=0) as api:
        before = samples(fetch(api.at.ops).decode())
        for path in (
            "/v1/search?q=a",
            "/v1/search?page_size=-1",
            "/",
            "/r/secret",
            "/v1/secret",
            "/v1/recordings/secret",
        ):
            api.get(path)
        api.get(f"/v1/recordings/{NEWS_ID}/audio", {"Range": "bytes=0-9"})
        api.stub.Search(SearchRequest(query="secret"))
        refusal_of(lambda: api.stub.Search(SearchRequest(page_size=-1)))
        text = fetch(api.at.ops).decode()
        assert api.get("/metrics").status == 404
        eventually(lambda: samples(fetch(api.at.ops).decode()).get(("dimts_recordings", "searchable")) == 3)
    grown = {key: value - before.get(key, 0) for key, value in samples(text).items()}
    assert {key[1:]: value for key, value in grown.items() if key[0] == "dimts_requests_total" and value} == {
        ("OK", "Search", "http"): 1,
        ("INVALID_ARGUMENT", "Search", "http"): 1,
        ("OK", "Page", "http"): 1,
        ("NOT_FOUND", "Page", "http"): 1,
        ("NOT_FOUND", "Other", "http"): 1,
        ("NOT_FOUND", "GetRecording", "http"): 1,
        ("OK", "Audio", "http"): 1,
        ("OK", "Search", "grpc"): 1,
        ("INVALID_ARGUMENT", "Search", "grpc"): 1,
    }
    assert grown["dimts_request_seconds_count", "Search", "grpc"] == 2
    assert ("dimts_requests_total", "INTERNAL", "SearchByVoice", "grpc") in before
    assert "secret" not in text


def test_the_census_counts_work_holdings_and_sources(store):
    now = time.time()
    for location in ("https://radio.example/", "https://paused.example/"):
        add_source(store, location, CrawlOptions())
    pause_source(store, "https://paused.example/")
    store.submit(Source(id="quiet", location="https://quiet.example/", name='ሬዲዮ "1"\n'))
    found = {"state": State.SEARCHABLE, "source_id": "quiet", "duration_ms": 60_000}
    for days in (10, 11, 12):
        store.submit(Recording(id=f"old{days}", first_seen_at=now - days * DAY, **found))
    store.submit(Recording(id="waits").queued(Stage.TRANSCRIBE, not_before=now - 50))
    store.submit(Recording(id="dead", stage=Stage.DETECT, dead=True, due=1))
    store.submit(BadMessage(id="bad", stage=Stage.DETECT, dead=True))
    census = Census(store)
    census.count(now)
    counted = samples(generate_latest(census).decode())
    expected = {
        ("dimts_backlog", "crawl"): 1,
        ("dimts_backlog", "detect"): 0,
        ("dimts_backlog", "transcribe"): 1,
        ("dimts_backlog_oldest_seconds", "detect"): 0,
        ("dimts_backlog_oldest_seconds", "transcribe"): 50,
        ("dimts_dead_letters", "detect"): 2,
        ("dimts_dead_letters", "index"): 0,
        ("dimts_recordings", "searchable"): 3,
        ("dimts_addresses", "new"): 2,
        ("dimts_searchable_audio_seconds",): 180,
        **{("dimts_sources", state): 1 for state in ("quiet", "barren", "paused")},
        ("dimts_source_quiet_seconds", "quiet", 'ሬዲዮ "1" '): 10 * DAY,
    }
    assert {key: counted[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("published_days_ago", "found_days_ago", "state"),
    [
        (range(1, 30), 1, "yielding"),
        (range(4, 30), 4, "quiet"),
        ([day for day in range(60) if day % 7 < 5], 3.5, "yielding"),  # a long weekend
        (range(14, 100, 7), 14, "yielding"),
        (range(22, 100, 7), 22, "quiet"),
        (range(400, 430), 1, "yielding"),  # an archive that is being fetched
        ([50, 50, 51], 50, "barren"),
        ([], 0, "barren"),
    ],
)
def test_a_source_is_quiet_by_its_own_pace(published_days_ago, found_days_ago, state):
    found = Recording(id="", first_seen_at=NOW - found_days_ago * DAY)
    recent = [replace(found, published_at=NOW - days * DAY) for days in published_days_ago]
    assert judged(Source(id="", location=""), recent, NOW).state == state


def test_the_real_reasons_have_their_codes(store, monkeypatch):
    async def nothing_heard(*_):
        return Transcript((), Lattice.joined([]))

    monkeypatch.setattr(Transcriber, "_heard", nothing_heard)
    monkeypatch.setattr(verdict, "line_languages", lambda _: [Language.TIGRINYA])
    unheard = asyncio.run(Transcriber(store, 1).handle(Recording(id=""), lambda _: None))(Recording(id=""))

    def refusal(**estimate):
        heard = type("Estimate", (), {"error": 0, "complete": True, "any_amharic": bool(estimate["share"])} | estimate)
        return judge_sound(heard, Policy()).refusal

    codes = {
        refusal(speech_ms=0, share=0): "no_speech",
        refusal(speech_ms=9, share=0): "not_amharic",
        refusal(speech_ms=9, share=0.2): "too_little_amharic",
        duplicates.reason(Recording(id="twin")): "duplicate",
        verdict.judge_captions([Word("ሰላም", 0, 1)], Policy()).refusal: "not_amharic",
        unheard.reason: "no_words",
        "anything else": "other",
    }
    assert {reason: refusal_code(Recording(id="", reason=reason, duration_ms=9)) for reason in codes} == codes
    assert refusal_code(Recording(id="", reason="only noise could be decoded")) == "unreadable"


def test_a_loop_that_has_stopped_turning_is_not_alive():
    health = Health()
    assert not health.why_dead()
    health.turned_at -= 600
    assert health.why_dead()


def test_a_log_line_is_one_line_of_json_whatever_it_quotes():
    try:
        raise ValueError("two\nlines")
    except ValueError as error:
        record = logging.makeLogRecord({"msg": "ሰላም\n\x1b[2J\udcff", "exc_info": (ValueError, error, None)})
    line = logs.JsonLines("asr").format(record)
    assert line.isprintable()
    assert (json.loads(line)["message"], json.loads(line)["exception"]) == (record.msg, "ValueError: two\nlines")


def test_a_child_logs_as_its_parent_does_and_names_the_recording(capfd, monkeypatch):
    monkeypatch.setattr(logging, "root", logging.RootLogger(logging.WARNING))
    monkeypatch.setenv("_DIMTS_LOGS", "")
    logs.configure("asr", "json", "warning")

    async def run():
        child = Child()
        for recording_id in ("first", "second"):
            current_job.set((Stage.TRANSCRIBE, recording_id))
            await child.call(child_jobs.complain, lambda _: None)
        child.close()

    asyncio.run(run())
    logging.captureWarnings(False)
    lines = [json.loads(line) for line in capfd.readouterr().err.splitlines()]
    assert [(line["service"], line["recording_id"]) for line in lines] == [("asr", "first"), ("asr", "second")]
    assert lines[0]["pid"] != os.getpid()
