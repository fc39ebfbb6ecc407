"""The program that `KaldiProcess` runs: the only code that loads kaldi-active-grammar, which is under the AGPL.

It uses the package's decoders and graph compiler directly. Its `Compiler` would write into the model folder, and build
the whole lexicon again for each new word.
"""

import os
import pickle
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import kaldi_active_grammar as kag
import numpy as np
from kaldi_active_grammar.utils import symbol_table_lookup
from kaldi_active_grammar.wrapper import KaldiAgfCompiler
from numpy.typing import NDArray

from dimts.core.speech.kaldi.pieces import BEGIN, END, SMALLEST

_PLACEHOLDER = f"0 1 {BEGIN} <eps>\n1 2 {SMALLEST[0]} {SMALLEST[0]}\n2 3 {END} <eps>\n3\n"
_BYTES_PER_MS = 32
_LONGEST_OUTPUT = 1 << 16  # bytes; the package cuts text off at 4,096 unless told


class Native:
    def __init__(self) -> None:
        self._decoder: Any = None
        self._folder = ""
        self._has_names = False

    def open(self, folder: str, graph: str, words: str, lexicon: str, takes_names: bool, search: object) -> None:
        given = {"model_dir": folder, "tmp_dir": None, "words_file": words, "word_align_lexicon_file": lexicon}
        self._folder = folder
        if not takes_names:
            self._decoder = kag.KaldiPlainNNet3Decoder(fst_file=graph, config=search, **given)
            return
        # Dictation is the top graph and calls on the names, so it keeps its context up to each name. The package
        # insists on a dictation graph beneath the top one too, which is never entered.
        with self._compiled(_PLACEHOLDER) as unused:
            self._decoder = kag.KaldiAgfNNet3Decoder(top_fst=graph, dictation_fst_file=unused, config=search, **given)
            self._decoder.add_grammar_fst(unused)

    def expect(self, grammar: str) -> None:
        """Replaces the grammar of names. An empty one leaves dictation alone."""
        self._has_names = bool(grammar)
        with self._compiled(grammar or _PLACEHOLDER) as graph:
            self._decoder.reload_grammar_fst(0, graph)

    def decode(self, sound: NDArray[np.int16]) -> tuple[list[tuple[str, int, int]], float]:
        """Each token with its start and length in milliseconds, and how many of them are expected to be wrong."""
        if isinstance(self._decoder, kag.KaldiAgfNNet3Decoder):
            self._decoder.decode(sound, True, [self._has_names])
        else:
            self._decoder.decode(sound, True)
        text, scores = self._decoder.get_output(_LONGEST_OUTPUT)
        if not (tokens := text.split()):
            return [], 0
        try:
            timed = self._decoder.get_word_align(text)
        except kag.KaldiError:  # the sound ended within a word
            length = sound.nbytes // len(tokens)
            timed = [(token, place * length, length) for place, token in enumerate(tokens)]
        in_ms = [(token, start // _BYTES_PER_MS, length // _BYTES_PER_MS) for token, start, length in timed]
        return in_ms, scores["expected_error_rate"]

    @contextmanager
    def _compiled(self, grammar: str) -> Iterator[str]:
        """The file of a grammar's graph. `grammar` is OpenFst text."""
        names = {"tree_rxfilename": "tree", "model_rxfilename": "final.mdl", "lex_rxfilename": "L.fst"}
        names |= {"disambig_rxfilename": "disambig.int", "word_syms_filename": "words.txt"}
        files = {key: os.path.join(self._folder, name) for key, name in names.items()}
        offset = symbol_table_lookup(os.path.join(self._folder, "phones.txt"), "#nonterm_bos")
        settings = {"nonterm_phones_offset": offset, "simplify_lg": False, "arcsort_grammar": True}
        with TemporaryDirectory() as scratch:
            compiler, graph = KaldiAgfCompiler(files), os.path.join(scratch, "grammar.fst")
            compiler.compile_graph(files | settings | {"hclg_wxfilename": graph}, grammar_fst_text=grammar)
            compiler.destroy()
            yield graph


def main() -> None:
    """Answers calls until its input closes. Any error ends it, and the caller reads the reason from its log."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the caller decides
    calls, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that Kaldi prints is taken for an answer
    kag.disable_donation_message()
    native = Native()
    while calls.peek(1):
        method, arguments = pickle.load(calls)
        pickle.dump(getattr(native, method)(*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    main()
