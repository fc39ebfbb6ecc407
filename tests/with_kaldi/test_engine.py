import asyncio
import json
import random
import shutil
from itertools import pairwise

import msgspec
import numpy as np
import psutil
import pytest

from dimts.asr.handler import Transcriber
from dimts.core.amharic.phonemes import pronounce
from dimts.core.audio.decode import read_samples
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, TransientError
from dimts.core.domain.recording import Recording, content_id
from dimts.core.domain.spans import Sound, Span
from dimts.core.speech import bundled
from dimts.core.speech.adopted import Adopted, adopt
from dimts.core.speech.kaldi import decoders
from dimts.core.speech.kaldi.folder import HEARING
from dimts.core.speech.kaldi.pieces import WORD_START, written
from dimts.core.speech.models import KALDI, open_engine
from dimts.core.speech.recogniser import Recogniser
from dimts.core.speech.scoring import count_errors
from dimts.training.kaldi.bench import Bench
from dimts.training.kaldi.lexicon import write_lexicon
from support.command import dimts

pytestmark = pytest.mark.timeout(3600)

SENTENCE = "ዛሬ ጠዋት ገበሬ ቡና ገበያ"
NAME = "ሙዚባለ ደብናገ"  # in no clip and no text, though its syllables are


def recogniser(model, favoured=(), threads=1):
    return Recogniser(open_engine(f"{KALDI}{model}", threads, None, favoured), threads)


def bare(text):
    return text.replace("።", "")


def kaldi_processes():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if child.status() != "zombie" and "kaldi.native" in " ".join(child.cmdline())]


