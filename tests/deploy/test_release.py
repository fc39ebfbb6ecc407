"""The chart's own pods take a recording from a site to a search, while a real Prometheus watches."""

import asyncio
import json
import re
import signal
import time
import urllib.error
from contextlib import AsyncExitStack, closing

import grpc
import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.speech.bundled import SAMPLE, SAMPLE_QUERY
from dimts.v1.search_pb2 import SearchRequest
from dimts.v1.search_pb2_grpc import SearchServiceStub
from support.charts import NAMESPACE, pod_of
from support.cluster import PARTITIONS, cleared_afterwards, fresh_variables
from support.media import tone, wav
from support.monitoring import ALERTS, DASHBOARD, running_prometheus
from support.release import Release
from support.sites import AMHARIC, Site, links
from support.waiting import eventually

GRAFANA_VARIABLES = {"$namespace": NAMESPACE, "$job": "dimts", "$__rate_interval": "1m"}


def in_time(look):
    return eventually(look, seconds=900, pause=1)


@pytest.fixture(scope="module")
def release(servers, images, tmp_path_factory):
    variables = fresh_variables(servers)
    release = Release(variables | servers.tls_variables, images, tmp_path_factory.mktemp("pods"))
    with cleared_afterwards(variables), release.running():
        yield release


@pytest.fixture(scope="module")
def prometheus(api, development, release, tmp_path_factory):
    api.create(NAMESPACE, [release.objects["ServiceAccount/dimts-pods"]])
    for service, running in release.services.items():
        api.create(NAMESPACE, [pod_of(release.objects[f"Deployment/dimts-{service}"])])
        api.set_status(NAMESPACE, f"pod/dimts-{service}", {"podIP": running.variables["DIMTS_OPS_HOST"]})
    with running_prometheus(api, tmp_path_factory.mktemp("prometheus")) as started:
        in_time(lambda: started.now("up") == [1] * 5)
        yield started


def is_seen_refusing(release, prometheus):
    """The first refusal of a kind only begins its series, so it takes another to make a rate."""
    with pytest.raises(urllib.error.HTTPError, match="400"):
        release.ask("/v1/search", q=SAMPLE_QUERY, page_size=-1)
    return prometheus.now('rate(dimts_requests_total{code="INVALID_ARGUMENT"}[1m]) > 0')


