import json
from collections import defaultdict

import pytest

from dimts.cli import learning_words
from dimts.cli.lm import LmFlags, lm
from dimts.cli.place import Place
from dimts.core.amharic.phonemes import pronounce
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, UnreadableError
from dimts.core.speech.adopted import Adopted, adopted
from dimts.core.speech.language_model import LanguageModel
from support.command import dimts
from support.language import heard, sentences, small_model

NAMES = ("አቶ ዘንጨባሎ", "ወይዘሮ ጉርሜሳ", "የሐሰኖሬ ሕዝብ")


@pytest.fixture
def run(store, tmp_path, capsys, monkeypatch):
    """The command, with a small model standing in for the bundled one."""
    monkeypatch.setattr(learning_words, "bundled_language_model", small_model)

    def running(*files, **flags):
        lm(list(files), flags=LmFlags(**flags), place=Place(tmp_path / "data"), json=True)
        return json.loads(capsys.readouterr().out)

    return running


def crawl(store, said):
    for number in range(0, len(said), 5):
        page = ["https://example.org/", "መነሻ ገጽ", *(sentence + "።" for sentence in said[number : number + 5])]
        store.blobs.write(keys.page_text(f"{number:04}"), "\n".join(page).encode())


def saved(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return path


def test_a_name_from_the_crawl_is_heard_once_the_model_is_adopted(store, run):
    said = "አቶ ዘንጨባሎ ዛሬ ሰፊ መንገድ አይቷል"
    scores = heard(said, said.replace("ጨባ", "ገባ"), lead=2)
    assert "ዘንጨባሎ" not in [word.text for word in adopted(store.blobs).decoder(store.blobs).words(scores, 0)]
    crawl(store, sentences(900, NAMES))
    result = run()
    assert result["adopted"]
    assert result["report"]["perplexity"]["result"] < result["report"]["perplexity"]["base"] / 2
    assert adopted(store.blobs).model == result["report"]["name"]
    assert [word.text for word in adopted(store.blobs).decoder(store.blobs).words(scores, 0)] == said.split()


def test_text_that_does_not_help_the_held_out_text_is_not_adopted(store, run, tmp_path):
    crawl(store, sentences(300, NAMES))
    result = run(held_out=saved(tmp_path / "held.txt", sentences(80, seed=4)), order=3)
    assert not result["adopted"]
    assert "no clear gain" in result["outcome"]
    assert adopted(store.blobs) == Adopted()


def test_a_worse_model_does_not_replace_the_one_in_use(store, run, tmp_path):
    text, held = saved(tmp_path / "a.txt", sentences(300, NAMES)), saved(tmp_path / "b.txt", sentences(60, NAMES, 4))
    good = run(text, held_out=held)["report"]["name"]
    poorer = run(text, held_out=held, order=3)
    assert poorer["report"]["perplexity"]["result"] < poorer["report"]["perplexity"]["base"]
    assert adopted(store.blobs).model == good


def test_what_was_learned_from_files_is_not_lost_to_a_run_that_names_none(store, run, tmp_path):
    learned = run(saved(tmp_path / "a.txt", sentences(900, NAMES)))["report"]["name"]
    crawl(store, sentences(900, NAMES, 4))
    assert "Name the files again" in run(favour=saved(tmp_path / "names.txt", ["ቶሎሳ"]))["outcome"]
    assert (adopted(store.blobs).model, adopted(store.blobs).favoured) == (learned, ("ቶሎሳ",))


def test_too_little_text_is_not_adopted(store, run):
    crawl(store, sentences(20, NAMES))
    assert "too little text" in run()["outcome"]
    assert adopted(store.blobs) == Adopted()


def test_held_out_text_is_learned_in_the_end(run, tmp_path):
    said = sentences(900, NAMES)
    report = run(saved(tmp_path / "a.txt", said), output=tmp_path / "model", alone=True)["report"]
    lexicon = LanguageModel.load(tmp_path / "model").lexicon
    assert report["held_out_words"] > 200
    assert lexicon.count(pronounce("ጉርሜሳ")) == sum("ጉርሜሳ" in sentence for sentence in set(said))


def test_terms_outlive_a_new_model_and_reset_clears_all(store, run, tmp_path):
    assert run(favour=saved(tmp_path / "names.txt", ["ቶሎሳ"]))["favoured"] == 1
    crawl(store, sentences(900, NAMES))
    names = [run(order=order)["report"]["name"] for order in (6, 7, 8)]
    assert adopted(store.blobs) == Adopted(names[2], ("ቶሎሳ",))
    assert {key.rpartition("/")[2] for key in store.blobs.keys("language/models/")} == set(names[1:])
    store.blobs.write("language/adopted.json", b"{")
    with pytest.raises(UnreadableError, match="--reset"):
        adopted(store.blobs)
    run(reset=True)
    assert adopted(store.blobs) == Adopted()


def test_the_arpa_file_is_a_distribution_in_every_context(run, tmp_path):
    run(saved(tmp_path / "a.txt", sentences(200)), arpa=tmp_path / "words.arpa", vocabulary=25)
    lines = (tmp_path / "words.arpa").read_text("utf-8").splitlines()
    scores, backoffs = {}, defaultdict(float)
    for score, words, *backoff in (line.split("\t") for line in lines if "\t" in line):
        scores[*words.split()], backoffs[*words.split()] = float(score), sum(map(float, backoff))

    def log_chance(gram):
        return scores[gram] if gram in scores else backoffs[gram[:-1]] + log_chance(gram[1:])

    assert lines[1:4] == [f"ngram {order}={sum(len(gram) == order for gram in scores)}" for order in (1, 2, 3)]
    words = [gram for gram in scores if len(gram) == 1]
    assert len(words) == 28
    assert {("<s>",), ("</s>",), ("<unk>",)} <= set(words)
    assert not any("</s>" in gram[:-1] or "<s>" in gram[1:] for gram in scores)
    for context in [gram for gram in scores if len(gram) < 3]:
        assert sum(10 ** log_chance(context + word) for word in words) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ({}, "found no Amharic sentences"),
        ({"alone": True}, "--alone needs --output"),
        ({"name": "../up"}, "--name takes"),
        ({"reset": True, "order": 5}, "--reset takes no"),
        ({"arpa_cutoffs": (3, 1)}, "the second no smaller"),
    ],
)
def test_a_wrong_request_is_explained(run, flags, reason):
    with pytest.raises(InvalidError, match=reason):
        run(**flags)


def test_the_text_is_never_overwritten(run, tmp_path):
    text = saved(tmp_path / "a.txt", sentences(9))
    for source in (text, tmp_path):
        with pytest.raises(InvalidError, match="both read and written"):
            run(source, output=text)


def test_the_command_prints_its_report(tmp_path):
    text = saved(tmp_path / "a.txt", sentences(900))
    done = dimts("lm", text, "--alone", "--skip-pages", "--output", tmp_path / "model", "--data", tmp_path / "data")
    assert all(part in done.stdout for part in ("Vocabulary", "100.0%", "Perplexity", "This text alone"))
    assert not (tmp_path / "data").exists()
