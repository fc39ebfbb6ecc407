"""A recording's page, a moment in it, and its transcript as a file."""

import base64
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import msgspec
from starlette.responses import Response

from dimts.core.domain import keys
from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.recording import Recording
from dimts.core.domain.text import clock
from dimts.core.domain.transcript import Origin, Transcript
from dimts.core.speech.captions import write_srt, write_text, write_vtt
from dimts.query.api.visible import visible_recording
from dimts.query.search.values import MAX_MATCHES
from dimts.query.web.addresses import publisher_url, recording_path
from dimts.query.web.form import SearchForm
from dimts.query.web.language import day_of
from dimts.query.web.paragraphs import paragraphs, quotation
from dimts.query.web.visit import Visit
from dimts.query.web.webm import read_pieces

_FILES = {"txt": (write_text, "text/plain"), "srt": (write_srt, "application/x-subrip"), "vtt": (write_vtt, "text/vtt")}


@dataclass(frozen=True, slots=True)
class Moment:
    at_ms: int
    quotation: str
    url: str
    citation: str


def recording(visit: Visit) -> Response:
    found, transcript = _open(visit)
    form, at_ms = SearchForm.read(visit.parameters), _asked_ms(visit, found)
    within = replace(SearchForm(**form.within).request(), recording_id=found.id, max_matches=MAX_MATCHES)
    reply = visit.site.searcher.search(within)
    matches = reply.results[0].matches if reply.results else ()
    return visit.page(
        "recording.html",
        recording=found,
        form=form,
        matches=matches,
        partial=reply.partial,
        origin=transcript.origin,
        paragraphs=list(paragraphs(transcript.words, matches)),
        moment=None if at_ms is None else _moment(visit, found, transcript, at_ms),
        opening=quotation(transcript.words, 0),
        keywords=visit.site.keywords(found),
    )


def moment(visit: Visit) -> Response:
    """The card of `recording` by itself, for the player's dialog."""
    found, transcript = _open(visit)
    shown = _moment(visit, found, transcript, _asked_ms(visit, found) or 0)
    return visit.page("moment.html", recording=found, origin=transcript.origin, moment=shown)


def transcript_file(visit: Visit) -> Response:
    if (suffix := visit.request.path_params["format"]) not in _FILES:
        raise NotFoundError("a transcript comes as txt, srt or vtt")
    found, transcript = _open(visit)
    write, media_type = _FILES[suffix]
    text, caveat = write(transcript.words), visit.language(f"origin_{transcript.origin}")
    if suffix == "txt":
        text = f"{_source_line(visit, found)}\n{visit.absolute(recording_path(found))}\n{caveat}\n\n{text}"
    elif suffix == "vtt":
        text = text.replace("\n\n", f"\n\nNOTE {caveat}\n\n", 1)
    # SRT has no comments, so there the name alone can say it.
    made_by = visit.language("cited_machine") if transcript.origin == Origin.MACHINE else ""
    return visit.download(text, media_type, f"{found.title[:40]} {made_by}", suffix)


def pieces(visit: Visit) -> Response:
    """Times and offsets go as differences, which compress to a few bytes a piece."""
    store = visit.site.store
    key = keys.playback(visible_recording(store, visit.request.path_params["id"]).id)
    found = read_pieces(partial(store.blobs.read, key))
    reply = {
        "head": base64.b64encode(found.head).decode(),
        "starts": _differences(found.starts_ms),
        "offsets": _differences([*found.offsets, store.blobs.size(key)]),
    }
    return visit.answer(msgspec.json.encode(reply), "application/json")


def _open(visit: Visit) -> tuple[Recording, Transcript]:
    found = visible_recording(visit.site.store, visit.request.path_params["id"])
    return found, visit.site.store.transcript(found.id)


def _asked_ms(visit: Visit, recording: Recording) -> int | None:
    """A link whose time was garbled on its way still opens the recording."""
    try:
        return min(max(0, round(float(visit.parameters["t"]) * 1000)), max(0, recording.duration_ms - 1))
    except (KeyError, ValueError, OverflowError):
        return None


def _moment(visit: Visit, recording: Recording, transcript: Transcript, at_ms: int) -> Moment:
    said, url = quotation(transcript.words, at_ms), visit.absolute(recording_path(recording, at_ms))
    caveat = f" [{visit.language('cited_machine')}]" if transcript.origin == Origin.MACHINE else ""
    lines = (
        visit.language("quoted", text=said) + caveat,
        f"{_source_line(visit, recording)}, {visit.language('moment', time=clock(at_ms))}",
        publisher_url(recording),
        url,
    )
    return Moment(at_ms, said, url, "\n".join(filter(None, lines)))


def _source_line(visit: Visit, recording: Recording) -> str:
    language, when = visit.language, visit.language("undated")
    if recording.published_at is not None:
        day = day_of(recording.published_at)
        when = f"{language.ethiopian(day)} ({language.gregorian(day)})"
    return ", ".join(filter(None, (language.title(recording), recording.source_name, when)))


def _differences(values: list[int]) -> list[int]:
    return [later - earlier for earlier, later in pairwise([0, *values])]
