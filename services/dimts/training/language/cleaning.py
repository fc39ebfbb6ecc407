"""Makes documents into Amharic sentences as they would be read aloud, each once."""

import re
import unicodedata
from collections.abc import Iterator

import msgspec

from dimts.core.amharic.identify import Language, line_languages
from dimts.core.amharic.letters import Kind, is_prefix, tokens
from dimts.core.amharic.phonemes import WORD
from dimts.core.amharic.spoken import spell_out
from dimts.training.language.documents import Document

_SENTENCE_END = re.compile(r"[።?!፧፨]+|[፡:] ?[፡:]|(?<=[ሀ-ፚ]{3})\.(?= |$)")
_INVISIBLE = re.compile(r"[\u00ad\u135d-\u135f\u200c-\u200f\u2060\ufeff]")
_MAY_BE_SHORTENED = re.compile(r"[ሀ-ፚ][/.][ሀ-ፚ]")
_SHORTEST_HEADING = 4  # words; a shorter block of a page with no full stop is a menu item, a button or a label
_LONGEST_WORD = 20  # letters; anything longer is words run together


class Dropped(msgspec.Struct):
    """Words, by the reason."""

    other_languages: int = 0
    boilerplate: int = 0
    repeats: int = 0
    outside_blocks: int = 0


class Cleaner:
    def __init__(self) -> None:
        self.dropped = Dropped()
        self._seen: set[int] = set()

    def sentences(self, document: Document) -> Iterator[str]:
        blocks = [_INVISIBLE.sub("", block) for block in document.blocks]
        for block, language in zip(blocks, line_languages(blocks), strict=True):
            parts = _SENTENCE_END.split(block)
            if document.is_page and len(parts) == 1 and 0 < len(WORD.findall(block)) < _SHORTEST_HEADING:
                self.dropped.boilerplate += len(block.split())
            elif language != Language.AMHARIC:
                self.dropped.other_languages += len(block.split())
            else:
                yield from filter(None, map(self._if_new, parts))

    def _if_new(self, sentence: str) -> str:
        # Without its digits, a line that every page has with another date or count is the same line.
        words = WORD.findall(sentence)
        key = hash("".join(words))
        if key in self._seen:
            self.dropped.repeats += len(words)
            return ""
        self._seen.add(key)
        return as_said(sentence) if words else ""


def as_said(text: str) -> str:
    """Ethiopic words alone, with numbers and abbreviations spelled out. An abbreviation that is unknown is left out."""
    text = spell_out(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
    if _MAY_BE_SHORTENED.search(text):
        text = " ".join(token.text for token in tokens(text) if token.kind is not Kind.ABBREVIATION)
    words = (word for word in WORD.findall(text) if len(word) <= _LONGEST_WORD)
    return "".join(word if is_prefix(word) else word + " " for word in words).strip()
