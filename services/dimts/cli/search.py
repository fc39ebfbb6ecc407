"""`dimts search`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from dimts.cli.options import Json
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.cli.remote import HERE, Remote
from dimts.core.domain.errors import InvalidError

Minutes = Annotated[float | None, Parameter(validator=validators.Number(gte=0, lt=1e9))]


def search(
    *query: Annotated[str, Parameter(allow_leading_hyphen=True)],
    audio: Path | None = None,
    exact: bool = False,
    more: bool = False,
    source: str | None = None,
    since: str | None = None,
    until: str | None = None,
    min_minutes: Minutes = None,
    max_minutes: Minutes = None,
    order: Literal["relevance", "newest", "oldest"] = "relevance",
    page_size: int = 10,
    page_token: str = "",
    json: Json = False,
    place: Place = DEFAULT_PLACE,
    remote: Remote = HERE,
    search_server: str = "",
) -> None:
    """Find where something was said.

    Parameters
    ----------
    query:
        Words in Ethiopic or Latin letters. Also `"a phrase"`, `OR`, `-word`, `NEAR/5` and `start*`.
    audio:
        Search for what is said in this short clip, in place of a typed query.
    exact:
        Only the words as typed: no other forms, sound-alikes or partial matches.
    more:
        Also show less likely matches.
    source:
        Only this source: its name, address or folder.
    since:
        Published in or after this day, month or year: 2023-09-16, or 2016-01 EC for the Ethiopian calendar.
    until:
        Published in or before it.
    min_minutes:
        Only recordings at least this long.
    max_minutes:
        Only recordings at most this long.
    order:
        Dates are the publisher's.
    page_size:
        How many recordings to show, up to 100.
    page_token:
        Go on from where the same search stopped.
    search_server:
        Search the installation whose partners' gRPC API is at HOST:PORT. Default: beside the --server, if any.
    """
    from dimts.cli import searching

    if mistyped := [word for word in query if word.startswith("--")]:
        raise InvalidError(f"{mistyped[0]} is not an option of `dimts search`")
    if bool(audio) == bool(query):
        raise InvalidError("give either words to search for, or --audio and a clip")
    request = searching.SearchRequest(
        query=" ".join(query),
        exact=exact,
        more_matches=more,
        order=searching.Order(order),
        page_size=page_size,
        page_token=page_token,
        min_duration_ms=None if min_minutes is None else round(min_minutes * 60_000),
        max_duration_ms=None if max_minutes is None else round(max_minutes * 60_000),
    )
    request = searching.dated(request, since, until)
    if search_server or remote.server:
        searching.search_remotely(remote, search_server, request, source, audio, as_json=json)
    else:
        searching.search(place, request, source, audio, as_json=json)
