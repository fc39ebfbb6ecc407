"""The API as other people's tools see it."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from dimts.core.audio.decode import read_samples
from support.media import tone, wav
from support.serving import NEWS_ID

ROOT = Path(__file__).parents[2]
PROTOS = ROOT / "protos"
EXAMPLES = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / "docs" / "api.md").read_text("utf-8"), re.S | re.M)
# A pattern that each example's output must hold, in the page's order.
SHOWN = [
    "",
    '"kind": "EXACT"',
    f"{NEWS_ID}/audio#t=1.5",
    '"heard":',
    "id: ",
    '"name":"ሬዲዮ"',
    'uploaded as.*"searchable": 3',
]


def run(*command, env=None, **options):
    env = os.environ | {"no_proxy": "127.0.0.1", "PYTHONUTF8": "1"} | (env or {})
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", env=env, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_generated_code_is_current():
    run(sys.executable, PROTOS / "generate.py", "--check")


def test_the_protos_pass_buf_lint(needs):
    needs("buf")
    run("buf", "lint", PROTOS)


def test_the_protos_break_no_client(needs, tmp_path):
    needs("buf", "git", "tar")
    tags = run("git", "tag", "--merged", "HEAD", "--sort=creatordate", cwd=ROOT).split()
    changes = run("git", "log", "-2", "--format=%H", "--", "protos", cwd=ROOT).split()
    run("git", "archive", "--output", tmp_path / "before.tar", (tags or changes)[-1], "protos", cwd=ROOT)
    run("buf", "breaking", PROTOS, "--against", f"{tmp_path / 'before.tar'}#subdir=protos")


@pytest.mark.parametrize(("example", "shown"), list(zip(EXAMPLES, SHOWN, strict=True)), ids=range(len(SHOWN)))
def test_the_examples_in_the_docs(api, collection, needs, tmp_path, example, shown):
    language, code = example
    if language == "sh":
        needs("bash", "buf", *re.findall(r"\b(?:curl|grpcurl|jq)\b", code))  # buf: these run where all the tools are
    ports = {"8080": api.at.page.removeprefix("http://"), "50051": api.at.grpc, "50052": api.at.operator}
    code = re.sub(r"127\.0\.0\.1:(\d+)", lambda found: ports[found[1]], code)
    (tmp_path / "question.wav").write_bytes(wav(tone(1)))
    env = {"DIMTS_DATA": str(collection.data), "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    interpreter = ["bash", "-eu"] if language == "sh" else [sys.executable]
    assert re.search(shown, run(*interpreter, "-c", code, cwd=tmp_path, env=env), re.S)
    if not shown:
        assert len(read_samples(tmp_path / "hit.mp3")) > 16_000


def test_a_node_client_generated_from_the_protos_alone_searches(api, needs, tmp_path):
    needs("buf", "node", "protoc-gen-es")
    client = Path(shutil.copytree(Path(__file__).parent / "node", tmp_path / "client"))
    (client / "node_modules").symlink_to(Path(shutil.which("protoc-gen-es")).parents[1])
    run("buf", "generate", PROTOS, cwd=client)
    assert run("node", "search.js", f"http://{api.at.grpc}", "ዋጋ ጨምሯል", cwd=client).startswith("news 2 ዋጋ ጨምሯል። http")


def test_schemathesis_finds_no_server_error_and_no_reply_that_the_description_forbids(api, needs, tmp_path):
    needs("schemathesis")
    # A real id takes it past the 404s, and a stream that never ended would hold it up.
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{NEWS_ID}"\nend_when_current = true\n')
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", checks, "--max-examples", 100, "--seed", 1, "--phases", "coverage,fuzzing"]
    options += ["--generation-with-security-parameters", "false", "--request-timeout", 60]
    report = run("schemathesis", "run", f"{api.at.page}/v1/openapi.json", *options, cwd=tmp_path)
    assert "Tested: 10" in report
    print(report)
