"""What the Kaldi engine does without Kaldi. .ci/kaldi runs the rest."""

import math

import pytest

from dimts.cli.options import chosen
from dimts.core.amharic.phonemes import pronounce
from dimts.core.domain.errors import InvalidError
from dimts.core.speech.kaldi.folder import HEARING, ModelFolder
from dimts.core.speech.kaldi.names import SHARE_OF_ALL, names_grammar
from dimts.core.speech.kaldi.pieces import BEGIN, END, smallest_pieces
from dimts.core.speech.models import KALDI, located, open_engine

ORDINARY = ("final.mdl", "graph/HCLG.fst", "graph/words.txt", "graph/phones/align_lexicon.int", *HEARING)
OURS = ("dimts.json", "final.mdl", "dictation.fst", "words.txt", "align_lexicon.int", *HEARING)
OURS += ("tree", "phones.txt", "L.fst", "disambig.int")


def folder_with(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("{}")
    return folder


@pytest.mark.parametrize("names", [ORDINARY, OURS])
def test_a_missing_file_is_named(tmp_path, names):
    assert ModelFolder.at(folder_with(tmp_path, names)).is_ours == (names is OURS)
    for name in names:
        (tmp_path / name).unlink()
        with pytest.raises(InvalidError, match=f"lacks {name.rpartition('/')[2]}$"):
            open_engine(f"{KALDI}{tmp_path}", 1)
        folder_with(tmp_path, [name])


def test_the_words_beside_the_graph_are_the_graphs(tmp_path):
    model = ModelFolder.at(folder_with(tmp_path, [*ORDINARY, "words.txt"]))
    assert model.words == tmp_path / "graph" / "words.txt"


def test_a_models_name_changes_with_its_graph(tmp_path):
    before = ModelFolder.at(folder_with(tmp_path, OURS)).name
    (tmp_path / "dictation.fst").write_text("other")
    assert ModelFolder.at(tmp_path).name != before


def test_a_newer_format_is_refused(tmp_path):
    (folder_with(tmp_path, OURS) / "dimts.json").write_text('{"format": 2}')
    with pytest.raises(InvalidError, match="format"):
        ModelFolder.at(tmp_path)


def test_the_engine_is_part_of_what_a_collection_remembers(tmp_path, monkeypatch):
    monkeypatch.chdir(folder_with(tmp_path, ["mine/final.mdl"]))
    assert located(chosen("kaldi", "mine")) == f"{KALDI}{(tmp_path / 'mine').resolve()}"
    assert (chosen(None, None), chosen("ctc", None), chosen("ctc", "mine")) == (None, "bundled", "mine")
    with pytest.raises(InvalidError, match="needs --model"):
        chosen("kaldi", None)
    with pytest.raises(InvalidError, match="add --engine kaldi"):
        open_engine("mine", 1)


def chance(grammar, phrase):
    """Of the phrase, where dictation has foreseen no word."""
    arcs = {(line[0], line[2]): line for line in map(str.split, grammar.splitlines()) if len(line) > 1}
    state = "0"
    for token in (BEGIN, *(piece for word in phrase.split() for piece in smallest_pieces(pronounce(word)))):
        state = arcs[state, token][1] if (state, token) in arcs else None
    return SHARE_OF_ALL * math.exp(-float(arcs[state, END][4])) if (state, END) in arcs else 0


def test_the_grammar_holds_each_term_its_words_and_their_affixed_forms():
    grammar = names_grammar(["ዘሪቱ ዋቅጅራ", "ዘሪቱ"])
    assert chance(grammar, "ዘሪቱ ዋቅጅራ") == chance(grammar, "ዋቅጅራ") > chance(grammar, "የዘሪቱ") > 0
    assert chance(grammar, "ዘሪ") == chance(grammar, "ዋቅጅራ ዘሪቱ") == 0
    assert names_grammar([]) == names_grammar(["123"]) == ""


def test_a_long_list_makes_each_name_less_likely():
    letters = "ለመረሰቀበተነከወ"
    names = [f"ዘ{one}{two}{three}" for one in letters for two in letters for three in letters]
    assert chance(names_grammar(names), names[0]) == pytest.approx(SHARE_OF_ALL / 1000, rel=0.01)
