"""Data folders as earlier versions left them, from tools/make_stored_collection.py. Every version must open them."""

import pytest

from dimts.core.admin import status
from dimts.core.admin.lookup import find_recording
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.backends import tantivy_index
from dimts.core.backends.embedded import in_folder, open_store
from dimts.core.domain import keys
from dimts.core.domain.address import Address
from dimts.core.domain.host import Host
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Ban, Source
from dimts.core.domain.transcript import Origin
from dimts.core.runtime.api.keys import list_keys
from dimts.core.search import analysis
from dimts.indexer.handler import renew_if_outdated
from support.backups import FARMING, HEALTH, NEWS, STORED, unpacked
from support.collection import Collection


@pytest.fixture(params=sorted(path.name for path in STORED.glob("*.zip")))
def data(request, tmp_path):
    return unpacked(tmp_path, request.param)


def test_it_opens_whole(data):
    with open_store(data) as store:
        (source,) = store.every(Source, {})
        states = {recording.id: recording.state for recording in store.every(Recording, {})}
        assert states == {NEWS: State.SEARCHABLE, FARMING: State.SEARCHABLE, HEALTH: State.REMOVED}
        assert find_recording(store, f"{source.location}health.opus").reason == "the speaker asked"
        assert [ban.scope.partition("/")[2] for ban in store.every(Ban, {})] == ["private/"]
        assert [key.name for key in list_keys(store)] == ["a partner"]
        assert [len(list(store.every(kind, {}))) for kind in (Address, Host)] == [6, 1]
        assert status.overview(store).searchable == 2
        assert [store.transcript(one).origin for one in (NEWS, FARMING)] == [Origin.MACHINE, Origin.CORRECTED]
        with store.blobs.local(keys.playback(NEWS)) as path:
            assert len(read_samples(path)) / RATE == pytest.approx(store.find(Recording, NEWS).duration_ms / 1000, 0.01)


@pytest.mark.parametrize("change", [None, (analysis, "VERSION", "a later one"), (tantivy_index, "FORMAT", 1000)])
def test_it_is_searchable_once_the_workers_have_started(data, change, monkeypatch):
    if change:
        monkeypatch.setattr(*change)
    with open_store(data) as store:
        renew_if_outdated(store, in_folder(store, data).open_index())
        collection = Collection(store, data)
        collection.settle()
        assert collection.index.snapshot().analyser == analysis.VERSION

        def found(query):
            reply = collection.search(query)
            return {one.recording.id: one.matches[0].start_ms / 1000 for one in reply.results if not reply.partial}

        assert found("በአዲስ አበባ ከተማ") == {NEWS: pytest.approx(5.2, abs=0.3)}
        assert found("በይርጋጨፌ").keys() == {FARMING}  # a word of the correction alone
        assert not found("ሕፃናት ጤና")
