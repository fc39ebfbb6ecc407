"""Finding the affixes of a word, and joining one to it."""

from typing import Generic, TypeVar

from dimts.core.amharic.phonemes import is_vowel, pronounce, spell

Before = TypeVar("Before")
After = TypeVar("After")


class Affixes(Generic[Before, After]):
    """Prefixes and suffixes with what each means. A search stops where no longer affix can follow."""

    def __init__(self, prefixes: dict[str, Before], suffixes: dict[str, After]) -> None:
        self._prefixes: dict[str, Before | None] = {p[:at]: None for p in prefixes for at in range(len(p))}
        self._suffixes: dict[str, After | None] = {s[at:]: None for s in suffixes for at in range(1, len(s) + 1)}
        self._prefixes.update(prefixes)
        self._suffixes.update(suffixes)

    def starts(self, word: str) -> list[tuple[int, Before]]:
        """Where the stem may start, with the meaning of what is before it."""
        found, at, prefixes = [], 0, self._prefixes
        while at < len(word) and (prefix := word[:at]) in prefixes:
            if (meaning := prefixes[prefix]) is not None:
                found.append((at, meaning))
            at += 1
        return found

    def ends(self, word: str) -> list[tuple[int, After]]:
        found, at, suffixes = [], len(word), self._suffixes
        while at and (suffix := word[at:]) in suffixes:
            if (meaning := suffixes[suffix]) is not None:
                found.append((at, meaning))
            at -= 1
        return found


def attach(word: str, suffix: str) -> str:
    """Add a suffix as it is written after a number or an abbreviation.

    Its first letter may restate the word's last (አምስት and ቱ give አምስቱ), or bring a vowel that the word's
    last consonant takes (አምስት and ው give አምስቱ too).
    """
    last, first = pronounce(word[-1:]), pronounce(suffix[:1])
    if not last or not first or is_vowel(last[-1]):
        return word + suffix
    if first[0] == last[0] and len(first) > 1:
        return word[:-1] + suffix
    if vowel := {"ው": "ሉ", "ዎ": "ሎ", "ዋ": "ሏ"}.get(suffix[0]):
        return word[:-1] + spell(last + pronounce(vowel)[1:]) + suffix[1:]
    return word + suffix
