"""Counts a recogniser's mistakes. Punctuation and spellings that sound alike are not mistakes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from dimts.core.amharic.phonemes import pronounce_words, spell
from dimts.core.amharic.spoken import spell_out


@dataclass(frozen=True, slots=True)
class Errors:
    said: int
    substitutions: int
    insertions: int
    deletions: int

    @property
    def rate(self) -> float:
        return (self.substitutions + self.insertions + self.deletions) / max(1, self.said)


def count_errors(said_and_heard: Iterable[tuple[str, str]]) -> dict[str, Errors]:
    """For "letters", with spaces ignored, and for "words"."""
    pairs = [(_words(said), _words(heard)) for said, heard in said_and_heard]
    return {"letters": _errors([("".join(said), "".join(heard)) for said, heard in pairs]), "words": _errors(pairs)}


def _words(text: str) -> list[str]:
    return [spell(word) for word in pronounce_words(spell_out(text))]


def _errors(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Errors:
    edits = Counter(edit.tag for said, heard in pairs for edit in Levenshtein.editops(said, heard))
    return Errors(sum(len(said) for said, _ in pairs), edits["replace"], edits["insert"], edits["delete"])
