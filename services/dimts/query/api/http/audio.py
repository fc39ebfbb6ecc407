"""Plays our copy of a recording: the whole of it, or a clip."""

import asyncio
from collections import OrderedDict

from grpc import StatusCode
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dimts.core.audio.encode import PLAYBACK_TYPE, mp3_clip
from dimts.core.domain import keys
from dimts.core.domain.recording import Recording
from dimts.core.domain.store import Store
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.methods import Guard
from dimts.core.runtime.api.refusals import Refusal, invalid
from dimts.query.api.http.bindings import number
from dimts.query.api.http.edge import caller_of
from dimts.query.api.http.meter import AUDIO
from dimts.query.api.http.ranges import ranged_response
from dimts.query.api.messages import milliseconds
from dimts.query.api.visible import stored, visible_recording

MAX_CLIP_SECONDS = 300
_DEFAULT_CLIP_SECONDS = 30
_KEPT_CLIPS = 32  # a player asks for one clip in several ranges


class AudioRoutes:
    def __init__(self, store: Store, guard: Guard, cutting: Gate, clip_seconds: int) -> None:
        self._store = store
        self._guard = guard
        self._cutting = cutting
        self._clip_seconds = clip_seconds
        self._kept: OrderedDict[str, bytes] = OrderedDict()

    def routes(self) -> list[Route]:
        return [
            Route("/v1/recordings/{id}/audio", self._whole, name=AUDIO),
            Route("/v1/recordings/{id}/clip", self._clip, name=AUDIO),
        ]

    async def _whole(self, request: Request) -> Response:
        """Not counted against any rate: one listener makes many range requests."""
        if self._clip_seconds:
            raise Refusal(
                StatusCode.PERMISSION_DENIED,
                "CLIPS_ONLY",
                f"this collection plays only clips of up to {self._clip_seconds} seconds; use a match's clip_url",
                metadata={"clip_seconds": str(self._clip_seconds)},
            )
        recording = await self._recording(request)
        blobs, key = self._store.blobs, keys.playback(recording.id)
        with stored("audio"):
            size = await asyncio.to_thread(blobs.size, key)
        return ranged_response(
            request,
            lambda start, end: asyncio.to_thread(blobs.read, key, start, end),
            size,
            PLAYBACK_TYPE,
            recording.id,
        )

    async def _clip(self, request: Request) -> Response:
        """Counted once, when it is cut."""
        recording = await self._recording(request)
        start_ms, end_ms = self._stretch(request, recording)
        name = f"{recording.id}-{start_ms}-{end_ms}"
        if (clip := self._kept.get(name)) is None:
            await self._guard.admit(caller_of(request))
            clip = self._kept[name] = await self._cutting.run(lambda: self._cut(recording, start_ms, end_ms))
            if len(self._kept) > _KEPT_CLIPS:
                self._kept.popitem(last=False)

        async def read(start: int, end: int) -> bytes:
            return clip[start:end]

        response = ranged_response(request, read, len(clip), "audio/mpeg", name)
        if response.status_code < 300:
            response.headers["Content-Disposition"] = f'inline; filename="{recording.id}-{start_ms // 1000}s.mp3"'
        return response

    async def _recording(self, request: Request) -> Recording:
        return await asyncio.to_thread(visible_recording, self._store, request.path_params["id"])

    def _stretch(self, request: Request, recording: Recording) -> tuple[int, int]:
        """One that is too long is shortened."""

        def given_ms(name: str, default_ms: int) -> int:
            text = request.query_params.get(name)
            return milliseconds(number(name, text), name) if text else default_ms

        start_ms = given_ms("start_seconds", 0)
        end_ms = given_ms("end_seconds", start_ms + _DEFAULT_CLIP_SECONDS * 1000)
        if start_ms >= recording.duration_ms:
            raise invalid("start_seconds", f"must be before the recording ends, at {recording.duration_ms / 1000:g}")
        if end_ms <= start_ms:
            raise invalid("end_seconds", "must be after start_seconds")
        longest_ms = 1000 * min(self._clip_seconds or MAX_CLIP_SECONDS, MAX_CLIP_SECONDS)
        return start_ms, min(end_ms, start_ms + longest_ms, recording.duration_ms)

    def _cut(self, recording: Recording, start_ms: int, end_ms: int) -> bytes:
        with stored("audio"), self._store.blobs.local(keys.playback(recording.id)) as playback:
            return mp3_clip(playback, start_ms, end_ms, title=recording.title)
