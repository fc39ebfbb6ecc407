"""Makes a recording's words read as written Amharic."""

from collections.abc import Sequence

from dimts.core.domain.transcript import Word


def readable(words: Sequence[Word]) -> list[Word]:
    return list(words)
