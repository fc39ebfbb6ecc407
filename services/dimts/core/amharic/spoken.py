"""Running text as it is read aloud."""

import re

from dimts.core.amharic import abbreviations, numbers
from dimts.core.amharic.letters import Kind, Token, tokens

_MAY_NEED_READING = re.compile(r"[\d፩-፼]|[ሀ-ፚ][/.][ሀ-ፚ]")


def spell_out(text: str) -> str:
    """Replace numbers, and the abbreviations that are known, by their usual reading. The rest stays as it is."""
    if not _MAY_NEED_READING.search(text):
        return text
    parts, done = [], 0
    for token in tokens(text):
        if said := usual_reading(token):
            before = " " if text[token.start - 1 : token.start].isalpha() else ""
            after = " " if text[token.end : token.end + 1].isalnum() else ""
            parts += [text[done : token.start], before, said, after]
            done = token.end
    return "".join([*parts, text[done:]])


def usual_reading(token: Token) -> str | None:
    if token.kind is Kind.NUMBER:
        return next(iter(numbers.readings(token.text)), None)
    return abbreviations.expand(token.text) if token.kind is Kind.ABBREVIATION else None
