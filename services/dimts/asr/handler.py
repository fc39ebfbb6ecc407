"""The asr service: gives each kept recording its transcript."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from dimts.asr import job
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.spans import Sound, Span
from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Origin, Transcript
from dimts.core.runtime.child import Child
from dimts.core.runtime.worker import Progress
from dimts.core.speech.adopted import adopted
from dimts.core.speech.captions import read_captions
from dimts.core.speech.lattices import spelled_lattice
from dimts.core.speech.models import BUNDLED

_SILENCE_SECONDS = 3600  # a large model's first download reports no progress


class Transcriber:
    kind = Recording
    stage = Stage.TRANSCRIBE
    concurrency = 3  # the child takes one at a time; the others meanwhile fetch and store

    def __init__(self, store: Store, threads: int) -> None:
        self._store = store
        self._threads = threads
        self._child = Child(_SILENCE_SECONDS)
        self._fetching = threading.Lock()
        self._fetched: dict[str, tuple[Path, ExitStack]] = {}

    async def use_model(self, model: str | None) -> str:
        """Load `model`, and make it the collection's if it loads. Returns what its transcripts will name."""
        setup = await asyncio.to_thread(self._setup, model)
        try:
            models = await self._child.call(job.name_models, lambda _: None, setup)
        except InvalidError as error:
            hint = "" if model else "; it is this collection's model, and `--model bundled` goes back"
            raise InvalidError(f"{error}{hint}") from error
        if model:
            await asyncio.to_thread(self._store.blobs.write, keys.MODEL_CHOICE, model.encode())
        return models

    async def handle(self, record: Recording, progress: Progress) -> Callable[[Recording], Recording]:
        if record.has_captions:
            transcript = await asyncio.to_thread(self._published, record)
        else:
            transcript = await self._heard(record, progress)
        if not transcript.words and record.state == State.SEARCHABLE:
            return lambda now: now.queued(Stage.INDEX)  # a model that hears nothing never erases a transcript
        if not transcript.words:
            reason = "no Amharic words were heard in it"
            return lambda now: replace(now, state=State.REFUSED, reason=reason).queued(Stage.INDEX)
        await asyncio.to_thread(self._store.blobs.write, keys.transcript(record.id), transcript.to_bytes())
        state = State.SEARCHABLE if record.state == State.SEARCHABLE else State.TRANSCRIBED
        return lambda now: replace(now, state=state, models=transcript.models).queued(Stage.INDEX)

    async def close(self) -> None:
        self._child.close()

    def _published(self, record: Recording) -> Transcript:
        words = read_captions(self._store.blobs.read(keys.captions(record.id)))
        return Transcript(tuple(words), spelled_lattice(words), Origin.PUBLISHER)

    async def _heard(self, record: Recording, progress: Progress) -> Transcript:
        spans = await asyncio.to_thread(self._store.blobs.read, keys.spans(record.id))
        speech = [span for span in msgspec.json.decode(spans, type=list[Span]) if span.kind == Sound.SPEECH]
        setup = await asyncio.to_thread(self._setup, None)
        with ExitStack() as files:
            audio = await asyncio.to_thread(self._audio, files, record)
            return await self._child.call(job.transcribe, progress, setup, audio, speech, not record.overruled)

    def _audio(self, files: ExitStack, record: Recording) -> Path:
        """The original while it is there and unchanged, and after that our playback copy."""
        with suppress(NotFoundError, OSError):
            original = files.enter_context(self._store.original(record))
            if not record.local_path or content_id(original) == record.id:
                return original
        return files.enter_context(self._store.blobs.local(keys.playback(record.id)))

    def _setup(self, model: str | None) -> job.Setup:
        language = adopted(self._store.blobs)
        file = self._language_model_file(language.key) if language.model else None
        return job.Setup(model or chosen_model(self._store), self._threads, language.favoured, language.model, file)

    def _language_model_file(self, key: str) -> Path:
        """Fetched once and not for each job. The one before it stays too, since a job may be about to load it."""
        with self._fetching:
            if key not in self._fetched:
                held = ExitStack()
                self._fetched[key] = (held.enter_context(self._store.blobs.local(key)), held)
                if len(self._fetched) > 2:
                    self._fetched.pop(next(iter(self._fetched)))[1].close()
            return self._fetched[key][0]


def chosen_model(store: Store) -> str:
    return store.read_or_empty(keys.MODEL_CHOICE).decode() or BUNDLED
