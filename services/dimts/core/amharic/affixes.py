"""Joining a suffix to a word, as writing does it."""

from dimts.core.amharic.phonemes import is_vowel, pronounce, spell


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
