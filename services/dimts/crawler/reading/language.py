"""How much of a page's text is Amharic, from a sample: this runs for every page of a crawl."""

import re

from dimts.core.amharic.identify import Language, identify
from dimts.core.amharic.phonemes import WORD

AMHARIC_CONTEXT = 0.2  # the share of a text that makes it count as Amharic

_OTHER_WORD = re.compile(r"(?:[^\W\d_\u1200-\u139f][\u0300-\u036f]*)+")
_PIECES, _PIECE_LETTERS = 16, 70
_ENOUGH_WORDS = 80


def amharic_share(text: str) -> float:
    """Of its words. Its Ethiopic words count together: as Amharic, or as Tigrinya or Ge'ez."""
    if (step := len(text) // _PIECES) > _PIECE_LETTERS:
        text = " ".join(text[at : at + _PIECE_LETTERS] for at in range(0, len(text), step))
    words = WORD.findall(text)
    if not words or identify(" ".join(words[:: 1 + len(words) // _ENOUGH_WORDS])) != Language.AMHARIC:
        return 0.0
    return len(words) / (len(words) + len(_OTHER_WORD.findall(text)))
