"""An operator's names and terms as a grammar, which dictation may turn to at the start of any word."""

import math
from collections.abc import Sequence

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.speech.favoured import favoured_forms
from dimts.core.speech.kaldi.pieces import BEGIN, END, smallest_pieces

SHARE_OF_ALL = 0.05  # of the words that dictation did not foresee; the graph holds this
_SHARE_OF_ONE = 0.002
_AFFIXED_WEIGHT = 0.15  # beside the bare word


def names_grammar(terms: Sequence[str]) -> str:
    """OpenFst text, or nothing. It is spelled in the smallest pieces, so a new name needs no change to the model."""
    phrases = [tuple(pronounce_words(term)) for term in terms]
    if not (words := dict.fromkeys(word for phrase in phrases for word in phrase)):
        return ""
    weights: dict[tuple[bytes, ...], float] = {(form,): _AFFIXED_WEIGHT for form in favoured_forms(terms)}
    weights |= dict.fromkeys([*((word,) for word in words), *filter(None, phrases)], 1.0)
    share = min(_SHARE_OF_ONE / SHARE_OF_ALL, 1 / len(words))

    start, root, final = range(3)
    lines, children = [f"{start} {root} {BEGIN} <eps>", f"{final}"], dict[tuple[int, str], int]()
    for phrase, weight in weights.items():
        state = root
        for piece in (piece for word in phrase for piece in smallest_pieces(word)):
            if (state, piece) not in children:
                children[state, piece] = final + 1 + len(children)
                lines.append(f"{state} {children[state, piece]} {piece} {piece}")
            state = children[state, piece]
        lines.append(f"{state} {final} {END} <eps> {-math.log(share * weight):.3f}")
    return "\n".join([*lines, ""])
