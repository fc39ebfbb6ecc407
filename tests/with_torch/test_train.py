import json
import shutil

import numpy as np
import pytest

from dimts.core.speech import bundled
from support.command import dimts

torch = pytest.importorskip("torch", reason="needs the train extra; .ci/torch installs it")


def test_the_exported_graph_computes_what_the_network_does(tmp_path):
    from dimts.core.speech.sessions import open_session
    from dimts.training import graph
    from dimts.training.network import UpperLayers

    torch.manual_seed(0)
    network = UpperLayers().eval()
    for layer in network.layers:
        torch.nn.init.normal_(layer.local.weight, std=0.2)
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    graph.write_trained(weights, tmp_path / "trained.onnx", {})
    features = torch.randn(1, 30, 2 * graph.WIDTH)
    (exported,) = open_session(tmp_path / "trained.onnx").run(None, {"input": features.numpy()})
    assert np.abs(exported - network(features).detach().numpy()).max() < 0.05
    read = graph.read_weights(tmp_path / "trained.onnx")
    assert read.keys() == weights.keys()
    assert all(np.allclose(read[name], weights[name], atol=1e-3) for name in weights)


def test_every_kind_of_damage_keeps_the_length_and_gives_numbers_even_for_silence():
    from dimts.training.augment import degraded, varied_frames
    from dimts.training.backgrounds import Backgrounds

    nothing = np.zeros(0, np.float32)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sound = (rng.normal(size=9000) * (seed % 2)).astype(np.float32)
        damaged = degraded(sound, Backgrounds(nothing, nothing, nothing), 1.0, rng)
        assert len(damaged) == len(sound)
        assert np.isfinite(varied_frames(damaged, 40, 1.0, rng)).all()


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_training_teaches_a_word_that_the_model_then_writes(tmp_path):
    """The label is not what espeak-ng says, so only a model that has learned it can write it."""
    from dimts.training.synthetic import speak

    speak("ሰላም ለሁሉም ይሁን", tmp_path / "a.wav")
    (tmp_path / "manifest.tsv").write_text("path\ttranscript\na.wav\tገንዘብ ለሁሉም ይሁን\n", "utf-8")
    dimts("train", f"{tmp_path}=12", "--out", tmp_path / "model", "--epochs", 12)
    before, after = (
        json.loads(dimts("eval", tmp_path, "--json", "--model", model).stdout)["words"]["error_rate"]
        for model in ("bundled", tmp_path / "model")
    )
    assert after == 0 < before
    assert sorted(file.name for file in (tmp_path / "model").iterdir()) == ["frozen.onnx", "trained.onnx"]
    assert "holds a model already" in dimts("train", tmp_path, "--out", tmp_path / "model", status=1).stderr


def test_a_teacher_labels_the_collections_own_recordings(tmp_path):
    dimts("add", bundled.SAMPLE, "--data", tmp_path / "data")
    options = ["--data", tmp_path / "data", "--out", tmp_path / "model", "--epochs", 1, "--copies", 1]
    assert "the teacher was sure of" in dimts("train", "--teacher", "bundled", *options).stderr
    assert "አበባ" in dimts("transcribe", bundled.SAMPLE / "news.opus", "--model", tmp_path / "model").stdout


def test_a_misspelt_held_out_speaker_stops_the_run_before_anyone_is_trained_on(tmp_path):
    (tmp_path / "a.opus").write_bytes((bundled.SAMPLE / "news.opus").read_bytes())
    (tmp_path / "manifest.tsv").write_text("path\tspeaker\ttranscript\na.opus\tabebe\tሰላም\n", "utf-8")
    said = dimts("train", tmp_path, "--out", tmp_path / "model", "--held-out-speaker", "abeba", status=1).stderr
    assert "no clip's speaker is abeba" in said
