"""What the Dockerfile's targets hold."""

import pytest
from tools.image import SERVICES

from support.charts import container_of, pod_of, render
from support.pods import Pod

HOLDERS = {
    "opt/libraries/lib/*/site-packages/numba": {"asr"},
    "opt/libraries/lib/*/site-packages/onnxruntime": {"detector", "asr"},
    "opt/libraries/lib/*/site-packages/selectolax": {"crawler"},
    "opt/libraries/lib/*/site-packages/jinja2": {"query"},
    "opt/libraries/lib/*/site-packages/tantivy": set(),
    "opt/libraries/lib/*/site-packages/kaldi_active_grammar": set(),
    "app/dimts/bundled/frozen.onnx": {"detector", "asr"},
}


def test_each_service_has_only_what_it_needs(images):
    assert {
        pattern: {one for one in SERVICES if any(images.files(one).glob(pattern))} for pattern in HOLDERS
    } == HOLDERS


def in_pod(images, folder, service, values, script):
    workload = render(**{service: values})[f"Deployment/dimts-{service}"]
    pod, container = pod_of(workload), container_of(workload)
    pod["spec"]["containers"] = [container | {"volumeMounts": container["volumeMounts"][:1]}]  # no model
    return Pod(pod, images, folder, secrets={}, hosts={}, command=["python3", "-c", script]).complete()


@pytest.mark.parametrize(
    ("service", "values", "module"),
    [
        ("crawler", {"videoPlatforms": True}, "yt_dlp"),
        ("asr", {"kaldi": {"enabled": True}, "modelClaim": "model"}, "kaldi_active_grammar"),
    ],
)
def test_a_variant_loads_its_extra(images, tmp_path, service, values, module):
    assert "/opt/libraries/" in in_pod(images, tmp_path, service, values, f"import {module}; print({module}.__file__)")


def test_a_pod_here_is_confined_as_a_real_one_is(images, tmp_path):
    script = (
        "import os; print(os.getpid(), os.getuid() > 0, *(os.access(p, os.W_OK) for p in ('/', '/app', '/scratch')))"
    )
    assert in_pod(images, tmp_path, "indexer", {}, script).split() == ["1", "True", "False", "False", "True"]
