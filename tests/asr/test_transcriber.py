import asyncio
import shutil

import msgspec
import pytest
from msgspec.structs import replace

from dimts.asr.backlog import queue_outdated
from dimts.asr.handler import Transcriber, chosen_model
from dimts.asr.job import without
from dimts.core.audio.decode import read_samples
from dimts.core.audio.encode import write_playback
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.spans import Sound, Span
from dimts.core.runtime.child import Child
from dimts.core.speech import bundled
from dimts.core.speech.adopted import Adopted, adopt
from support.collection import written

NEWS = bundled.SAMPLE / "news.opus"


def detected(store, path, kind=Sound.SPEECH, **facts):
    """A recording as the detector leaves it."""
    record, samples = Recording(id=content_id(path), local_path=str(path), **facts), read_samples(path)
    store.blobs.write(keys.spans(record.id), msgspec.json.encode([Span(kind, 0, len(samples) // 16)]))
    write_playback([samples], len(samples) // 16, store.scratch / "copy.webm")
    store.blobs.move_in(keys.playback(record.id), store.scratch / "copy.webm")
    return record


def test_the_transcriber_from_start_to_finish(store, tmp_path):
    """One test, since each child process takes seconds to load its models."""

    async def transcribed(record):
        return (await transcriber.handle(record, lambda _: None))(record)

    async def main():
        with pytest.raises(InvalidError, match="no model folder"):
            await transcriber.use_model(str(tmp_path / "gone"))
        assert chosen_model(store) == "bundled"

        record = detected(store, shutil.copy(NEWS, tmp_path / "news.opus"))
        shutil.copy(bundled.SAMPLE / "health.opus", tmp_path / "news.opus")  # so only our copy has the news
        done = await transcribed(record)
        assert (done.state, done.stage, done.models) == (
            State.TRANSCRIBED,
            Stage.INDEX,
            await transcriber.use_model(None),
        )
        assert "አበባ ከተማ" in store.transcript(record.id).text

        silent = detected(store, NEWS, Sound.MUSIC)
        assert (await transcribed(silent)).reason == "no Amharic words were heard in it"
        assert (await transcribed(replace(silent, state=State.SEARCHABLE))).state == State.SEARCHABLE
        assert "አበባ ከተማ" in store.transcript(record.id).text
        await transcriber.close()

    transcriber = Transcriber(store, threads=1)
    asyncio.run(main())


def test_a_foreign_stretch_leaves_neither_words_nor_lattice():
    kept = without(written("አንድ ሁለት ሶስት አራት"), [(500, 1000), (1000, 1500)])
    assert kept.text == "አንድ አራት"
    assert {ms // 500 for ms in kept.lattice.times_ms} == {0, 3}


@pytest.mark.parametrize(("everything", "wanted"), [(False, ["old"]), (True, ["current", "old"])])
def test_only_machine_transcripts_are_reprocessed(store, everything, wanted):
    for name, facts in {
        "old": {"models": "old"},
        "current": {"models": "new"},
        "captioned": {"has_captions": True},
        "corrected": {"models": "old", "corrected": True},
    }.items():
        store.submit(Recording(id=name, state=State.SEARCHABLE, **facts))
    store.submit(Recording(id="removed", state=State.REMOVED, models="old"))
    queued = queue_outdated(store, "new", everything=everything)
    assert [(r.id, r.state, r.stage) for r in queued] == [(n, State.SEARCHABLE, Stage.TRANSCRIBE) for n in wanted]


def test_a_language_model_is_fetched_once_and_not_for_each_job(store, monkeypatch):
    async def unloaded(self, function, progress, setup):
        return setup.language_model_file.read_text()

    fetched, local = [], store.blobs.local
    monkeypatch.setattr(store.blobs, "local", lambda key: fetched.append(key) or local(key))
    monkeypatch.setattr(Child, "call", unloaded)
    transcriber = Transcriber(store, threads=1)
    for name in ("first", "second", "third"):
        (store.scratch / "model").write_text(name)
        adopt(store.blobs, Adopted(name), store.scratch / "model")
        assert [asyncio.run(transcriber.use_model(None)) for _ in range(3)] == [name] * 3
    assert len(fetched) == 3
