"""What the values mean, and that the chart, the Dockerfile and skaffold.yaml agree."""

import re
import tomllib

import pytest
import yaml
from tools.image import SERVICES, TARGETS

from support.charts import (
    CHART,
    DEVELOPMENT,
    EVERYTHING,
    NAMESPACE,
    ROOT,
    CommandError,
    container_of,
    development_servers,
    pod_of,
    render,
    run,
    target_of,
)
from support.pods import described

KALDI = {"kaldi": {"enabled": True}, "modelClaim": "model"}


@pytest.fixture(scope="module")
def default():
    return render()


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


def settings(objects, component):
    listed = container_of(objects[f"Deployment/dimts-{component}"])["env"]
    assert len({one["name"] for one in listed}) == len(listed)
    return {one["name"].removeprefix("DIMTS_"): one.get("value", one.get("valueFrom")) for one in listed}


def selects(selector, workload):
    labels = pod_of(workload)["metadata"]["labels"]
    return selector.get("matchLabels", selector).items() <= labels.items()


def test_it_passes_lint_and_has_the_packages_version():
    run("helm", "lint", "--strict", CHART, "--values", EVERYTHING)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"querry": {}}, "querry"),
        ({"asr": {"replica": 2}}, "replica"),
        ({"asr": {"replicas": 0}}, "/asr/replicas"),
        ({"kafka": {"servers": "kafka"}}, "/kafka/servers"),
        ({"opensearch": {"url": "https://admin:secret@opensearch"}}, "/opensearch/url"),
        ({"query": {"resources": {"requests": {"cpu": None}}}}, "cpu"),
        ({"asr": {"kaldi": {"enabled": True}}}, "needs asr.modelClaim"),
        ({"asr": {"gpu": {"enabled": True}}}, "the bundled one uses no GPU"),
        ({"asr": KALDI | {"gpu": {"enabled": True}}}, "not both"),
        ({"asr": {"model": "accurate", "modelClaim": "model"}}, "leave one out"),
        ({"ingress": {"http": {"host": "search.example"}}}, "one rate limit"),
        ({"keda": {"enabled": True}, "kafka": {"partitions": 4}}, "asr.autoscaling.maxReplicas is more than"),
        ({"keda": {"enabled": True}, "indexer": {"replicas": 3}}, "indexer.replicas is more than"),
    ],
)
def test_wrong_values_are_refused_by_name(values, said):
    with pytest.raises(CommandError, match=re.escape(said)):
        render(**values)


def test_every_image_is_a_target_that_runs_as_the_pods_user(default, everything):
    workloads = [one for objects in (default, everything, render(asr=KALDI)) for one in objects.values() if pod_of(one)]
    assert {target_of(container_of(one)) for one in workloads} == set(TARGETS)
    for one in workloads:
        user = pod_of(one)["spec"]["securityContext"]
        assert described(target_of(container_of(one))).user == f"{user['runAsUser']}:{user['runAsGroup']}"
        assert container_of(one)["securityContext"]["readOnlyRootFilesystem"]
    assert container_of(everything["Deployment/dimts-asr"])["image"] == "registry.example/team/dimts-asr-gpu:1.2"


def test_each_service_and_budget_selects_its_own_pods_alone(everything):
    workloads = {name.partition("/")[2]: one for name, one in everything.items() if pod_of(one)}
    selecting = [one for one in everything.values() if one["kind"] in ("Service", "PodDisruptionBudget")]
    assert len(selecting) == 9
    for one in selecting:
        name = one["metadata"]["name"]
        chosen = {key for key, workload in workloads.items() if selects(one["spec"]["selector"], workload)}
        assert chosen == (set(workloads) if name == "dimts-metrics" else {name})
        for port in one["spec"].get("ports", ()):
            ports = container_of(workloads.get(name, workloads["dimts-query"]))["ports"]
            assert {"name": port["targetPort"], "containerPort": port["port"]} in ports


def test_settings_follow_the_values(default, everything):
    query = settings(everything, "query")
    assert query["PUBLIC_URL"] == "https://search.example"
    assert query["TRUSTED_PROXY"] == "10.244.0.0/16 fd00::/64"
    assert query["RATE_LIMIT"] == "6000000"
    assert query["OPENSEARCH_PASSWORD"] == {"secretKeyRef": {"name": "opensearch", "key": "password"}}
    assert settings(everything, "crawler")["LOG_LEVEL"] == "debug"
    assert settings(render(asr=KALDI), "asr").items() >= {"ENGINE": "kaldi", "MODEL": "/model"}.items()
    assert settings(default, "asr")["MODEL"] == "bundled"  # or a rollback would keep a model that is gone
    assert not {"PUBLIC_URL", "KAFKA_USER", "KAFKA_TLS", "S3_CA"} & set(settings(default, "query"))


