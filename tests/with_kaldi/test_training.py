import json
import math
import os
from collections import defaultdict

import numpy as np
import pytest

from dimts.core.amharic.phonemes import pronounce, pronounce_words
from dimts.core.speech.corpus import END, Corpus
from dimts.core.speech.kaldi.pieces import WORD_START, sound_of, written
from dimts.core.speech.kneser_ney import estimate
from dimts.core.speech.manifest import read_manifest
from dimts.core.speech.ngram_counts import count_ngrams
from dimts.training.kaldi.graph import grammar, in_pieces
from support.command import dimts

pytestmark = pytest.mark.timeout(3600)

TEXT = ["ሰላም ለሁሉም ሰው", "ሰላም ነው", "የሰላም ሰው ነው", "ሰዎቹ ሰላም ናቸው", "ቋንቋቸው ኧረ ነው"] * 2


def test_a_second_run_trains_nothing_again_and_learns_other_text(root, clips, model, train, say, tmp_path):
    (text := tmp_path / "news.txt").write_text("ዛሬ ሰላማዊት ገበያ ሄደች።\nተማሪ ሰላማዊት ቡና ጠጣች።\nሰላማዊት ዛሬ መጣች።", "utf-8")
    (tmp_path / "manifest.tsv").write_text(f"path\ttranscript\n{say('ሰላም').name}\tዛሬ ሰላማዊት ገበያ ሄደች", "utf-8")
    before = {file: file.stat().st_mtime_ns for file in (root / "work").rglob("*.done")}

    done = train(out := tmp_path / "again", "--text", text, "--held-out", tmp_path)

    assert {file: file.stat().st_mtime_ns for file in (root / "work").rglob("*.done")} == before
    assert (out / "final.mdl").read_bytes() == (model / "final.mdl").read_bytes()
    sentences = {clip.transcript for clip in read_manifest(clips)}
    assert f"260 clips, and {4 * len(sentences) + 7} words" in done.stderr
    # The tiny network knows only the sounds of its own words, so it is not asked to hear the new one.
    old, new = ((folder / "words.txt").read_text("utf-8").split() for folder in (model, out))
    assert WORD_START + written(pronounce("ሰላማዊት")) in {*new} - {*old}
    heard = dimts("transcribe", say("ተማሪ ገበያ ቡና"), "--json", "--engine", "kaldi", "--model", out)
    assert pronounce_words(json.loads(heard.stdout)["text"]) == pronounce_words("ተማሪ ገበያ ቡና")


def test_what_stops_training_is_named(model, clips, train, tmp_path):
    assert "holds a model already" in train(model, status=1).stderr
    assert "Kaldi's programs on PATH" in train(tmp_path, status=1, env=os.environ | {"PATH": ""}).stderr
    (tmp_path / "few.tsv").write_text(f"path\ttranscript\n{clips / '0.wav'}\tሰላም", "utf-8")
    few = dimts("train", "kaldi", tmp_path / "few.tsv", "--out", tmp_path / "few", "--skip-pages", status=1)
    assert "at least 50 clips" in few.stderr


@pytest.mark.parametrize("most", [100, 1000])
def test_the_pieces_spell_the_text(most):
    corpus = Corpus.of(TEXT)
    pieces, text = in_pieces(corpus, most)
    words = "".join(pieces[number - 1] for number in text if number != END).split(WORD_START)[1:]
    assert list(map(sound_of, words)) == [corpus.sounds[word] for word in corpus.words if word != END]
    assert np.count_nonzero(text == END) == len(TEXT)


@pytest.mark.parametrize("most_ngrams", [None, 100])
def test_the_grammar_sums_to_one_in_every_state(most_ngrams):
    pieces, text = in_pieces(Corpus.of(TEXT), 100)
    model = estimate(count_ngrams(text, 1 + len(pieces), (1, 1, 1), closing=END), most_ngrams)
    arcs, lines = defaultdict(dict), [line.split() for line in grammar(model, pieces)]
    for state, *rest, cost in lines:
        arcs[state][rest[1] if rest else "end"] = (math.exp(-float(cost)), rest[0] if rest else None)

    def chance(state, token):
        if token in arcs[state]:
            return arcs[state][token][0]
        weight, shorter = arcs[state]["#0"]
        return weight * chance(shorter, token)

    assert lines[0][0] == str(1 + END)
    for state in list(arcs):
        assert sum(chance(state, token) for token in [*pieces, "end"]) == pytest.approx(1, abs=0.01)