@pytest.fixture(scope="module")
def traffic(release, prometheus):
    """A programme and a tone are crawled, and a file is uploaded. Then come searches, some of them malformed."""
    with closing(Site()) as site:
        site["/"] = f"<html lang=am><title>ዜና</title><p>{AMHARIC}</p>{links('news.opus', 'tone.wav')}"
        site["/news.opus"], site["/tone.wav"] = (SAMPLE / "news.opus").read_bytes(), wav(tone(8))
        release.dimts("sources", "add", f"{site.url}/")
        replies = {"http": in_time(lambda: release.ask("/v1/search", q=SAMPLE_QUERY)["results"])}
        in_time(lambda: prometheus.now('dimts_recordings{state="refused"} == 1'))
    release.dimts("add", "/app/dimts/bundled/sample/health.opus")  # an upload counts as fresh
    with grpc.insecure_channel(release.services["query"].address("grpc"), [("grpc.enable_http_proxy", 0)]) as channel:
        replies["grpc"] = SearchServiceStub(channel).Search(SearchRequest(query=SAMPLE_QUERY)).results
    match = replies["http"][0]["matches"][0]
    start, end = (round(RATE * match[key]) for key in ("start_seconds", "end_seconds"))
    clip = wav(read_samples(SAMPLE / "news.opus")[start - RATE // 4 : end + RATE])
    in_time(lambda: prometheus.now('dimts_dependency_up{dependency="asr"} == 1'))  # query was ready before it
    replies["voice"] = release.ask("/v1/search/voice", clip)
    in_time(lambda: is_seen_refusing(release, prometheus))
    finished = time.time()
    in_time(lambda: len(prometheus.now(f"timestamp(up == 1) > {finished + 5}")) == 5)
    in_time(lambda: prometheus.now(f"dimts_census_timestamp_seconds > {finished}"))
    return replies


def test_the_recording_is_found_over_http_and_grpc_and_by_voice(traffic):
    (found,) = traffic["http"]
    assert found["recording"]["source_url"].endswith("/news.opus")
    assert [one.recording.id for one in traffic["grpc"]] == [found["recording"]["id"]]
    assert found["recording"]["id"] in json.dumps(traffic["voice"])


@pytest.mark.usefixtures("traffic")
def test_the_operator_works_in_the_tools_pod(release):
    assert "tone.wav" in release.dimts("status")
    assert "dimts_" in release.dimts("keys", "create", "A laptop", "--operator")


@pytest.mark.usefixtures("traffic")
def test_the_language_models_job_reads_the_crawled_page(release):
    assert re.search(r"Kept [1-9]\d* words", release.job("CronJob/dimts-language-model").complete())


async def has_drained(brokers, triggers):
    """Whether messages have come, and the lag is 0 again as KEDA reckons it."""
    produced = lag = 0
    async with AsyncExitStack() as stack:
        consumer = await stack.enter_async_context(AIOKafkaConsumer(bootstrap_servers=brokers))
        admin = AIOKafkaAdminClient(bootstrap_servers=brokers)
        stack.push_async_callback(admin.close)
        await admin.start()
        for trigger in (one["metadata"] for one in triggers):
            partitions = [TopicPartition(trigger["topic"], number) for number in range(PARTITIONS)]
            ends = await consumer.end_offsets(partitions)
            committed = await admin.list_consumer_group_offsets(trigger["consumerGroup"], partitions=partitions)
            produced += sum(ends.values())
            lag += sum(ends[one] - committed[one].offset for one in partitions)
    return produced and not lag


@pytest.mark.usefixtures("traffic")
@pytest.mark.parametrize("service", ["detector", "asr", "indexer"])
def test_keda_watches_the_topics_and_groups_that_the_workers_use(release, servers, service):
    triggers = release.objects[f"ScaledObject/dimts-{service}"]["spec"]["triggers"]
    assert eventually(lambda: asyncio.run(has_drained(servers.variables["DIMTS_KAFKA"], triggers)), pause=2)


@pytest.mark.usefixtures("traffic")
def test_every_query_of_the_dashboard_has_data(prometheus):
    def drawn(query):
        return prometheus.ever(re.sub(r"\$\w+", lambda found: GRAFANA_VARIABLES[found[0]], query))

    panels = {panel["title"]: panel["targets"] for panel in DASHBOARD["panels"] if panel["type"] != "row"}
    values = {(title, one["refId"]): drawn(one["expr"]) for title, targets in panels.items() for one in targets}
    assert [key for key, numbers in values.items() if not numbers] == []
    quiet = {"Requests that fail", "Failures by our fault", "Sources that have stopped", "Set aside, by stage"}
    passing = {"Recordings waiting", "Addresses waiting", "Longest wait", "Jobs that did not finish"}
    assert {title for (title, _), numbers in values.items() if not any(numbers)} <= quiet | passing
    assert values["Query replicas ready", "A"][-1] == 1

    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        found = prometheus.get(f"label/{label}/values", **{"match[]": series.replace("$namespace", NAMESPACE)})
        assert found == [GRAFANA_VARIABLES[f"${variable['name']}"]]


@pytest.mark.usefixtures("traffic")
def test_every_series_that_an_alert_reads_exists_and_none_fires(prometheus):
    selectors = {one for rule in ALERTS for one in re.findall(r"\w+{.*?}", rule["expr"])}
    assert {one for one in selectors if not prometheus.now(one)} == {'dimts_source_quiet_seconds{job="dimts"}'}
    assert prometheus.get("metadata", metric="dimts_source_quiet_seconds")  # it has series only for quiet sources
    rules = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in rules] == ["ok"] * len(ALERTS)
    assert not prometheus.now('ALERTS{alertstate="firing"}')


@pytest.mark.usefixtures("traffic")
def test_last_of_all_sigterm_ends_each_service_cleanly(release):
    for pod in release.services.values():
        pod.send(signal.SIGTERM)
    for pod in release.services.values():
        assert pod.wait() == 0, pod.output()
        assert "Traceback" not in pod.output()
