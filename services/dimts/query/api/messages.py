"""Converts between the engine's values and the API's messages. Nothing meant for the operator passes through here."""

import math
from typing import Literal

from google.protobuf.timestamp_pb2 import Timestamp

from dimts.core.domain.recording import Recording
from dimts.core.domain.shown_urls import public_page_url, public_source_url
from dimts.core.domain.transcript import Transcript
from dimts.core.runtime.api.refusals import invalid
from dimts.core.runtime.api.tokens import page_size
from dimts.query.api.links import Links
from dimts.query.search.values import Order, Result, SearchReply, SearchRequest
from dimts.v1 import recording_pb2, search_pb2

ORDERS = {0: Order.RELEVANCE} | {
    number: Order[name] for name, number in search_pb2.SearchRequest.Order.items() if number
}
_LONGEST_SECONDS = 1e9
_MATCHES_A_PAGE = 1000


def search_request(message: search_pb2.SearchRequest) -> SearchRequest:
    if message.order not in ORDERS:
        raise invalid("order", "is not one that this server knows")
    for field in ("page_size", "max_matches"):
        if getattr(message, field) < 0:
            raise invalid(field, "must not be negative")
    return SearchRequest(
        query=message.query,
        sounds=message.sounds,
        page_size=message.page_size,
        page_token=message.page_token,
        max_matches=min(message.max_matches, _MATCHES_A_PAGE // page_size(message.page_size)),
        order=ORDERS[message.order],
        exact=message.exact,
        more_matches=message.more_matches,
        source_ids=tuple(message.source_ids),
        recording_id=message.recording_id,
        published_from=_instant(message, "publish_start_time"),
        published_before=_instant(message, "publish_end_time"),
        min_duration_ms=milliseconds(message.min_duration_seconds, "min_duration_seconds") or None,
        max_duration_ms=milliseconds(message.max_duration_seconds, "max_duration_seconds") or None,
    )


def search_response(reply: SearchReply, links: Links) -> search_pb2.SearchResponse:
    return search_pb2.SearchResponse(
        results=[result_message(result, links) for result in reply.results],
        partial=reply.partial,
        total_size=reply.total_size,
        total_is_estimate=reply.total_is_estimate,
        next_page_token=reply.next_page_token,
        reading=reply.reading,
        suggestion=reply.suggestion,
        more_available=reply.more_available,
    )


def result_message(result: Result, links: Links) -> search_pb2.Result:
    matches = [
        search_pb2.Match(
            start_seconds=match.start_ms / 1000,
            end_seconds=match.end_ms / 1000,
            confidence=round(match.confidence, 3),
            kind=search_pb2.Match.Kind.Value(match.kind.name),
            before=match.before,
            text=match.text,
            after=match.after,
            clip_url=links.around(result.recording.id, match.start_ms, match.end_ms),
        )
        for match in result.matches
    ]
    recording = recording_message(result.recording, links)
    return search_pb2.Result(
        recording=recording, score=round(result.score, 4), matches=matches, far_apart=result.far_apart
    )


def recording_message(recording: Recording, links: Links) -> recording_pb2.Recording:
    return recording_pb2.Recording(
        id=recording.id,
        title=recording.title,
        source_url=public_source_url(recording),
        page_url=public_page_url(recording),
        audio_url=links.audio(recording.id),
        duration_seconds=recording.duration_ms / 1000,
        source_id=recording.source_id,
        source_name=recording.source_name,
        programme=recording.programme,
        description=recording.description,
        publish_time=timestamp(recording.published_at),
        add_time=timestamp(recording.searchable_at or None),
        doubtful=recording.doubtful,
    )


def transcript_message(recording_id: str, transcript: Transcript) -> recording_pb2.Transcript:
    origin = recording_pb2.Transcript.Origin.Value(transcript.origin.name)
    message = recording_pb2.Transcript(recording_id=recording_id, origin=origin)
    for word in transcript.words:
        message.words.add(
            text=word.text,
            start_seconds=word.start_ms / 1000,
            end_seconds=word.end_ms / 1000,
            confidence=round(word.confidence, 3),
        )
    return message


def milliseconds(seconds: float, field: str) -> int:
    if not (math.isfinite(seconds) and seconds >= 0):
        raise invalid(field, "must be a number of seconds, and not negative")
    return round(min(seconds, _LONGEST_SECONDS) * 1000)


def timestamp(instant: float | None) -> Timestamp | None:
    return None if instant is None else Timestamp(seconds=math.floor(instant))


def _instant(
    message: search_pb2.SearchRequest, field: Literal["publish_start_time", "publish_end_time"]
) -> float | None:
    if not message.HasField(field):
        return None
    try:
        instant: float = getattr(message, field).ToNanoseconds() / 1e9
    except ValueError as error:
        raise invalid(field, "must lie in the years 1 to 9999") from error
    return instant
