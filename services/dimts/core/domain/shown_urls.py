"""What the public may see of an address. The stored one stays whole, since the audio may have to be fetched again."""

import re
from urllib.parse import unquote

from dimts.core.domain import urls
from dimts.core.domain.recording import Recording

# A parameter's name, or a word in it, that says who may fetch and not what.
_SECRET_NAME = re.compile(
    r"token|secret|passw|signat|credential|session|sessid|api_?key|accesskey|hmac|expir|policy|hdnt|jwt"
    r"|(?<![a-z])(?:key|auth|authorization|sig|sign|pass|pwd|hash|md5|sid|ticket|nonce|e?mail|user|username|login)"
    r"(?![a-z])|^x-(?:amz|goog|ms)-",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=[\w-]{16})(?:[A-Za-z_-]*\d+[A-Za-z]){3}|[0-9a-fA-F]{32}|[0-9a-fA-F-]{36}", re.ASCII)
_MIXED_CASE = re.compile(r"(?=[A-Za-z0-9]{16})(?:[A-Za-z0-9]{0,4}?[a-z][A-Z]){3}")
_MOST_NESTED = 100  # signs that could each open one more address
_PATH_PAIR = re.compile(r"[/;~&,]([\w-]{1,40})=")
_INNER_LOGIN = re.compile(r"/[^/:@]*:[^/@]*@")


def shown_url(url: str, *, strict: bool = True) -> str:
    """Without a login, and without parameters that are named like secrets or, if `strict`, look random.

    Empty if the path itself holds a secret by name, as some content networks have it.
    """
    place, _, query = urls.public(url).partition("?")
    place = urls.without_path_session(place)
    path = unquote(place.partition("://")[2])
    if any(_SECRET_NAME.search(name) for name in _PATH_PAIR.findall(path)) or _INNER_LOGIN.search(path):
        return ""
    kept = "&".join(pair for pair in query.split("&") if pair and not _is_secret(pair, strict))
    return f"{place}?{kept}" if kept else place


def holds_a_secret(url: str) -> bool:
    return shown_url(url) != url.rstrip("?&")


def public_source_url(recording: Recording) -> str:
    """A private feed often repeats its key in the paths of its audio, where nothing tells it from an id."""
    return "" if recording.private_source else shown_url(recording.source_url)


def public_page_url(recording: Recording) -> str:
    """On a public site what looks random is the page's id, without which the link would lead elsewhere."""
    return shown_url(recording.page_url, strict=recording.private_source)


def _is_secret(pair: str, strict: bool) -> bool:
    name, _, value = map(unquote, pair.partition("="))
    if _SECRET_NAME.search(name):
        return True
    if "?" in value or "://" in value:  # an address within the address
        return value.count("?") + value.count("%") > _MOST_NESTED or holds_a_secret(value)
    return strict and bool(_RANDOM.search(value or name) or _MIXED_CASE.search(value or name))
