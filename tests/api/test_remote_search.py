import json
from urllib.parse import urlsplit

import pytest

from dimts.cli import remote
from dimts.cli.place import Place
from dimts.cli.remote import Remote
from dimts.cli.search import search
from dimts.core.domain.errors import InvalidError, NotFoundError, TransientError


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"order": "oldest", "page_size": 1},
        {"since": "2022"},
        {"until": "2022"},
        {"min_minutes": 0.5, "exact": True},
    ],
)
def test_it_prints_what_it_would_on_the_server(api, shared, capsys, flags):
    search("የቡና", "ዋጋ", place=Place(shared.data), **flags)
    here = capsys.readouterr()
    search("የቡና", "ዋጋ", search_server=api.at.grpc, **flags)
    there = capsys.readouterr()

    def gist(printed):  # a page token bears its time, and a recording with no address is shown by that of our copy
        lines = (printed.out + printed.err).splitlines()
        return [line for line in lines if line.strip() and "/audio" not in line and "--page-token" not in line]

    assert gist(there) == gist(here)
    assert "[" in there.out


def test_with_the_operators_server_set_it_never_searches_the_local_folder(api, shared, tmp_path, capsys, monkeypatch):
    far = {"remote": Remote(server=api.at.operator), "place": Place(shared.data)}
    with pytest.raises(InvalidError, match="DIMTS_SEARCH_SERVER"):
        search("ጨምሯል", **far)
    monkeypatch.setattr(remote, "DEFAULT_OPERATOR_PORT", urlsplit(f"//{api.at.operator}").port)
    monkeypatch.setattr(remote, "DEFAULT_GRPC_PORT", urlsplit(f"//{api.at.grpc}").port)
    search("ጨምሯል", source="ሬዲዮ", json=True, **far)
    assert json.loads(capsys.readouterr().out)["results"][0]["recording"]["audio_url"].startswith(api.at.page)


def test_faults_are_named(api):
    with pytest.raises(NotFoundError, match="no source whose name"):
        search("ዋጋ", source="nobody", search_server=api.at.grpc)
    with pytest.raises(InvalidError, match="page token is damaged"):
        search("ዋጋ", page_token="x", search_server=api.at.grpc)
    with pytest.raises(TransientError, match="not the partners' gRPC port"):
        search("ዋጋ", search_server=api.at.operator)