def contents(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*")}


def test_transcribe_prints_timed_words_and_leaves_the_model_alone(model, say, tmp_path):
    (broken := tmp_path / "broken.mp3").write_bytes(b"no audio")
    before, file = contents(model), say(SENTENCE)
    done = dimts("transcribe", broken, file, "--json", "--engine", "kaldi", "--model", model, status=1)
    heard = json.loads(done.stdout)
    assert bare(heard["text"]) == SENTENCE
    assert heard["models"].startswith("kaldi-")
    assert all(one["end_seconds"] <= next["start_seconds"] for one, next in pairwise(heard["words"]))
    assert heard["words"][0]["start_seconds"] < 0.2
    assert heard["words"][-1]["end_seconds"] == pytest.approx(len(read_samples(file)) / 16_000, abs=0.5)
    assert done.stderr.count("\n") == 1
    assert contents(model) == before


def test_no_word_is_lost_or_doubled_where_long_speech_is_cut(model, say):
    rng = random.Random(1)
    said = " ".join(word for _ in range(20) for word in ("ሰላም", *rng.sample(SENTENCE.split(), 4)))
    heard = recogniser(model, threads=2).transcribe_file(say(said))
    assert heard.words[-1].end_ms > 35_000
    assert count_errors([(said, heard.text)])["words"].rate <= 0.03


@pytest.mark.parametrize("samples", [0, 1, 400, 799, 800, 1600, 48_000])
def test_silence_of_any_length_has_no_words(model, samples):
    engine = recogniser(model).engine
    assert engine.read(engine.hear(np.zeros(samples, np.float32)), 0)[0] == []


def test_names_are_heard_while_they_are_listed_and_the_decoder_stays(model, say):
    decoders.decoders_of.cache_clear()
    named, plain = say(f"ዛሬ {NAME} ገበያ"), say(SENTENCE)
    unaided = recogniser(model).transcribe_file(named).text
    assert NAME not in unaided
    running = kaldi_processes()

    listed = recogniser(model, ("ሐረገወይን", NAME))
    assert bare(listed.transcribe_file(named).text) == f"ዛሬ {NAME} ገበያ"
    assert bare(listed.transcribe_file(say("ቡና ለሙዚባለ")).text) == "ቡና ለሙዚባለ"
    assert bare(listed.transcribe_file(plain).text) == SENTENCE
    assert recogniser(model).transcribe_file(named).text == unaided
    assert set(kaldi_processes()) <= set(running)


def test_the_service_takes_a_new_list_with_its_next_recording(model, say, store):
    file = say(f"ዛሬ {NAME} ገበያ")
    record = Recording(id=content_id(file), local_path=str(file), overruled=True)
    store.blobs.write(
        keys.spans(record.id), msgspec.json.encode([Span(Sound.SPEECH, 0, len(read_samples(file)) // 16)])
    )

    async def heard():
        await transcriber.handle(record, lambda _: None)
        return store.transcript(record.id).text

    async def main():
        await transcriber.use_model(f"{KALDI}{model}")
        assert NAME not in await heard()
        adopt(store.blobs, Adopted(favoured=(NAME,)))
        assert NAME in await heard()
        await transcriber.close()

    transcriber = Transcriber(store, threads=1)
    asyncio.run(main())


def test_a_collection_remembers_its_engine(model, tmp_path):
    data, sample = ("--data", tmp_path / "data"), bundled.SAMPLE / "news.opus"
    dimts("add", sample, *data, "--engine", "kaldi", "--model", model.name, cwd=model.parent)
    assert "Transcribed 1 recordings again with kaldi-" in dimts("reprocess", "--all", *data).stderr
    assert "Transcribed 1 recordings again with dimts-" in dimts("reprocess", "--model", "bundled", *data).stderr


def test_a_crash_fails_one_file_with_a_reason(model, say, monkeypatch):
    file, kaldi = say(SENTENCE), recogniser(model)

    def crash_first(samples, prepare=decoders.waveform):
        for process in kaldi_processes():
            process.kill()
        return prepare(samples)

    with monkeypatch.context() as patch:
        patch.setattr(decoders, "waveform", crash_first)
        with pytest.raises(TransientError, match=r"Kaldi failed: it crashed \(exit status -9\)"):
            kaldi.transcribe_file(file)
    assert bare(kaldi.transcribe_file(file).text) == SENTENCE


@pytest.mark.parametrize("name", ["final.mdl", "dictation.fst", "final.ie", "ivector_extractor.conf"])
def test_a_damaged_model_is_refused_with_a_reason(model, tmp_path, name):
    (shutil.copytree(model, tmp_path / "model") / name).write_text("damaged\n")
    with pytest.raises(InvalidError, match=r"cannot run the model in .+ Kaldi failed: \w"):
        recogniser(tmp_path / "model")


def test_an_ordinary_chain_model_gets_plain_decoding(model, say, tmp_path):
    """Laid out as Kaldi's recipes do, with whole words and a graph from Kaldi's own compiler."""
    (graph := tmp_path / "other" / "graph").mkdir(parents=True)
    for folder, names in {"": ("final.mdl", "tree"), "conf": HEARING[:4], "ivector_extractor": HEARING[4:]}.items():
        (graph.parent / folder).mkdir(exist_ok=True)
        for name in names:
            shutil.copy(model / name, graph.parent / folder)
    words = {WORD_START + written(pronounce(word)): word for word in [*SENTENCE.split(), "ሰላም"]}
    write_lexicon(bench := Bench(graph), list(words))
    bench.run("fstcompile - G.fst", "".join([*(f"0 0 {n} {n} 2\n" for n in range(1, len(words) + 1)), "0\n"]).encode())
    bench.run("compile-graph --read-disambig-syms=disambig.int ../tree ../final.mdl L.fst G.fst HCLG.fst")
    bench.write("words.txt", (f"{word} {n}" for n, word in enumerate(["<eps>", *SENTENCE.split(), "<unk>"])))

    heard = recogniser(graph.parent, favoured=(NAME,)).transcribe_file(say(f"{SENTENCE} ሰላም"))
    assert bare(heard.text) == SENTENCE
    assert "terms" not in heard.models
