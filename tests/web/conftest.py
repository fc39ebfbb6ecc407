import urllib.error
import urllib.request
from dataclasses import dataclass
from email.message import Message
from functools import partial
from urllib.parse import urlencode

import pytest
from selectolax.lexbor import LexborHTMLParser

from support import radio


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    def all(self, selector):
        return LexborHTMLParser(self.body).css(selector)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.all(selector)]

    def value(self, selector, attribute):
        return self.all(selector)[0].attributes[attribute]


def fetch(site, path, headers=None, **parameters):
    url = (path if path.startswith(site) else site + path) + (f"?{urlencode(parameters)}" if parameters else "")
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, headers=headers or {}))
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return Reply(reply.status, reply.headers, reply.read())


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return radio.build(tmp_path_factory.mktemp("radio"))


@pytest.fixture(scope="session")
def site(archive):
    with radio.served(archive) as address:
        yield address


@pytest.fixture
def get(site):
    return partial(fetch, site)


@pytest.fixture
def get_clips_only(archive):
    with radio.served(archive, "--clip-seconds", 12) as address:
        yield partial(fetch, address)


@pytest.fixture
def get_empty(tmp_path, store):
    with radio.served(tmp_path / "data") as address:
        yield partial(fetch, address)
