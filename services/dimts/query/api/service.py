"""The methods of dimts.v1.SearchService, which gRPC and HTTP both call."""

from collections.abc import AsyncGenerator

from dimts.core.domain.store import Store
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.methods import Caller, Guard, Service
from dimts.core.runtime.api.tokens import page_size
from dimts.core.runtime.voice import Listener, heard_or_refused
from dimts.query.api import listing, messages
from dimts.query.api.links import Links
from dimts.query.api.visible import stored, visible_recording
from dimts.query.api.watching import Watching
from dimts.query.coverage import CoverageCache
from dimts.query.search.searcher import Searcher
from dimts.v1 import recording_pb2
from dimts.v1 import search_pb2 as pb

DESCRIPTOR = pb.DESCRIPTOR.services_by_name["SearchService"]


class SearchService:
    def __init__(self, store: Store, searcher: Searcher, listener: Listener, gate: Gate, clip_seconds: int) -> None:
        self._store = store
        self._searcher = searcher
        self._listener = listener
        self._gate = gate
        self._coverage = CoverageCache(store)
        self._clip_seconds = clip_seconds
        self.watching = Watching(store, searcher, gate)

    def behind(self, guard: Guard) -> Service:
        handlers = {
            "Search": self.search,
            "SearchByVoice": self.search_by_voice,
            "ListCompletions": self.list_completions,
            "ListRecordings": self.list_recordings,
            "GetRecording": self.get_recording,
            "GetTranscript": self.get_transcript,
            "ListSources": self.list_sources,
            "WatchMatches": self.watch_matches,
        }
        return Service(DESCRIPTOR, handlers, guard)  # type: ignore[arg-type]

    async def search(self, message: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        request = messages.search_request(message)
        return await self._gate.run(
            lambda: messages.search_response(self._searcher.search(request), self._links(caller))
        )

    async def search_by_voice(self, message: pb.SearchByVoiceRequest, caller: Caller) -> pb.SearchByVoiceResponse:
        request = messages.search_request(message.search)
        clip = await heard_or_refused(self._listener, message.audio)

        def search() -> pb.SearchByVoiceResponse:
            reply = self._searcher.search_spoken(clip, request)
            found = messages.search_response(reply, self._links(caller))
            return pb.SearchByVoiceResponse(heard=reply.reading, search=found, sounds=reply.sounds)

        return await self._gate.run(search)

    async def list_completions(self, message: pb.ListCompletionsRequest, _: Caller) -> pb.ListCompletionsResponse:
        size = page_size(message.page_size)
        found = await self._gate.run(lambda: self._searcher.complete(message.query, size))
        return pb.ListCompletionsResponse(completions=found)

    async def list_recordings(self, message: pb.ListRecordingsRequest, caller: Caller) -> pb.ListRecordingsResponse:
        return await self._gate.run(lambda: listing.list_recordings(self._store, message, self._links(caller)))

    async def list_sources(self, message: pb.ListSourcesRequest, _: Caller) -> pb.ListSourcesResponse:
        return await self._gate.run(lambda: listing.list_sources(self._coverage, message))

    async def get_recording(self, message: pb.GetRecordingRequest, caller: Caller) -> recording_pb2.Recording:
        recording = await self._gate.run(lambda: visible_recording(self._store, message.id))
        return messages.recording_message(recording, self._links(caller))

    async def get_transcript(self, message: pb.GetTranscriptRequest, _: Caller) -> recording_pb2.Transcript:
        def read() -> recording_pb2.Transcript:
            recording = visible_recording(self._store, message.id)
            with stored("transcript"):
                return messages.transcript_message(recording.id, self._store.transcript(recording.id))

        return await self._gate.run(read)

    def watch_matches(self, message: pb.WatchMatchesRequest, caller: Caller) -> AsyncGenerator[pb.WatchMatchesResponse]:
        return self.watching.matches(message, caller.key or caller.address, self._links(caller))

    def _links(self, caller: Caller) -> Links:
        return Links(caller.base_url, self._clip_seconds)
