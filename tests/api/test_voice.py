import asyncio

import pytest

from dimts.core.audio.decode import read_samples
from dimts.core.domain.errors import UnreadableError
from dimts.core.runtime import child
from dimts.core.runtime.voice import ChildListener
from dimts.core.speech.manifest import read_manifest
from dimts.v1.search_pb2 import SearchByVoiceRequest
from support.media import FORMATS, encoded, tone, wav
from support.serving import served


def test_a_clip_as_a_browser_records_it_finds_its_sentence_and_is_kept_nowhere(collection, public_data):
    clip, *others = read_manifest(public_data / "speech" / "alffa-dev")[:6]
    collection.add(said=clip.transcript, **{f"other{n}": other.transcript for n, other in enumerate(others)})
    audio = encoded(read_samples(clip.path, max_seconds=3), **FORMATS["webm"])
    with served(collection) as api:
        reply = api.ask("POST", "/v1/search/voice", audio, page_size=1).json
        assert [result["recording"]["title"] for result in reply["search"]["results"]] == ["said"]
        assert api.stub.SearchByVoice(SearchByVoiceRequest(audio=audio)).heard == reply["heard"] != ""
        again = api.get("/v1/search", q=reply["heard"], sounds=reply["sounds"], more_matches=1, page_size=1).json
        assert again["results"] == reply["search"]["results"]
        silence = api.ask("POST", "/v1/search/voice", wav(0 * tone(2))).json
        assert (silence["heard"], silence["search"]["results"]) == ("", [])
        assert list(collection.store.scratch.iterdir()) == []


def test_a_caller_who_gives_up_does_not_cost_the_next_one_the_child(monkeypatch):
    starts, started, start = [], asyncio.Event(), child._start
    monkeypatch.setattr(child, "_start", lambda: starts.append(1) or started.set() or start())

    async def run():
        listener = ChildListener()
        impatient = asyncio.create_task(listener.hear(b"first"))
        await started.wait()
        impatient.cancel()
        with pytest.raises(UnreadableError):
            await listener.hear(b"second")
        await listener.close()

    asyncio.run(run())
    assert starts == [1]
