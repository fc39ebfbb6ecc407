"""Pages of what the catalog holds for the public."""

from dimts.core.domain.ports import Scalar
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.runtime.api.tokens import page_size, read_token, write_token
from dimts.query.api.links import Links
from dimts.query.api.messages import recording_message
from dimts.query.coverage import CoverageCache
from dimts.v1 import search_pb2 as pb

_SEARCHABLE: dict[str, Scalar] = {"state": State.SEARCHABLE}


def list_recordings(store: Store, request: pb.ListRecordingsRequest, links: Links) -> pb.ListRecordingsResponse:
    size, asked = page_size(request.page_size), ("recordings", request.source_id)
    where = (_SEARCHABLE | {"source_id": request.source_id}) if request.source_id else _SEARCHABLE
    after = Recording(id=read_token(request.page_token, str, asked)) if request.page_token else None
    found = store.recordings.scan(where, after=after, limit=size + 1)
    return pb.ListRecordingsResponse(
        recordings=[recording_message(recording, links) for recording in found[:size]],
        next_page_token=write_token(found[size - 1].id, asked) if len(found) > size else "",
    )


def list_sources(coverage: CoverageCache, request: pb.ListSourcesRequest) -> pb.ListSourcesResponse:
    size = page_size(request.page_size)
    after = read_token(request.page_token, str, "sources") if request.page_token else ""
    found = sorted((one for one in coverage.sources() if one.source_id > after), key=lambda one: one.source_id)
    sources = [
        pb.Source(
            id=one.source_id, name=one.name, recording_count=one.recordings, duration_seconds=one.duration_ms / 1e3
        )
        for one in found[:size]
    ]
    token = write_token(sources[-1].id, "sources") if len(found) > size else ""
    return pb.ListSourcesResponse(sources=sources, next_page_token=token)
