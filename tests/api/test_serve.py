import http.client
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import grpc
import pytest
import trustme

from dimts.cli import serve
from dimts.cli.keys import keys
from dimts.cli.place import Place
from dimts.cli.remote import Remote
from dimts.cli.serve import ServeFlags, serving_everywhere
from dimts.cli.status import status
from dimts.core.backends.embedded import in_folder
from dimts.core.domain.errors import DimtsError, NotFoundError, TransientError
from dimts.core.runtime.api.keys import Role, create_key, valid_key
from dimts.query.search.searcher import Searcher
from dimts.v1.search_pb2 import SearchRequest, WatchMatchesRequest
from dimts.v1.search_pb2_grpc import SearchServiceStub
from support.command import DIMTS, dimts
from support.serving import on_the_loop, refusal_of, served


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_the_command_serves_takes_a_remote_add_and_stops_cleanly(collection, tmp_path, taken):
    ports = ["--port", "0", "--grpc-port", "0", "--operator-port", "0"]
    command = [*DIMTS, "serve", "--data", str(collection.data), *ports]
    _, key = create_key(collection.store, "me", Role.OPERATOR, 0)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            _, public, operator = (server.stdout.readline().split()[-1] for _ in range(3))
            remote = os.environ | {"DIMTS_SERVER": operator, "DIMTS_KEY": key, "DIMTS_DATA": str(tmp_path / "unused")}
            site = f"http://127.0.0.1:{taken}/"
            assert dimts("add", site, env=remote).stdout == f"{site}: added\n"
            with grpc.insecure_channel(public, [("grpc.enable_http_proxy", 0)]) as channel:
                stream = SearchServiceStub(channel).WatchMatches(WatchMatchesRequest(query="ሚስጥር"))
                next(stream)
                server.send_signal(signal.SIGTERM)
                assert refusal_of(lambda: list(stream)) == ("UNAVAILABLE", "STOPPING")
            assert (server.communicate()[1], server.returncode) == ("", 0)
        finally:
            server.kill()


def test_searches_in_hand_finish_when_the_server_stops(shared, monkeypatch):
    arrived, going, search = threading.Semaphore(0), threading.Event(), Searcher.search

    def held(*arguments):
        arrived.release()
        going.wait()
        return search(*arguments)

    monkeypatch.setattr(Searcher, "search", held)
    with ThreadPoolExecutor() as pool, served(shared) as api:
        over_http = pool.submit(api.titles, "ጨምሯል")
        arrived.acquire()
        threading.Timer(0.3, going.set).start()
    assert over_http.result() == ["news"]


def test_a_busy_default_port_is_done_without_but_a_chosen_one_is_an_error(shared, taken, monkeypatch, caplog):
    monkeypatch.setattr(serve, "DEFAULT_GRPC_PORT", taken)
    monkeypatch.setattr(serve, "DEFAULT_OPERATOR_PORT", taken)
    with served(shared, grpc_port=None, operator_port=None) as api:
        assert (api.at.grpc, api.at.operator, api.titles("ጨምሯል")) == ("", "", ["news"])
    assert "--grpc-port" in caplog.text
    for flag in ("port", "grpc_port", "operator_port"):
        with pytest.raises(DimtsError, match=f"cannot listen on 127.0.0.1:{taken}"), served(shared, **{flag: taken}):
            pass


def test_two_servers_never_share_a_grpc_port(api, shared):
    with pytest.raises(DimtsError, match="cannot listen"), served(shared, grpc_port=urlsplit(f"//{api.at.grpc}").port):
        pass


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"public_url": "search.example"}, "--public-url"),
        ({"public_url": "https://search.example/dimts"}, "no path"),
        ({"public_url": "https://[search"}, "--public-url"),
        ({"tls_key": "key.pem"}, "go together"),
        ({"tls_key": __file__, "tls_certificate": __file__}, "PEM"),
    ],
)
def test_bad_flags_are_named(shared, flags, cause):
    with pytest.raises(DimtsError, match=cause), served(shared, **flags):
        pass


def test_tls_on_every_port(shared, tmp_path, capsys):
    authority, pem, trusted = trustme.CA(), tmp_path / "server.pem", tmp_path / "authority.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(trusted)
    _, key = create_key(shared.store, "me", Role.OPERATOR, 0)
    flags = ServeFlags(port=0, grpc_port=0, operator_port=0, tls_certificate=pem, tls_key=pem)
    server = serving_everywhere(in_folder(shared.store, shared.data), flags)
    at = on_the_loop(server.__aenter__())
    try:
        web = http.client.HTTPSConnection(urlsplit(at.page).netloc, context=ssl.create_default_context(cafile=trusted))
        web.request("GET", "/v1/recordings")
        assert json.load(web.getresponse())["recordings"][0]["audio_url"].startswith("https://127.0.0.1:")
        web.close()
        credentials = grpc.ssl_channel_credentials(trusted.read_bytes())
        with grpc.secure_channel(at.grpc, credentials, [("grpc.enable_http_proxy", 0)]) as channel:
            assert SearchServiceStub(channel).Search(SearchRequest(query="ጨምሯል")).total_size == 1
        status(remote=Remote(server=at.operator, key=key, server_ca=trusted))
        assert "Kept 3 recordings" in capsys.readouterr().out
        for untrusting in (at.operator, f"https://{at.operator}"):
            with pytest.raises(TransientError, match="cannot be reached"):
                status(remote=Remote(server=untrusting, key=key))
    finally:
        on_the_loop(server.__aexit__(None, None, None))


def test_keys_are_created_listed_and_revoked(store, tmp_path, capsys):
    data = tmp_path / "data"
    keys("create", "ሬዲዮ app", per_minute=30, place=Place(data))
    secret = capsys.readouterr().out.strip()
    key = valid_key(store, secret)
    assert (key.name, key.role, key.rate_limit) == ("ሬዲዮ app", Role.PARTNER, 30)
    keys("revoke", key.id, place=Place(data))
    keys(json=True, place=Place(data))
    listed = capsys.readouterr().out
    assert json.loads(listed.splitlines()[-1])["revoked"]
    assert secret not in listed
    assert valid_key(store, secret) is None
    with pytest.raises(NotFoundError):
        keys("revoke", "nobody", place=Place(data))
    with pytest.raises(DimtsError, match="on the server itself"):
        keys("create", "me", place=Place(data), server="127.0.0.1:50052")
