"""Words with one Latin character a phoneme, so that rules about sounds can be plain string operations.

ä is the first-order vowel and ' the row of አ. x is ሽ, c ች, N ኝ, Z ዥ; q, T, C, P and S are ቅ, ጥ, ጭ, ጵ and ጽ.
"""

from dimts.core.amharic import phonemes

CONSONANTS = "hlmrsxqbvtcnN'kwzZydjgTCPSfp"  # in the order of phonemes.CONSONANTS
VOWELS = phonemes.VOWELS

_SYMBOLS = "_" + CONSONANTS + VOWELS
_LETTERS = {code: "".join(_SYMBOLS[p] for p in phonemes.pronounce(chr(code))) for code in range(ord("ሀ"), ord("ፚ") + 1)}
_IDS = {ord(symbol): number for number, symbol in enumerate(_SYMBOLS)}
_VOWEL_BYTES = VOWELS.encode("latin-1")


def romanise(word: str) -> str:
    return word.translate(_LETTERS)


def ethiopic(sound: str) -> str:
    return phonemes.spell(sound.translate(_IDS).encode("latin-1"))


def consonants(sound: str) -> str:
    return sound.encode("latin-1", "replace").translate(None, _VOWEL_BYTES).decode("latin-1")


def join(before: str, after: str) -> str:
    """Put two parts of a word together: the row of አ is silent within a word, and vowels do not meet."""
    if not before or not after:
        return before + after
    after = after.removeprefix("'")
    if not after or after[0] not in VOWELS or before[-1] not in VOWELS:
        return before + after
    return before[:-1] + {"i": "y", "e": "ey", "u": "w", "o": "w"}.get(before[-1], "") + after
