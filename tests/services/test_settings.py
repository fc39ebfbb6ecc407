"""Where a command finds its collection, and what each service's image installs."""

import os
import re
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path

import pytest

from dimts.cli import place
from dimts.cli.keys import keys
from dimts.cli.lm import lm
from dimts.cli.place import ClusterFlags, Place, keep_caches_in
from dimts.cli.reindex import reindex
from dimts.cli.repair import remove
from dimts.cli.reprocess import reprocess
from dimts.cli.serve import warn_of_bare_keys
from dimts.cli.sources import sources
from dimts.cli.status import status
from dimts.core.domain.errors import InvalidError
from dimts.core.runtime import cores
from support.command import dimts

SERVERS = {"kafka": "127.0.0.1:1", "opensearch": "http://127.0.0.1:1", "s3": "s3://bucket/prefix"}
SECRET = "open-sesame"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"kafka": "127.0.0.1:1"}, "DIMTS_KAFKA is set, so this is a cluster, which needs DIMTS_OPENSEARCH, DIMTS_S3"),
        ({"cluster_name": "radio"}, "DIMTS_CLUSTER_NAME is set"),
        ({"kafka_password": SECRET}, "DIMTS_KAFKA_PASSWORD is set"),
        (SERVERS | {"s3": " "}, "needs DIMTS_S3"),
        (SERVERS | {"s3": "bucket"}, "DIMTS_S3 must be s3://BUCKET"),
        (SERVERS | {"kafka": f"kafka://me:{SECRET}@127.0.0.1:1"}, "DIMTS_KAFKA must be HOST:PORT"),
        (SERVERS | {"opensearch": f"https://me:{SECRET}@127.0.0.1"}, "no user or password"),
        (SERVERS | {"s3_endpoint": f"https://me:{SECRET}@127.0.0.1"}, "no user or password"),
        (SERVERS | {"s3_secret_key": SECRET}, "DIMTS_S3_ACCESS_KEY and DIMTS_S3_SECRET_KEY go together"),
        (SERVERS | {"opensearch_ca": Path(SECRET)}, "DIMTS_OPENSEARCH_CA must be the path"),
        (SERVERS | {"cluster_name": "Radio.*"}, "small letters"),
    ],
)
def test_a_half_set_or_misshapen_cluster_is_an_error_that_quotes_nothing(given, cause):
    with pytest.raises(InvalidError, match=re.escape(cause)) as raised, Place(cluster=ClusterFlags(**given)).open():
        pass
    assert SECRET not in str(raised.value)


def test_a_folder_and_a_cluster_together_are_an_error(tmp_path):
    failed = dimts("status", "--data", tmp_path / "data", status=1, env=os.environ | {"DIMTS_S3": "s3://bucket"})
    assert failed.stderr == "dimts: --data names a folder and DIMTS_S3 a cluster; leave one of them out\n"
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("command", [status, sources, keys, reprocess, partial(remove, ["https://radio.example/"])])
def test_a_mistyped_folder_is_not_made(tmp_path, command):
    with pytest.raises(InvalidError, match="there is no collection in"):
        command(place=Place(tmp_path / "slip"))
    assert not (tmp_path / "slip").exists()


@pytest.mark.parametrize("command", [lm, reindex, reprocess])
def test_a_command_that_cannot_reach_a_server_does_not_take_the_default_folder_instead(command, monkeypatch, tmp_path):
    monkeypatch.setattr(place, "DEFAULT_DATA", tmp_path)
    monkeypatch.setenv("DIMTS_SERVER", "127.0.0.1:50052")
    with pytest.raises(InvalidError, match="DIMTS_SERVER"):
        command()


def test_an_operators_port_that_is_open_without_tls_is_warned_of(caplog):
    warn_of_bare_keys("127.0.0.1", None)
    assert not caplog.text
    warn_of_bare_keys("0.0.0.0", None)
    assert "in the clear" in caplog.text


def test_settings_as_secrets_files_and_people_write_them_and_never_in_a_repr():
    logins = {"kafka_user": "me\n", "kafka_password": f"{SECRET}\r\n", "s3_access_key": "me", "s3_secret_key": SECRET}
    flags = ClusterFlags(**SERVERS | logins | {"kafka": "a:1, b:2\n", "opensearch": "https://search:9200/"})
    settings = flags.settings()
    assert (settings.kafka.servers, settings.kafka.user, settings.kafka.password) == ("a:1,b:2", "me", SECRET)
    assert (settings.opensearch.url, settings.opensearch.name) == ("https://search:9200", "dimts")
    assert SECRET not in repr((flags, settings))


def test_help_is_light_shows_the_clusters_flags_only_where_they_belong_and_no_secret():
    program = (
        "import sys; from dimts.cli.main import main, app; sys.argv[1:] = ['status', '--help']; main(); print('=====');"
        "app(['setup', '--help']); assert not {'numpy', 'grpc', 'aiokafka', 'prometheus_client'} & set(sys.modules)"
    )
    variables = os.environ | {"DIMTS_KAFKA_PASSWORD": SECRET, "COLUMNS": "200"}
    shown = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, check=True)
    of_status, of_setup = shown.stdout.decode().split("=====")
    assert "--kafka" not in of_status
    assert "DIMTS_KAFKA_PASSWORD" in of_setup
    assert SECRET not in of_status + of_setup


@pytest.mark.parametrize(
    ("limit", "threads", "count"),
    [("max 100000", "", 64), ("150000 100000", "", 2), ("10000 100000", "8", 1), ("", "3", 3)],
)
def test_cores_are_counted_within_a_containers_limit_and_the_threads_allowed(
    tmp_path, monkeypatch, limit, threads, count
):
    (tmp_path / "cpu.max").write_text(limit)
    monkeypatch.setattr(cores, "_CPU_LIMIT", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setenv("DIMTS_THREADS", threads)
    assert cores.available_cores() == count


def test_caches_go_to_the_scratch_folder_unless_they_are_placed_already(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"TMPDIR": "elsewhere"})
    keep_caches_in(tmp_path / "new")
    assert os.environ == {"TMPDIR": "elsewhere", "XDG_CACHE_HOME": str(tmp_path.resolve() / "new" / "cache")}


def test_the_services_groups_hold_what_dimts_needs_in_the_same_words():
    whole = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    needed = {*whole["project"]["dependencies"], *whole["project"]["optional-dependencies"]["cluster"]}
    grouped = {one for group in whole["dependency-groups"].values() for one in group if isinstance(one, str)}
    assert grouped == {one for one in needed if not one.startswith("tantivy")}
