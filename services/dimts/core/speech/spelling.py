"""Chooses among the letters that sound alike."""

from dimts.core.amharic.phonemes import is_vowel, pronounce, spell
from dimts.core.speech.lexicon import Lexicon

_LONGEST_PREFIX, _SHORTEST_STEM, _LONGEST_WORD = 3, 3, 16  # letters


def usual_spelling(lexicon: Lexicon, sound: bytes) -> str:
    """As people write the word or, if it is unknown, the longest known word within it: መንግሥቶቻችንንም as መንግሥት."""
    if known := lexicon.spelling(sound):
        return known
    plain = spell(sound)
    for length in range(min(len(plain), _LONGEST_WORD), _SHORTEST_STEM - 1, -1):
        for start in range(min(_LONGEST_PREFIX, len(plain) - length) + 1):
            stem = pronounce(plain[start : start + length])
            # A suffix that begins with a vowel changes the stem's last letter.
            found = lexicon.spelling(stem) or (is_vowel(stem[-1]) and lexicon.spelling(stem[:-1]))
            if found and len(found) == length:
                return plain[:start] + found[:-1] + plain[start + length - 1 :]
    return plain
