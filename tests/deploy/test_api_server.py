"""A real API server accepts the chart and k8s/, and admits their pods at the restricted level of Pod Security."""

import json
import subprocess
import uuid

import pytest
import yaml

from support.charts import CHART, DEVELOPMENT, EVERYTHING, NAMESPACE, ROOT, CommandError, pod_of, render
from support.waiting import eventually

KALDI = ["--set=asr.kaldi.enabled=true,asr.modelClaim=kaldi-model"]
NOW = "2030-01-01T00:00:00Z"
SUCCEEDED = {
    "startTime": NOW,
    "completionTime": NOW,
    "succeeded": 1,
    "conditions": [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")],
}


def schema(shape):
    if isinstance(shape, list):
        return {"type": "array", "items": schema(shape[0])}
    if isinstance(shape, str):
        return {"type": "string", "enum": shape.split("|")} if "|" in shape else {"type": shape}
    if shape:
        return {"type": "object", "properties": {name: schema(inner) for name, inner in shape.items()}}
    return {"type": "object", "additionalProperties": {"type": "string"}}


def define_operators_kinds(api):
    for name, shape in yaml.safe_load((ROOT / "tests/deploy/checked_fields.yaml").read_text()).items():
        group, version, kind = name.split("/")
        plural = f"{kind.lower()}s"
        served = {"name": version, "served": True, "storage": True}
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{**served, "schema": {"openAPIV3Schema": schema({"spec": shape})}}],
            },
        }
        api.create("default", [definition])
    api.kubectl("wait", "--for=condition=Established", "--timeout=300s", "crd", "--all")


@pytest.fixture
def operators(api):
    """Without this fixture the server knows neither KEDA's kinds nor the Prometheus operator's."""
    define_operators_kinds(api)
    yield
    api.kubectl("delete", "crd", "--all")


@pytest.fixture
def namespace(api):
    name = f"test-{uuid.uuid4().hex[:8]}"
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    api.create(name, [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}])
    return name


def helm(api, namespace, verb, flags):
    """Plays the job controller's part: Helm goes on only once the set-up job's pod is admitted and done."""
    command = ["helm", verb, "radio", CHART, f"--kubeconfig={api.config}", "-n", namespace, "--timeout=10m", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            jobs = eventually(lambda: api.get(namespace, "jobs") or process.poll() is not None, 600, 0.5)
            assert process.poll() is None, process.stdout.read()
            api.create(namespace, [pod_of(jobs[0])], "--dry-run=server")
            api.set_status(namespace, f"job/{jobs[0]['metadata']['name']}", SUCCEEDED)
            output = process.communicate()[0]
        finally:
            process.kill()
    assert process.returncode == 0, output
    assert "warning" not in output.lower(), output


def admit_pods(api, namespace):
    pods = [pod_of(one) for one in api.get(namespace, "deployments,statefulsets,cronjobs")]
    api.create(namespace, pods, "--dry-run=server")
    return {pod["metadata"]["name"].removeprefix("radio-dimts-") for pod in pods}


@pytest.mark.parametrize("flags", [[], [f"--values={DEVELOPMENT}"], KALDI], ids=["default", "development", "kaldi"])
def test_the_chart_installs_with_no_operator(api, namespace, flags):
    helm(api, namespace, "install", flags)
    assert admit_pods(api, namespace) == {"crawler", "detector", "asr", "indexer", "query", "tools"}


@pytest.mark.usefixtures("operators")
def test_a_default_release_is_upgraded_to_everything(api, namespace):
    helm(api, namespace, "install", [])
    helm(api, namespace, "upgrade", [f"--values={EVERYTHING}"])
    assert len(admit_pods(api, namespace)) == 7
    kinds = {one["kind"] for one in api.get(namespace, "scaledobjects,servicemonitors,prometheusrules,hpa,ingresses")}
    assert len(kinds) == 5


@pytest.mark.usefixtures("operators")
def test_every_field_is_known_and_an_unknown_one_is_refused(api, namespace):
    for objects in (render(namespace=namespace), everything := render(EVERYTHING, namespace=namespace)):
        api.create(namespace, objects.values(), "--dry-run=server")
    everything["ScaledObject/dimts-asr"]["spec"]["triggers"][0]["metadata"]["lagTreshold"] = "5"
    with pytest.raises(CommandError, match=r"unknown field.*lagTreshold"):
        api.create(namespace, everything.values(), "--dry-run=server")


@pytest.mark.usefixtures("development")
def test_the_development_servers_are_admitted(api):
    assert admit_pods(api, NAMESPACE) == {"kafka", "opensearch", "s3", "prometheus", "grafana"}


@pytest.mark.parametrize(
    ("before", "after"),
    [('"runAsNonRoot": true', '"runAsNonRoot": false'), ('"drop": ["ALL"]', '"drop": []')],
    ids=["root", "capabilities"],
)
def test_a_laxer_pod_is_refused_in_both_kinds_of_namespace(api, namespace, development, before, after):
    api.kubectl("create", "serviceaccount", "dimts-pods", "-n", namespace)
    for where, workload in {
        namespace: render()["Deployment/dimts-query"],
        NAMESPACE: development["StatefulSet/kafka"],
    }.items():
        pod = json.loads(json.dumps(pod_of(workload)).replace(before, after))
        with pytest.raises(CommandError, match='is forbidden: violates PodSecurity "restricted'):
            api.create(where, [pod], "--dry-run=server")
