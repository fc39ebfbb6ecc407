"""Web addresses: repaired as a browser would, and reduced to what tells one from another."""

import re
from functools import lru_cache
from urllib.parse import unquote

from ada_url import join_url

from dimts.core.domain.source import short_id

MAX_LENGTH = 4096

_PARTS = re.compile(r"(https?)://(?:[^/@]*@)?([^/]+)([^?]*)\??(.*)")
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/]*", re.IGNORECASE)
# Parameters that say who is asking, never what for.
_NOISE = re.compile(
    r"(?:_|utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|replytocom|phpsessid|jsessionid|aspsessionid\w*|session_?id"
    r"|expires|signature|key-pair-id|hdn(?:ts|ea)|x-amz-[\w-]+)=",
    re.IGNORECASE,
)


def resolve(reference: str, base: str = "about:blank") -> str | None:
    """The http(s) address that a link leads to, without its fragment."""
    try:
        url = join_url(base, reference).partition("#")[0]
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) and len(url) <= MAX_LENGTH else None


def split(url: str) -> tuple[str, str, str, str]:
    """Scheme, host (with any port), path and query of an address that `resolve` gave."""
    parts = _PARTS.match(url)
    assert parts, url
    scheme, host, path, query = parts.groups()
    return scheme, host, path, query


def host_of(url: str) -> str:
    return split(url)[1]


def endpoint(url: str) -> tuple[str, int]:
    """The name and port that a request connects to."""
    scheme, host, _, _ = split(url)
    name, colon, port = host.rpartition(":")
    if not (colon and port.isdigit()):
        name, port = host, "443" if scheme == "https" else "80"
    return name.strip("[]"), int(port)


def public(url: str) -> str:
    """Without the user name and password of a private feed."""
    return re.sub(r"^(https?://)[^/@]*@", r"\1", url)


def without_path_session(path: str) -> str:
    return _PATH_SESSION.sub("", path)


def address_id(url: str) -> str:
    """The same for every spelling of one address. A host's ids begin alike, so its records lie together on disk."""
    _, host, path, query = split(url)
    if ";" in path:
        path = without_path_session(path)
    if query:
        pairs = (pair for pair in query.split("&") if pair and not _NOISE.match(pair))
        query = "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    return id_prefix(host) + short_id(_one_spelling(f"{host}{path}?{query}"), 18)


def file_id(path: str) -> str:
    return short_id(path, 24)


def scope_of(url: str) -> str:
    """The section that an address names: `example.org/am/` for `https://www.example.org/am/index.html`."""
    _, host, path, _ = split(url)
    folder, _, last = path.rpartition("/")
    return _place(host, folder if "." in last else path)


def site_of(url: str) -> str:
    """The scope that is the whole of its host."""
    return _place(host_of(url), "")


def place_of(url: str) -> str:
    """Starts with the scope of every section that holds the address."""
    _, host, path, _ = split(url)
    return _place(host, path)


def file_name(url: str) -> str:
    """The last part of the path, as people write it and without its suffix."""
    last = unquote(split(url)[2].rstrip("/").rpartition("/")[2])
    return last.rpartition(".")[0] or last


def _place(host: str, path: str) -> str:
    return f"{host.removeprefix('www.')}{_one_spelling(path).rstrip('/')}/"


@lru_cache(4096)
def id_prefix(host: str) -> str:
    return short_id(host, 6)


def _one_spelling(text: str) -> str:
    return _ESCAPE.sub(_plain_escape, text) if "%" in text else text


def _plain_escape(escape: re.Match[str]) -> str:
    sign = chr(int(escape[0][1:], 16))
    return sign if sign.isascii() and (sign.isalnum() or sign in "-._~") else escape[0].upper()
