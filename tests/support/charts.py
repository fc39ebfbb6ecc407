"""Renders the chart and k8s/."""

import json
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm"
NAMESPACE = "dimts-dev"
DEVELOPMENT = ROOT / "k8s/dimts-values.yaml"
EVERYTHING = ROOT / "tests/deploy/everything.yaml"


class CommandError(Exception):
    pass


def run(*command, given=None):
    done = subprocess.run([str(part) for part in command], input=given, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(done.stdout + done.stderr)
    return done.stdout


def by_name(objects):
    """Keyed by "Kind/name"."""
    objects = [one for one in objects if one]
    named = {f"{one['kind']}/{one['metadata']['name']}": one for one in objects}
    assert len(named) == len(objects), "two objects have one name"
    return named


def render(*files, release="dimts", namespace=NAMESPACE, **values):
    sources = [f"--values={one}" for one in (*files, "-")]
    text = run("helm", "template", release, CHART, "--namespace", namespace, *sources, given=json.dumps(values))
    return by_name(yaml.safe_load_all(text))


def development_servers():
    return by_name(yaml.safe_load_all(run("kubectl", "kustomize", ROOT / "k8s")))


def pod_of(workload):
    """The pod that its controller would make, or None for any other kind of object."""
    spec = workload.get("spec", {})
    spec = spec["jobTemplate"]["spec"] if "jobTemplate" in spec else spec
    if "template" not in spec:
        return None
    pod = {"apiVersion": "v1", "kind": "Pod", **json.loads(json.dumps(spec["template"]))}
    pod["metadata"]["name"] = workload["metadata"]["name"]
    for claim in spec.get("volumeClaimTemplates", []):
        name = claim["metadata"]["name"]
        pod["spec"].setdefault("volumes", []).append({"name": name, "persistentVolumeClaim": {"claimName": name}})
    return pod


def container_of(workload):
    (container,) = pod_of(workload)["spec"]["containers"]
    return container


def target_of(container):
    """The Dockerfile's target for its image."""
    return container["image"].rpartition("/")[2].partition(":")[0].removeprefix("dimts-")
