"""Commands whose workers run elsewhere."""

from contextlib import nullcontext
from dataclasses import replace

import pytest

from dimts.cli.adding import Job
from dimts.cli.pipeline import processing_unless_elsewhere
from dimts.cli.place import Place
from dimts.cli.reprocess import reprocess
from dimts.core.backends.embedded import in_folder
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import CrawlOptions, Source
from dimts.crawler import intake
from support.sites import sound


@pytest.fixture
def elsewhere(store, tmp_path):
    return replace(in_folder(store, tmp_path), servers={"s3": None})


def test_a_folder_is_uploaded_untouched_and_only_its_first_files_are_urgent(elsewhere, store, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "_URGENT_UPLOADS", 2)
    (folder := tmp_path / "archive").mkdir()
    for name in "abc":
        (folder / f"{name}.wav").write_bytes(sound(name))
    (folder / "page.mp3").write_text("<html></html>")
    job = Job(elsewhere)
    job.add(str(folder), CrawlOptions())
    found = list(store.every(Recording, {}))
    assert {one.title: store.blobs.read(keys.download(one.id)) for one in found} == {
        name: sound(name) for name in "abc"
    }
    assert {(one.local_path, one.source_name) for one in found} == {("", "archive")}
    assert sum(one.urgent for one in found) == 2
    assert (list(store.every(Source, {})), len(list(folder.iterdir())), job.exit_status) == ([], 4, 0)
    job.add(str(folder / "page.mp3"), CrawlOptions())
    assert job.exit_status == 1


def test_reprocessing_all_of_a_cluster_does_not_need_its_model_here(elsewhere, store, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Place, "open", lambda *_, **__: nullcontext(elsewhere))
    store.blobs.write(keys.MODEL_CHOICE, str(tmp_path / "model").encode())
    with pytest.raises(InvalidError, match=r"no model folder.*give --all"):
        reprocess()
    assert reprocess(everything=True) == 0
    assert "with the cluster's models" in capsys.readouterr().err


def test_a_clusters_model_is_not_chosen_from_outside(elsewhere):
    with pytest.raises(InvalidError, match="dimts service asr"):
        processing_unless_elsewhere(elsewhere, "accurate")
