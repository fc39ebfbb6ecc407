import json
import shutil
import subprocess

import pytest

from dimts.core.amharic.phonemes import BLANK, pronounce
from dimts.core.audio.decode import read_samples
from dimts.core.speech import bundled
from dimts.core.speech.models import open_engine
from dimts.core.speech.recogniser import Recogniser
from support.command import dimts

torch = pytest.importorskip("torch", reason="needs the hub extra; .ci/torch installs it")
transformers = pytest.importorskip("transformers", reason="needs the hub extra; .ci/torch installs it")


@pytest.fixture(scope="module", params=[False, True], ids=["20 ms frames", "40 ms frames"])
def tiny_model(request, tmp_path_factory):
    """An untrained w2v-BERT with Ethiopic letters, laid out as the accurate model is."""
    folder = tmp_path_factory.mktemp("tiny")
    units = ["|", "[AMH]", *"ሰላምቡናቋ", "[UNK]", "[PAD]"]
    (folder / "vocab.json").write_text(json.dumps({unit: number for number, unit in enumerate(units)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"), unk_token="[UNK]", pad_token="[PAD]")
    transformers.Wav2Vec2BertProcessor(transformers.SeamlessM4TFeatureExtractor(), tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.Wav2Vec2BertConfig(
        **sizes, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, add_adapter=request.param
    )
    torch.manual_seed(1)
    model = transformers.Wav2Vec2BertForCTC(config)
    model.lm_head.weight.data *= 3000  # sure of its nonsense, so that words and lattice must agree
    model.save_pretrained(folder)
    return folder, 40 if request.param else 20


def test_a_letter_model_gives_words_and_a_lattice_that_agree(tiny_model):
    folder, frame_ms = tiny_model
    engine = open_engine(str(folder), threads=1)
    scores = engine.hear(read_samples(bundled.SAMPLE / "news.opus", max_seconds=4))
    words, lattice = engine.read(scores, 0)
    assert (engine.frame_ms, len(scores), engine.name) == (frame_ms, 4000 // frame_ms, folder.name)
    said = pronounce("".join(word.text for word in words))
    assert len(said) > 10
    assert bytes(p for p in lattice.phonemes[:, 0] if p != BLANK) == said
    assert "[" not in Recogniser(engine, 1).transcribe_file(bundled.SAMPLE / "news.opus").text


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_a_model_is_fetched_by_its_hub_name(tmp_path):
    subprocess.run(
        ["espeak-ng", "-s", "130", "-w", tmp_path / "a.wav", "The people of the city want water"], check=True
    )
    line = json.loads(
        dimts("transcribe", tmp_path / "a.wav", "--json", "--model", "facebook/wav2vec2-base-960h").stdout
    )
    assert line["text"].startswith("THE PEOPLE ")
    assert line["text"].endswith(" WANT WATER")


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    done = dimts("transcribe", bundled.SAMPLE / "news.opus", "--model", tmp_path, status=1)
    assert "as a Transformers CTC model" in done.stderr