def test_threads_follow_the_request_when_there_is_no_limit(default):
    unlimited = render(asr={"resources": {"limits": {"cpu": None}}})
    assert settings(default, "asr")["THREADS"]["resourceFieldRef"]["resource"] == "limits.cpu"
    assert settings(unlimited, "asr")["THREADS"]["resourceFieldRef"]["resource"] == "requests.cpu"


def test_a_pod_outlasts_its_grace(default):
    for service in SERVICES:
        allowed = pod_of(default[f"Deployment/dimts-{service}"])["spec"]["terminationGracePeriodSeconds"]
        assert allowed >= int(settings(default, service)["GRACE_SECONDS"]) + 10


def test_only_what_nothing_scales_has_a_replica_count(default, everything):
    for objects in (default, everything):
        scaled = {
            one["spec"]["scaleTargetRef"]["name"] for one in objects.values() if "scaleTargetRef" in one.get("spec", {})
        }
        free = {
            one["metadata"]["name"]
            for one in objects.values()
            if one["kind"] == "Deployment" and "replicas" not in one["spec"]
        }
        assert free == scaled
    assert scaled == {"dimts-detector", "dimts-asr", "dimts-indexer", "dimts-query"}


def test_the_gpu_pool_takes_asr_alone(everything):
    asr = pod_of(everything["Deployment/dimts-asr"])["spec"]
    assert asr["nodeSelector"] == {"pool": "gpu"}
    assert asr["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert [name for name, one in everything.items() if "nvidia" in str(one)] == ["Deployment/dimts-asr"]


def test_by_default_only_search_and_metrics_are_open_to_others(default):
    rules = [
        rule for one in default.values() if one["kind"] == "NetworkPolicy" for rule in one["spec"].get("ingress", ())
    ]
    callers = {port["port"]: rule.get("from") for rule in rules for port in rule["ports"]}
    assert set(callers) == {8080, 50051, 9090, 50053}
    allowed = [name for name, one in default.items() if pod_of(one) and selects(callers[50053][0]["podSelector"], one)]
    assert allowed == ["Deployment/dimts-query"]
    assert not any("Egress" in one.get("spec", {}).get("policyTypes", ()) for one in default.values())


def test_only_the_crawler_reaches_the_web_once_the_servers_are_given():
    assert [name for name, one in render(DEVELOPMENT).items() if "0.0.0.0/0" in str(one)] == [
        "NetworkPolicy/dimts-crawler"
    ]


def test_the_longest_release_name_fits():
    objects = render(EVERYTHING, release="r" * 53)
    assert max(len(one["metadata"]["name"]) for one in objects.values()) == 52


def test_skaffold_builds_what_the_chart_runs_and_forwards_ports_that_exist():
    servers, dimts = yaml.safe_load_all((ROOT / "skaffold.yaml").read_text())
    (release,) = dimts["deploy"]["helm"]["releases"]
    targets = {one["image"].replace("-", "_"): one["docker"]["target"] for one in dimts["build"]["artifacts"]}
    values = {}
    for key, template in release["setValueTemplates"].items():
        component, field = key.split(".")
        values[component] = {field: "built/" + targets[re.fullmatch(r"{{\.IMAGE_FULLY_QUALIFIED_(\w+)}}", template)[1]]}
    files = [ROOT / one for one in release["valuesFiles"]]
    plain, objects = render(*files), render(*files, release=release["name"], **values)
    assert (ROOT / release["chartPath"], release["namespace"]) == (CHART, NAMESPACE)
    for name, one in objects.items():
        assert not pod_of(one) or container_of(one)["image"] == f"built/{target_of(container_of(plain[name]))}"

    objects |= development_servers()
    addresses = [settings(objects, "tools")[name].rpartition("/")[2] for name in ("KAFKA", "OPENSEARCH", "S3_ENDPOINT")]
    addresses += [f"{one['resourceName']}:{one['port']}" for one in servers["portForward"] + dimts["portForward"]]
    for name, port in (address.split(":") for address in addresses):
        assert int(port) in [one["port"] for one in objects[f"Service/{name}"]["spec"]["ports"]]
