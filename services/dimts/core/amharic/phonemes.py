"""Ethiopic letters as phonemes, the units that the recogniser hears and the lattice stores.

Spellings that sound alike give the same phonemes: ዓለም and አለም, ቷ and ቱዋ, ጐ and ጎ, ዉ and ው.
The sixth-order vowel is left out, as writing does not show where it is pronounced.
A pronunciation is `bytes`, one phoneme id each. The ids are part of every stored transcript and model.
"""

import re

CONSONANTS = "ህልምርስሽቅብቭትችንኝእክውዝዥይድጅግጥጭጵጽፍፕ"  # each named by its sixth-order letter
VOWELS = "äuiaeo"
BLANK = 0  # "nothing new" in a frame; in a language model the same id is the word boundary
BOUNDARY = 0
SYMBOLS = "_" + CONSONANTS + VOWELS
COUNT = len(SYMBOLS)
FIRST_VOWEL = 1 + len(CONSONANTS)

WORD = re.compile("[ሀ-ፚ]+")

_ID = {symbol: number for number, symbol in enumerate(SYMBOLS)}
_ORDERS = ("ä", "u", "i", "a", "e", "", "o", "ውa")
_LABIAL_ORDERS = {0: "o", 2: "ውi", 3: "ውa", 4: "ውe", 5: "u"}
_SOUNDS_LIKE = {"ሕ": "ህ", "ኅ": "ህ", "ኽ": "ህ", "ሥ": "ስ", "ዕ": "እ", "ፅ": "ጽ", "ቕ": "ቅ", "ዽ": "ድ", "ጝ": "ግ"}
_LABIAL_ROWS = {"ቈ": "ቅ", "ቘ": "ቅ", "ኈ": "ህ", "ኰ": "ክ", "ዀ": "ህ", "ጐ": "ግ"}
_IRREGULAR = {"ኧ": "እä", "ዉ": "ው", "ፘ": "ርይa", "ፙ": "ምይa", "ፚ": "ፍይa"}


def _ids(symbols: str) -> bytes:
    return bytes(_ID[symbol] for symbol in symbols)


def _row(sixth: str) -> dict[str, str]:
    consonant = _SOUNDS_LIKE.get(sixth, sixth)
    row = {chr(ord(sixth) - 5 + order): consonant + vowel for order, vowel in enumerate(_ORDERS)}
    if consonant in "ህእ":  # gutturals say their first order as the fourth
        row[chr(ord(sixth) - 5)] = consonant + "a"
    return row


def _sounds() -> dict[str, str]:
    sounds = {letter: sound for sixth in (*CONSONANTS, *_SOUNDS_LIKE) for letter, sound in _row(sixth).items()}
    for first, consonant in _LABIAL_ROWS.items():
        sounds |= {chr(ord(first) + order): consonant + rest for order, rest in _LABIAL_ORDERS.items()}
    return sounds | _IRREGULAR


def _plain_letters() -> dict[bytes, str]:
    letters: dict[bytes, str] = {}
    for sixth in CONSONANTS:
        for letter, sound in _row(sixth).items():
            if letter not in "ሇቇኯዏዯጏ዇" and letter not in _IRREGULAR:  # the eighth place of these rows is not "wa"
                letters.setdefault(_ids(sound), letter)
    return letters | {_ids(_SOUND[letter]): letter for letter in "ቋኳጓኋኧ"}


_SOUND = _sounds()
_TO_IDS = {ord(letter): _ids(sound).decode("latin-1") for letter, sound in _SOUND.items()}
_PLAIN = _plain_letters()
_SYLLABLE = re.compile(b"|".join(map(re.escape, sorted(_PLAIN, key=len, reverse=True))) + b"|.", re.DOTALL)
_NOT_A_LETTER = re.compile(f"[^{''.join(_SOUND)}]+")
_UWA, _WA, _GLOTTAL = _ids("uውa"), _ids("ውa"), _ids("እ")


def pronounce(word: str) -> bytes:
    """The phonemes of one word. Anything but Ethiopic letters is passed over."""
    return _NOT_A_LETTER.sub("", word).translate(_TO_IDS).encode("latin-1").replace(_UWA, _WA)


def pronounce_words(text: str) -> list[bytes]:
    """The phonemes of each Ethiopic word of a text."""
    return [sound for word in WORD.findall(text) if (sound := pronounce(word))]


def spell(phonemes: bytes) -> str:
    """The plainest letters that say these phonemes. A vowel with no consonant gets the row of አ."""
    return "".join(_PLAIN.get(part) or _PLAIN[_GLOTTAL + part] for part in _SYLLABLE.findall(phonemes))


def is_vowel(phoneme: int) -> bool:
    return phoneme >= FIRST_VOWEL
