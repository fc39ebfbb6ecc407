"""Turns a recording and its transcript into ready tokens. Numbers and abbreviations are indexed as they are said."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from dimts.core.amharic import latin, letters, morphology
from dimts.core.amharic.phonemes import WORD, pronounce
from dimts.core.amharic.spoken import spell_out
from dimts.core.domain.recording import Recording
from dimts.core.domain.transcript import Origin, Transcript
from dimts.core.search import support
from dimts.core.search.grams import Grams
from dimts.core.search.index import Entry, Passage
from dimts.core.search.sheet import Sheet, are_clear, lay_out, token_key
from dimts.core.search.tree import Field

VERSION = f"1.{letters.VERSION}"  # raise the first part when this module gives other tokens
STEM = "~"  # marks a stem where words and stems share a field
WRITTEN = "!"  # among the clear words of a transcript that a person wrote
LINK = "|"
PASSAGE_MS = 18_000
MAX_TOKEN_LETTERS = 64

_OVERLAP_WORDS = 5
_VOCABULARY_CONFIDENCE = 0.5  # most words below it are no words, and each would be a new one
_CACHED_WORDS = 1 << 18
_LONE_PREFIXES = frozenset(filter(letters.is_prefix, (first + rest for first in "የበለከ" for rest in ("", "የ"))))


class _Said(NamedTuple):
    """One word of a transcript, which may be several tokens or none. Each token ends with a space."""

    words: str
    stems: str
    token_count: int
    keys: bytes  # for each token, the sheet's keys of its word and its stem
    sound: bytes


def entry(recording: Recording, transcript: Transcript) -> Entry:
    texts = _with_prefixes_joined([word.text for word in transcript.words])
    words, stems, counts, keys, sounds = zip(*map(_said, texts), strict=True) if texts else [()] * 5
    word_of_token = np.repeat(np.arange(len(counts)), np.array(counts, np.int64))
    placed = (
        np.frombuffer(b"".join(keys), "<u8").reshape(-1, 2) | np.arange(len(word_of_token), dtype=np.uint64)[:, None]
    )
    is_written, rows = transcript.origin != Origin.MACHINE, support.first_rows(transcript)
    strains = np.zeros(len(texts), np.float32) if is_written else support.strains(transcript, rows, sounds)
    sheet = Sheet(laid_out := lay_out(transcript, placed.ravel(), word_of_token, rows, strains))
    is_clear = are_clear(sheet.table)

    title = _with_prefixes_joined(recording.title.split())
    about = [
        _with_prefixes_joined(text.split())
        for text in (recording.description, recording.programme, recording.anchor_text)
    ]
    sure = set(compress(texts, (sheet.table["confidence"] >= _VOCABULARY_CONFIDENCE).tolist()))
    families, skeletons, spellings = zip(*map(_vocabulary, sure.union(title, *about, [""])), strict=True)
    fields = {
        Field.WORDS: ["".join(words)],
        Field.STEMS: ["".join(stems)],
        Field.CLEAR: ["".join({*compress(words, is_clear.tolist())}) + WRITTEN * is_written],
        Field.TITLE: _words_then_stems([title]),
        Field.ABOUT: _words_then_stems(about),
        Field.FAMILIES: ["".join(families)],
        Field.SKELETONS: ["".join(skeletons)],
        Field.SPELLINGS: ["".join(spellings)],
    }
    return Entry(recording, fields, _passages(sheet, sounds), laid_out)


def tokens_of(text: str) -> list[str]:
    """The words and stems of a title or a description, as its field has them."""
    return " ".join(_words_then_stems([_with_prefixes_joined(text.split())])).split()


def stem_token(key: str) -> str:
    return STEM + morphology.stem(key)


def _with_prefixes_joined(texts: list[str]) -> list[str]:
    """የ ትምህርት becomes an empty word and የትምህርት."""
    for number in [number for number, text in enumerate(texts[:-1]) if text in _LONE_PREFIXES]:
        texts[number : number + 2] = ["", texts[number] + texts[number + 1]]
    return texts


def _written(text: str) -> list[str]:
    """An abbreviation that has no known reading counts as its pieces."""
    found = [text] if WORD.fullmatch(text) else []
    for token in () if found else letters.tokens(spell_out(text)):
        found += WORD.findall(token.text) if token.kind is letters.Kind.ABBREVIATION else [token.text]
    return [word[:MAX_TOKEN_LETTERS] for word in found]


@lru_cache(_CACHED_WORDS)
def _said(text: str) -> _Said:
    words = stems = ""
    keys = b""
    for key in filter(None, map(letters.fold, _written(text))):
        stem = stem_token(key)
        words += key + " "
        stems += stem + " "
        keys += token_key(key).to_bytes(8, "little") + token_key(stem).to_bytes(8, "little")
    return _Said(words, stems, len(keys) // 16, keys, pronounce(words))


@lru_cache(_CACHED_WORDS)
def _vocabulary(text: str) -> tuple[str, str, str]:
    families = skeletons = spellings = ""
    for word in _written(text):
        if WORD.fullmatch(key := letters.fold(word)):
            families += _links(morphology.families(key), key)
            skeletons += _links(latin.keys_of_ethiopic(key), key)
            spellings += _links([key] if word != key else [], word)
    return families, skeletons, spellings


def _links(keys: Iterable[str], word: str) -> str:
    return "".join([f"{key}{LINK}{word} " for key in keys])


def _words_then_stems(texts: Iterable[list[str]]) -> list[str]:
    said = [[_said(word) for word in text] for text in texts if text]
    return ["".join(one.words for one in text) for text in said] + ["".join(one.stems for one in text) for text in said]


def _passages(sheet: Sheet, sounds: Sequence[bytes]) -> list[Passage]:
    """Each runs a few words into the next, so that a phrase lies whole in one of them."""
    if sheet.certain or not sheet.word_count:
        return []  # what a person wrote down was not misheard
    grams, sound_at = Grams(b"".join(sounds)), np.cumsum([0, *map(len, sounds)]).tolist()
    periods, rows = sheet.table["start_ms"][:-1] // PASSAGE_MS, sheet.table["row"].tolist()
    rows[0] = 0
    firsts = [0, *(np.flatnonzero(np.diff(periods)) + 1).tolist(), sheet.word_count]
    ends = ((first, min(end + _OVERLAP_WORDS, sheet.word_count)) for first, end in pairwise(firsts))
    return [Passage(rows[first], rows[end], grams.between(sound_at[first], sound_at[end])) for first, end in ends]
