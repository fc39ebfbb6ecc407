"""One running cluster, to which each test adds recordings and then does harm while they are on their way.

After each, every good recording so far is searchable exactly once. $DIMTS_FAULT_RECORDINGS says about how many in all.
"""

import os
import signal
import threading
import time
from contextlib import contextmanager, suppress
from itertools import pairwise
from urllib.error import HTTPError

import pytest

from dimts.core.admin.removal import remove
from dimts.core.backends.cluster import open_cluster
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import OutageError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Source
from support import cluster as outside
from support.command import dimts
from support.fleet import DELAY_SECONDS, PATIENCE_SECONDS, SERVICE_OF, TITLE, Fleet
from support.rigged import DEADLY, LEASE_SECONDS, POLL_SECONDS
from support.waiting import eventually

pytestmark = pytest.mark.timeout(1800)

_BATCHES = 17  # one a test
BATCH = max(3, -(-int(os.environ.get("DIMTS_FAULT_RECORDINGS", 200)) // _BATCHES))
AFTER_CRAWLING = [Stage.DETECT, Stage.TRANSCRIBE, Stage.INDEX]


@pytest.fixture(scope="module")
def whole(servers, tmp_path_factory):
    variables, folder = outside.fresh_variables(servers), tmp_path_factory.mktemp("fleet")
    with outside.cleared_afterwards(variables) as settings, open_cluster(settings, folder / "scratch") as backends:
        dimts("setup", env=os.environ | variables)
        fleet = Fleet(backends.store, variables, folder)
        try:
            fleet.start()
            yield fleet, settings
        finally:
            fleet.close()


@pytest.fixture
def settings(whole):
    return whole[1]


@pytest.fixture
def fleet(whole):
    fleet = whole[0]
    yield fleet
    fleet.wait_until_searchable(sorted(fleet.good))
    fleet.wait_until_whole([fleet.query])
    with suppress(AssertionError):  # the query service sees a write a moment after it is made
        eventually(lambda: len(fleet.found(TITLE)) == len(fleet.good), 60, pause=0.5)
    assert fleet.found(TITLE) == sorted(fleet.good)
    assert sorted(one["id"] for one in fleet.pages("recordings", "recordings")) == sorted(fleet.good)
    assert fleet.deaths <= {("detector", -signal.SIGKILL)}  # the deadly file's doing
    for site in fleet.sites:  # whichever replica had the host, and however it came by it
        assert all(b.at - a.at >= DELAY_SECONDS for a, b in pairwise(sorted(site.requests, key=lambda one: one.at)))


@pytest.fixture
def down(servers):
    if not servers.kafka.alive:
        pytest.skip("stops the servers, so it must have started them")

    @contextmanager
    def killed(server):
        server.kill()
        try:
            yield
        finally:
            server.start()

    return killed


class Stall:
    """Serves audio, but the first download stops halfway until `over` is set."""

    def __init__(self):
        self.begun, self.over = threading.Event(), threading.Event()

    def __call__(self, audio):
        def route(request):
            if self.begun.is_set():
                return request.follow(audio)
            request.answer(200, audio[: len(audio) // 2], Content_Length=len(audio))
            self.begun.set()
            self.over.wait(PATIENCE_SECONDS)
            return request.wfile.write(audio[len(audio) // 2 :])

        return route


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_crawler_is_stopped_in_the_middle_of_a_download(fleet, number):
    fleet.wait_until_whole()
    site, stall = fleet.sites[0], Stall()
    fleet.publish(BATCH, site=site, serve=stall)
    assert stall.begun.wait(PATIENCE_SECONDS)
    first = fleet.begun(Stage.CRAWL, f"127.0.0.1:{site.port}")[-1]
    status = fleet.stop(next(one for one in fleet.workers if one.pid == first), number)
    stall.over.set()
    assert status == (0 if number == signal.SIGTERM else -number)


@pytest.mark.parametrize("stage", AFTER_CRAWLING)
def test_a_worker_is_killed_between_storing_its_results_and_saying_so(fleet, stage):
    with fleet.holding(stage):
        record_id, service = fleet.held(stage, ids := fleet.publish(BATCH))
        fleet.stop(service, signal.SIGKILL)
    fleet.wait_until_searchable(ids)
    assert len(set(fleet.begun(stage, record_id))) >= 2


@pytest.mark.parametrize("stage", AFTER_CRAWLING)
def test_sigterm_hands_back_a_job_that_outlasts_the_grace_at_no_cost(fleet, stage):
    with fleet.holding(stage):
        record_id, service = fleet.held(stage, ids := fleet.publish(BATCH))
        assert fleet.stop(service, signal.SIGTERM) == 0
    fleet.wait_until_searchable(ids)

    def attempts():
        return {(one["outcome"], one["attempt"]) for one in fleet.logged([record_id]) if one["stage"] == stage}

    eventually(lambda: "done" in dict(attempts()))
    assert attempts() == {("given_back", 1), ("done", 1)}


def test_the_query_service_is_killed(fleet):
    fleet.publish(BATCH)
    assert fleet.stop(fleet.query, signal.SIGKILL) == -signal.SIGKILL


def test_a_job_longer_than_the_poll_limit_and_its_lease_is_done_once_and_holds_up_nothing(fleet, settings):
    fleet.wait_until_whole()
    with fleet.holding(Stage.DETECT):
        long, _ = fleet.held(Stage.DETECT, ids := fleet.publish(BATCH))
        (fleet.folder / f"hold-transcribe-{long}").touch()
    fleet.held(Stage.TRANSCRIBE, [long])
    ends_at = time.monotonic() + max(2 * POLL_SECONDS, 1.5 * LEASE_SECONDS)
    fleet.wait_until_searchable([one for one in ids if one != long])
    time.sleep(max(0, ends_at - time.monotonic()))
    assert outside.lag(settings.kafka, Stage.TRANSCRIBE)
    (fleet.folder / f"hold-transcribe-{long}").unlink()
    fleet.wait_until_searchable(ids)
    assert len(fleet.begun(Stage.TRANSCRIBE, long)) == 1
    eventually(lambda: outside.lag(settings.kafka, Stage.TRANSCRIBE) == 0, pause=1)


def test_malformed_messages_and_a_file_that_kills_its_worker_are_dead_letters_with_reasons(fleet, settings):
    for stage in SERVICE_OF:
        outside.send_raw(settings.kafka, stage, b"\xff not a job")
    (deadly,) = fleet.publish(1, title=DEADLY)
    fleet.publish(BATCH)
    eventually(lambda: (found := fleet.store.find(Recording, deadly)) and found.dead, PATIENCE_SECONDS, pause=1)
    eventually(lambda: len(list(fleet.store.every(BadMessage, {}))) == len(SERVICE_OF), pause=1)
    status = dimts("status", env=os.environ | fleet.variables).stdout
    assert "its worker died 5 times" in status
    assert "it is not a dimts.v1.Job message" in status
    remove(fleet.store, deadly)


def test_work_goes_on_without_kafka_and_messages_flow_again_after_it(fleet, settings, servers, down):
    fleet.wait_until_whole()
    with fleet.holding(Stage.DETECT):
        fleet.held(Stage.DETECT, ids := fleet.publish(BATCH // 2))
        sent_before = sum(outside.end_offsets(settings.kafka, Stage.INDEX).values())
        servers.kafka.kill()
    with down(servers.kafka):
        fleet.wait_until_searchable(ids := ids + fleet.publish(BATCH - BATCH // 2))
    eventually(lambda: sum(outside.end_offsets(settings.kafka, Stage.INDEX).values()) >= sent_before + BATCH, pause=1)
    for stage in AFTER_CRAWLING:
        eventually(lambda: outside.lag(settings.kafka, stage) == 0, pause=1)  # noqa: B023
        eventually(lambda: len(outside.members(settings.kafka, stage)) == 2, pause=1)  # noqa: B023


def test_search_answers_503_while_opensearch_is_down_and_all_recovers_by_itself(fleet, servers, down):
    fleet.wait_until_whole()
    with fleet.holding(Stage.TRANSCRIBE):
        fleet.held(Stage.TRANSCRIBE, ids := fleet.publish(BATCH))
        servers.opensearch.kill()
    with down(servers.opensearch):
        asked_at = time.monotonic()
        with pytest.raises(HTTPError, match="503"):
            fleet.ask("search", q="ሆስፒታል")
        assert time.monotonic() - asked_at < 8  # less than any time limit that it might have waited for
        time.sleep(LEASE_SECONDS)
    eventually(lambda: _answers(fleet.store), pause=1)
    fleet.wait_until_searchable(ids)
    assert not [one for one in fleet.logged(ids) if one["outcome"] == "failed"]


def test_an_outage_of_s3_costs_no_attempt(fleet, servers, down):
    fleet.wait_until_whole()
    stall = Stall()
    with fleet.holding(Stage.DETECT):
        fleet.held(Stage.DETECT, ids := fleet.publish(BATCH - 1))
        ids += fleet.publish(1, serve=stall)
        assert stall.begun.wait(PATIENCE_SECONDS)
        servers.s3.kill()
    with down(servers.s3):
        stall.over.set()
        eventually(lambda: sum(len(fleet.begun(Stage.TRANSCRIBE, one)) for one in ids) > 10)
    fleet.wait_until_searchable(ids)
    assert not [one for one in fleet.logged(ids) if one["outcome"] == "failed"]


@pytest.mark.parametrize("harm", [outside.empty_topics, outside.delete_topics])
def test_waiting_work_finishes_when_its_messages_are_gone(fleet, settings, harm):
    fleet.wait_until_whole()
    with fleet.holding(Stage.TRANSCRIBE):
        ids = fleet.publish(BATCH)

        def all_wait():
            return [one.stage for one in fleet.store.recordings.get(ids).values()] == [Stage.TRANSCRIBE] * BATCH

        eventually(all_wait, PATIENCE_SECONDS, pause=0.5)
        harm(settings.kafka)
        dimts("setup", env=os.environ | fleet.variables)
        for service in fleet.workers:
            if service.name == "asr":  # which may have read them already
                fleet.stop(service, signal.SIGKILL)
    fleet.wait_until_searchable(ids)
    for stage in AFTER_CRAWLING:
        eventually(lambda: outside.lag(settings.kafka, stage) == 0, pause=1)  # noqa: B023


def test_one_command_restores_an_emptied_opensearch(fleet, settings):
    fleet.wait_until_searchable(ids := fleet.publish(BATCH + 1))
    remove(fleet.store, removed := ids[0])
    fleet.good.remove(removed)
    eventually(lambda: fleet.store.find(Recording, removed).stage == Stage.DONE, pause=0.5)
    eventually(lambda: fleet.found(TITLE) == sorted(fleet.good), pause=0.5)
    sources = {one.location for one in fleet.store.every(Source, {})}
    spoken, heard = fleet.found("ሆስፒታል"), [fleet.begun(Stage.TRANSCRIBE, one) for one in sorted(fleet.good)]

    outside.delete_indexes(settings.opensearch)
    dimts("restore", env=os.environ | fleet.variables)

    assert {one.location for one in fleet.store.every(Source, {})} == sources
    assert fleet.store.find(Recording, removed).state == State.REMOVED
    assert spoken
    eventually(lambda: fleet.found("ሆስፒታል") == spoken, pause=1)
    assert [fleet.begun(Stage.TRANSCRIBE, one) for one in sorted(fleet.good)] == heard


def _answers(store):
    with suppress(OutageError):
        return store.recordings.scan({}, limit=1) is not None
