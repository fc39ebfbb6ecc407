"""Reads an operator's list of names and terms to favour."""

from pathlib import Path

from dimts.core.domain.errors import InvalidError
from dimts.core.speech.favoured import MOST_WORDS
from dimts.training.language.cleaning import as_said
from dimts.training.language.documents import read_lines


def read_terms(path: Path) -> tuple[str, ...]:
    """One a line. Blank lines, and lines that begin with #, are passed over."""
    terms: dict[str, None] = {}
    words = 0
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if line and not line.startswith("#"):
            if not (term := as_said(line)):
                raise InvalidError(f"{path}, line {number}: write the term in full, in Ethiopic letters, as it is said")
            words += 0 if term in terms else len(term.split())
            terms[term] = None
            if words > MOST_WORDS:
                raise InvalidError(f"{path} has over {MOST_WORDS:,} words to favour; pass running text as a FILE")
    return tuple(terms)
