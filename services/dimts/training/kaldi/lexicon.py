"""Kaldi's numbers for phones and pieces, and the transducer from the one to the other."""

import math
from collections.abc import Iterator, Sequence

from dimts.core.amharic.phonemes import SYMBOLS
from dimts.core.speech.kaldi.pieces import BEGIN, END, NAMES, WORD_START
from dimts.training.kaldi.bench import Bench

SILENCE, BACKOFF = "SIL", "#0"
_STARTED, _CONTINUED = "#1", "#2"  # end a piece, since many sound like the start of another
_SOUNDS = (SILENCE, *SYMBOLS[1:])
_MARKS = (BACKOFF, _STARTED, _CONTINUED)
_NOTHING_YET = "#nonterm_bos"
_NONTERMINALS = (_NOTHING_YET, BEGIN, END, "#nonterm_reenter", "#nonterm:dictation", NAMES)  # Kaldi fixes the order
_PHONE = {name: number for number, name in enumerate(("<eps>", *_SOUNDS, *_MARKS, *_NONTERMINALS))}
PHONES = [_PHONE[name] for name in _SOUNDS]
FIRST_NONTERMINAL = _PHONE[_NOTHING_YET]

_PAUSE_BEFORE_A_WORD = 0.3


def write_lexicon(bench: Bench, pieces: Sequence[str]) -> dict[str, int]:
    """Returns the number of each token. Those of `pieces` count from 1."""
    tokens = {name: number for number, name in enumerate(("<eps>", *pieces, BACKOFF, BEGIN, END, NAMES))}
    bench.write("phones.txt", (f"{name} {number}" for name, number in _PHONE.items()))
    bench.write("words.txt", (f"{name} {number}" for name, number in tokens.items()))
    bench.write("disambig.int", (str(_PHONE[mark]) for mark in _MARKS))
    said = (" ".join(str(_PHONE[phone]) for phone in piece.removeprefix(WORD_START)) for piece in pieces)
    bench.write("align_lexicon.int", [f"0 0 {_PHONE[SILENCE]}", *(f"{n} {n} {s}" for n, s in enumerate(said, 1))])
    bench.run(
        "fstcompile --isymbols=phones.txt --osymbols=words.txt | fstarcsort --sort_type=olabel > L.fst",
        "\n".join([*_transducer(pieces), ""]).encode(),
    )
    return tokens


def _transducer(pieces: Sequence[str]) -> Iterator[str]:
    after_piece, between_words, handed_over, ended = range(4)
    yield f"{after_piece} {between_words} {SILENCE} <eps> {-math.log(_PAUSE_BEFORE_A_WORD)}"
    yield f"{after_piece} {between_words} <eps> <eps> {-math.log(1 - _PAUSE_BEFORE_A_WORD)}"
    yield f"{after_piece} {after_piece} {BACKOFF} {BACKOFF}"
    yield f"{between_words}"

    # Where one graph hands over to another, it also passes on the phone that was said last.
    yield f"{between_words} {handed_over} {NAMES} {NAMES}"
    yield f"{after_piece} {handed_over} {BEGIN} {BEGIN}"
    before = (*_SOUNDS, _NOTHING_YET)
    yield from (f"{handed_over} {after_piece} {phone} <eps> {math.log(len(before))}" for phone in before)
    yield f"{after_piece} {ended} {END} {END}"
    yield f"{ended}"

    newest = ended
    for piece in pieces:
        state, mark = (between_words, _STARTED) if piece.startswith(WORD_START) else (after_piece, _CONTINUED)
        for place, phone in enumerate(piece.removeprefix(WORD_START)):
            newest += 1
            yield f"{state} {newest} {phone} {'<eps>' if place else piece}"
            state = newest
        yield f"{state} {after_piece} {mark} <eps>"
