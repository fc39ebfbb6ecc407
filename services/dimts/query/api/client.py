"""Searches another installation through its partners' API."""

from typing import Any

import grpc

from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.recording import Recording
from dimts.core.runtime.api.client import Endpoint, bearing
from dimts.core.runtime.api.methods import DEADLINE_SECONDS
from dimts.query.api.messages import ORDERS, timestamp
from dimts.query.search.values import MAX_PAGE_SIZE, Kind, Match, Result, SearchReply, SearchRequest
from dimts.v1 import search_pb2 as pb
from dimts.v1.search_pb2_grpc import SearchServiceStub


class RemoteSearch:
    def __init__(self, channel: grpc.Channel, endpoint: Endpoint, key: str) -> None:
        self._stub: Any = SearchServiceStub(channel)  # type: ignore[no-untyped-call]
        self._endpoint = endpoint
        self._metadata = bearing(key)

    def search(self, request: SearchRequest, clip: bytes | None = None) -> pb.SearchResponse:
        message = _request_message(request)
        found: pb.SearchResponse = (
            self._call("Search", message)
            if clip is None
            else self._call("SearchByVoice", pb.SearchByVoiceRequest(audio=clip, search=message)).search
        )
        return found

    def source_ids(self, name: str) -> tuple[str, ...]:
        """The public knows a source by its name or id, and not by its address."""
        found, token = list[str](), ""
        while True:
            page = self._call("ListSources", pb.ListSourcesRequest(page_size=100, page_token=token))
            found += [source.id for source in page.sources if name in (source.name, source.id)]
            if not (token := page.next_page_token):
                break
        if not found:
            raise NotFoundError(f"{self._endpoint} has no source whose name or id is {name!r}")
        return tuple(found)

    def _call(self, method: str, request: object) -> Any:
        with self._endpoint.translated("the partners' gRPC", "--host, --grpc-port"):
            return getattr(self._stub, method)(request, timeout=DEADLINE_SECONDS, metadata=self._metadata)


def reply_of(message: pb.SearchResponse) -> SearchReply:
    return SearchReply(
        results=tuple(map(_result_of, message.results)),
        partial=message.partial,
        total_size=message.total_size,
        total_is_estimate=message.total_is_estimate,
        next_page_token=message.next_page_token,
        reading=message.reading,
        suggestion=message.suggestion,
        more_available=message.more_available,
    )


def _request_message(request: SearchRequest) -> pb.SearchRequest:
    return pb.SearchRequest(
        query=request.query.encode(errors="replace").decode(),
        page_size=max(-1, min(request.page_size, MAX_PAGE_SIZE)),
        page_token=request.page_token.encode(errors="replace").decode(),
        order=next(value for value in pb.SearchRequest.Order.values() if ORDERS[value] == request.order),
        exact=request.exact,
        more_matches=request.more_matches,
        source_ids=request.source_ids,
        publish_start_time=timestamp(request.published_from),
        publish_end_time=timestamp(request.published_before),
        min_duration_seconds=(request.min_duration_ms or 0) / 1000,
        max_duration_seconds=(request.max_duration_ms or 0) / 1000,
    )


def _result_of(message: pb.Result) -> Result:
    shown = message.recording
    recording = Recording(
        id=shown.id,
        title=shown.title,
        source_name=shown.source_name,
        source_url=shown.source_url or shown.audio_url,
        page_url=shown.page_url,
        duration_ms=round(1000 * shown.duration_seconds),
        published_at=shown.publish_time.seconds if shown.HasField("publish_time") else None,
    )
    return Result(recording, message.score, tuple(map(_match_of, message.matches)), far_apart=message.far_apart)


def _match_of(message: pb.Match) -> Match:
    kinds = {pb.Match.Kind.Value(kind.name): kind for kind in Kind}
    kind = kinds.get(message.kind, Kind.SOUND_ALIKE)  # a newer server may know more kinds
    start_ms, end_ms = round(1000 * message.start_seconds), round(1000 * message.end_seconds)
    return Match(kind, message.confidence, start_ms, end_ms, message.before, message.text, message.after)
