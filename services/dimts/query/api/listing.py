"""Pages of what the catalog holds for the public."""

from dimts.core.domain.ports import Scalar
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.runtime.api.tokens import page_size, read_token, write_token
from dimts.query.api.links import Links
from dimts.query.api.messages import recording_message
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


def list_sources(store: Store, request: pb.ListSourcesRequest) -> pb.ListSourcesResponse:
    """Names come from the recordings, which stay searchable when the operator stops following their source."""
    size = page_size(request.page_size)
    after = read_token(request.page_token, str, "sources") if request.page_token else ""
    counts = store.recordings.count(_SEARCHABLE, by="source_id")
    lengths = store.recordings.count(_SEARCHABLE, by="source_id", adding="duration_ms")
    ids = sorted(source_id for source_id in map(str, counts) if source_id > after)
    sources = [
        pb.Source(
            id=source_id,
            name=recording.source_name,
            recording_count=int(counts[source_id]),
            duration_seconds=lengths.get(source_id, 0) / 1000,
        )
        for source_id in ids[:size]
        for recording in store.recordings.scan(_SEARCHABLE | {"source_id": source_id}, order_by="duration_ms", limit=1)
    ]
    token = write_token(ids[size - 1], "sources") if len(ids) > size else ""
    return pb.ListSourcesResponse(sources=sources, next_page_token=token)
