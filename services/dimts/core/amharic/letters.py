"""Text as tokens, and the key under which a word is the same however it is spelled."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from dimts.core.amharic.phonemes import WORD, pronounce, spell

VERSION = 2  # of every key that this package gives to an index; raise it when one changes


class Kind(Enum):
    ETHIOPIC = auto()
    NUMBER = auto()  # with its affixes: በ1966, 2ኛው, 5%, ፲፱፻፷፮
    ABBREVIATION = auto()  # የጠ/ሚ/ሩ, ዓ.ም
    FOREIGN = auto()  # Latin or any other script


class Token(NamedTuple):
    text: str  # in NFC, without invisible characters
    start: int  # in the text that was split
    end: int
    kind: Kind


# Soft hyphen, zero-width joiners, direction marks, variation selectors, byte-order mark, Ethiopic gemination marks.
_INVISIBLE = "\u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\u135d-\u135f"
_APOSTROPHES = "'`´‘’ʻʼʾʿ"
_LETTERS = f"[ሀ-ፚ][ሀ-ፚ{_INVISIBLE}]*+"
_OTHER = rf"[^\W_ሀ-፿{_APOSTROPHES}]"
_OTHER_LETTERS = f"{_OTHER}(?:{_OTHER}|[\u0300-\u036f{_INVISIBLE}])*+"
_PREFIX = "(?:እንደ|እስከ|ወደ|ስለ|በየ|ከየ|የየ|ለየ|[የበለከ])"
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,5}+(?!\d)|\d++)(?:\.\d++)?"
_NUMBER_SUFFIX = "(?:ኛ[ሀ-ፚ]{0,4}|ዎ[ቹች][ንምና]{0,2}|[ቱኙሩዱውቷ][ንምና]{0,2}|[ንምና]{1,2})(?![/.]?[ሀ-ፚ])"
_STROKE = r"(?:[/.\\]|(?<=(?<![ሀ-ፚ])[ሀ-ፚ]) ?/ ?)"  # after a lone letter it may have spaces: ዶ / ር
_TOKEN = re.compile(
    rf"(?P<NUMBER>{_PREFIX}?(?:{_DIGITS}(?!{_OTHER})|[፩-፼]++)(?: ?%)?(?:{_NUMBER_SUFFIX})?)"
    rf"|(?P<JOINED>{_LETTERS}(?:{_STROKE}{_LETTERS})++|[ሀ-ፚ](?=/))"
    rf"|(?P<ETHIOPIC>{_LETTERS})"
    rf"|(?P<FOREIGN>{_OTHER_LETTERS}(?:[{_APOSTROPHES}]{_OTHER_LETTERS})*+)"
)
_PIECE = re.compile(_LETTERS)
_IS_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
_DROPPED_FROM_KEYS = re.compile(f"[{_INVISIBLE}{_APOSTROPHES}\u0300-\u036f, ]")
_THOUSAND = re.compile("ሺህ+")
_SHORTENED = re.compile(  # a piece of one or two letters before a stroke, or of one before a full stop
    rf"(?:^(?:{_PREFIX}ነ?|{_PREFIX}?እነ)?|[/.\\] ?)(?:[ሀ-ፚ]{{1,2}} ?[/\\]|[ሀ-ፚ]\.|[ሀ-ፚ]$)"
)

_U, _I, _A, _O = (pronounce(letter)[1:] for letter in "ሉሊላሎ")
_W, _Y, _GLOTTAL = (pronounce(letter) for letter in "ውይእ")
_ROUNDED_A = re.compile(b"[%b][%b]%b" % (re.escape(_U + _O), re.escape(_W + _GLOTTAL), re.escape(_A)))


def tokens(text: str) -> list[Token]:
    """The words, numbers and abbreviations of a text. Everything else, Ethiopic punctuation too, only splits them."""
    found: list[Token] = []
    for match in _TOKEN.finditer(text):
        if match.lastgroup != "JOINED":
            found.append(_token(match, Kind[str(match.lastgroup)]))
        elif _SHORTENED.search(_IS_INVISIBLE.sub("", match[0])):
            found.append(_token(match, Kind.ABBREVIATION))
        else:  # whole words with a stroke or a full stop between them: ተሾሙ/ወረዱ
            found += (_token(piece, Kind.ETHIOPIC) for piece in _PIECE.finditer(text, *match.span()))
    return found


def _token(match: re.Match[str], kind: Kind) -> Token:
    return Token(unicodedata.normalize("NFC", _IS_INVISIBLE.sub("", match[0])), *match.span(), kind)


@lru_cache(1 << 16)
def fold(word: str) -> str:
    """The key of a token. Spellings of one word share it, so exact search compares keys."""
    if not WORD.fullmatch(word):
        word = _DROPPED_FROM_KEYS.sub("", unicodedata.normalize("NFKD", word).casefold())
        word = re.sub(r"(?<=[ሀ-ፚ])[.\\]", "/", unicodedata.normalize("NFC", word))
    return WORD.sub(_fold_letters, word)


def _fold_letters(run: re.Match[str]) -> str:
    sound = pronounce(run[0].replace("ኸ", "ሄ"))
    sound = _ROUNDED_A.sub(_W + _A, sound).replace(_Y + _I, _Y).replace(_I + _Y, _Y)
    return _THOUSAND.sub("ሺ", spell(sound))


def _keys(words: str) -> frozenset[str]:
    return frozenset(map(fold, words.split()))


_PREFIXES = _keys("የ በ ለ ከ በየ ከየ የየ ለየ")
_STOP_WORDS = _PREFIXES | _keys(
    """
    እና ና ወይም ወይስ ግን እንጂ ደግሞ ደሞ እንዲሁም ስለዚህ ስለሆነ ምክንያቱም ሆኖም ቢሆንም ነገር ብቻ እንኳ እንኳን
    ነው ናት ነች ናቸው ነኝ ነን ነህ ነሽ ናችሁ ነበር ነበረ ነበሩ ነበረች ሆነ ሆኖ ሲሆን ይሆናል አለ አሉ ያለ ያለው ያሉ ያሉት የሆነ የሆነው የሆኑ
    ላይ ውስጥ ጋር ጋራ ወደ ስለ እንደ እስከ ድረስ ዘንድ በኋላ በፊት መካከል በኩል
    እኔ አንተ አንቺ እሱ እርሱ እሷ እርሷ እኛ እናንተ እነሱ እነርሱ እሳቸው እርሳቸው
    ይህ ይሄ ይህን ይህም ይህንን ይህች ያ ያን ያም እነዚህ እነዚያ በዚህ የዚህ ከዚህ ለዚህ እዚህ እዚያ በዚያ ከዚያ
    ምን ማን ማነው ምንድን ምንድነው ምንድር መቼ የት ከየት በየት ለምን እንዴት ስንት በስንት የትኛው በየትኛው የቱ በምን ከምን የምን በማን የማን
    """
)


def is_stop_word(key: str) -> bool:
    """Whether a word says little about the subject. It still counts in a phrase."""
    return key in _STOP_WORDS


def is_prefix(key: str) -> bool:
    """Whether this is no word at all, but a prefix that was written apart."""
    return key in _PREFIXES


def join_prefixes(split: Iterable[Token]) -> list[Token]:
    """Make one token of የ ትምህርት."""
    joined: list[Token] = []
    for token in split:
        last = joined[-1] if joined else None
        if last and last.kind is Kind.ETHIOPIC and is_prefix(last.text) and token.kind is not Kind.FOREIGN:
            joined[-1] = Token(last.text + token.text, last.start, token.end, token.kind)
        else:
            joined.append(token)
    return joined
