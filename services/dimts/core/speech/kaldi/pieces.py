"""The tokens of a Kaldi model from `dimts train kaldi`: pieces of words, written as phonemes, as in ▁ስäል and aም."""

from dimts.core.amharic.phonemes import SYMBOLS

WORD_START = "▁"
BEGIN, END, NAMES = "#nonterm_begin", "#nonterm_end", "#nonterm:rule0"  # fixed by kaldi-active-grammar

_PHONEMES = SYMBOLS[1:]
SMALLEST = (*(WORD_START + symbol for symbol in _PHONEMES), *_PHONEMES)  # every model has these


def written(sound: bytes) -> str:
    return "".join(SYMBOLS[phoneme] for phoneme in sound)


def sound_of(piece: str) -> bytes:
    return bytes(map(SYMBOLS.index, piece.removeprefix(WORD_START)))


def smallest_pieces(word: bytes) -> list[str]:
    first, *rest = list(written(word))
    return [WORD_START + first, *rest]
