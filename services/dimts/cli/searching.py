"""Runs a search from the command line, and prints the reply."""

import sys
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

from dimts.cli.place import Place
from dimts.cli.remote import Remote
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.source import Source
from dimts.core.domain.store import Store
from dimts.core.domain.text import clock, printable
from dimts.core.domain.transcript import Transcript
from dimts.core.search.days import day_of, start_of
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import Kind, Result, SearchReply
from dimts.query.search.values import Order as Order
from dimts.query.search.values import SearchRequest as SearchRequest

_MAX_CLIP_BYTES = 100_000_000


def search(place: Place, request: SearchRequest, source: str | None, audio: Path | None, *, as_json: bool) -> None:
    with place.open(existing=True) as backends, closing(backends.open_index()) as index:
        store = backends.store
        searcher = Searcher(store, index)
        request = replace(request, source_ids=_source_ids(store, source)) if source else request
        reply = searcher.search_spoken(_heard(audio), request) if audio else searcher.search(request)
    if as_json:
        from dimts.core.runtime.api.json_form import to_json
        from dimts.query.api.links import Links
        from dimts.query.api.messages import search_response

        print(to_json(search_response(reply, Links())).decode())
    else:
        _print(reply)


def search_remotely(
    remote: Remote, search_server: str, request: SearchRequest, source: str | None, audio: Path | None, *, as_json: bool
) -> None:
    from dimts.core.runtime.api.json_form import to_json
    from dimts.core.runtime.voice import MAX_VOICE_BYTES
    from dimts.query.api.client import RemoteSearch, reply_of

    endpoint = remote.for_search(search_server)
    with endpoint.channel(remote.server_ca) as channel:
        server = RemoteSearch(channel, endpoint, remote.key)
        request = replace(request, source_ids=server.source_ids(source)) if source else request
        found = server.search(request, _clip(audio, MAX_VOICE_BYTES + 1) if audio else None)
    if as_json:
        print(to_json(found).decode())
    else:
        _print(reply_of(found))


def dated(request: SearchRequest, since: str | None, until: str | None) -> SearchRequest:
    if not since and not until:
        return request
    from dimts.core.amharic.calendar import parse_period

    return replace(
        request,
        published_from=start_of(parse_period(since)[0].toordinal()) if since else None,
        published_before=start_of(parse_period(until)[1].toordinal() + 1) if until else None,
    )


def _source_ids(store: Store, name: str) -> tuple[str, ...]:
    from dimts.core.admin.lookup import find_source

    return tuple(one.id for one in store.every(Source, {}) if one.name == name) or (find_source(store, name).id,)


def _heard(audio: Path) -> Transcript:
    from dimts.core.runtime.voice import hear

    return hear(_clip(audio, _MAX_CLIP_BYTES))


def _clip(audio: Path, most_bytes: int) -> bytes:
    try:
        with audio.open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise InvalidError(f"cannot read {audio}: {error.strerror}") from error


def _print(reply: SearchReply) -> None:
    _note(reply.reading and f"Read as: {reply.reading}")
    _note(reply.partial and "No recording matches in full. These come closest.")
    for result in reply.results:
        print(*_lines(result), "", sep="\n")
    count = (
        f"{'About ' if reply.total_is_estimate else ''}{reply.total_size:,} recording{'s' * (reply.total_size != 1)}."
    )
    _note(count if reply.total_size else "Nothing found.")
    _note(reply.suggestion and f"Did you mean: {reply.suggestion}")
    _note(reply.more_available and "Add --more for less likely matches.")
    _note(reply.next_page_token and f"For the next page, add --page-token={reply.next_page_token}")


def _lines(result: Result) -> list[str]:
    recording = result.recording
    published = recording.published_at
    day = "" if published is None else str(date.fromordinal(day_of(published)))
    facts = [recording.source_name, day, clock(recording.duration_ms), "words far apart" * result.far_apart]
    lines = [
        f"{_marked(recording.title or recording.id, '', '')}  ({printable(', '.join(filter(None, facts)))})",
        f"  {printable(recording.local_path or recording.page_url or recording.source_url)}",
    ]
    for match in result.matches:
        said = f"{printable(match.before)} {_marked(match.text, '[', ']')} {printable(match.after)}".strip()
        doubt = f"  (sounds alike, {match.confidence:.0%})" if match.kind == Kind.SOUND_ALIKE else ""
        lines.append(f"  {clock(match.start_ms):>7}  {said}{doubt}")
    others = len(result.match_starts_ms) - len(result.matches)
    return lines + [f"  {'':>7}  and {others} more"] * (others > 0)


def _marked(text: str, opening: str, closing: str) -> str:
    is_styled = sys.stdout.isatty() and sys.platform != "win32"
    return f"\x1b[1m{printable(text)}\x1b[0m" if is_styled else f"{opening}{printable(text)}{closing}"


def _note(text: str | bool) -> None:
    if text:
        print(printable(str(text)), file=sys.stderr)
