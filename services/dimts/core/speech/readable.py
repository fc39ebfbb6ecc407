"""Makes a recording's words read as written Amharic: without stutters, and with ። where sentences end."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from dimts.core.amharic.letters import fold, is_prefix, is_stop_word
from dimts.core.amharic.numbers import readings
from dimts.core.amharic.phonemes import pronounce
from dimts.core.domain.transcript import Word
from dimts.core.speech.language_model import LanguageModel, bundled_language_model
from dimts.core.speech.lexicon import Lexicon

_FILLERS = frozenset(map(pronounce, ("እ", "እእ", "እእእ", "ኧ", "ኧኧ", "እም", "እህ")))
_NUMBERS = frozenset(pronounce(readings(str(number))[0]) for number in (*range(10), *range(10, 101, 10)))
_HESITATION_MS = 300  # a word doubled on purpose is said in one breath
_RESTART_MS = 900  # after a longer pause the same word begins something new
_LONGEST_REPEAT = 3  # words
_LONGEST_DOUBLED = 3  # letters; doubling is free among words as short as ቀስ and ትንሽ
_COMMON = 30  # a word that the text holds so often is no fragment

# The log odds that a pause of each length adds to those of a sentence's end.
_PAUSE_MS, _PAUSE_ODDS = (150, 350, 700, 1500, 3000), (-4.0, -0.2, 2.7, 4.0, 12.0)
_FINAL_PAUSE_MS = 600


def readable(words: Sequence[Word], language_model: LanguageModel | None = None) -> list[Word]:
    """Words that are not Ethiopic, and text that has its own punctuation, are left as they are."""
    model = language_model or bundled_language_model()
    # A stutter that is smoothed out leaves a gap, which is no pause.
    pauses_ms = {word: after.start_ms - word.end_ms for word, after in pairwise(words)}
    kept = _smoothed(words, model.lexicon)
    return _with_full_stops(kept, [pauses_ms.get(word, _FINAL_PAUSE_MS) for word in kept], model)


def _smoothed(words: Sequence[Word], lexicon: Lexicon) -> list[Word]:
    """The last attempt stays, since that is the one that the speaker went on from."""
    kept: list[Word] = []
    for word in words:
        if pronounce(word.text) in _FILLERS:
            continue
        while kept and _is_false_start(kept[-1], word, lexicon):
            kept.pop()
        kept.append(word)
        if earlier := _said_in_vain(kept[-2 * _LONGEST_REPEAT :], lexicon):
            del kept[earlier]
    return kept


def _is_false_start(first: Word, second: Word, lexicon: Lexicon) -> bool:
    if not second.text.startswith(first.text[:-1]) or second.start_ms - first.end_ms > _RESTART_MS:
        return False
    begun, whole = pronounce(first.text), pronounce(second.text)
    if not begun or begun == whole or not whole.startswith(begun) or not first.text.isalpha():
        return False
    if len(first.text) == 1:
        return is_prefix(first.text) or not is_stop_word(fold(first.text))
    # ሰው ሰውን and ቀስ ቀስቅሶ are two words each. A fragment is rare beside the word that it begins.
    return lexicon.count(begun) < min(_COMMON, lexicon.count(whole) / 4) and not lexicon.pair_count(begun, whole)


def _said_in_vain(recent: Sequence[Word], lexicon: Lexicon) -> slice | None:
    """The words that the last ones only say again, counted from the end."""
    texts = [word.text for word in recent]
    for length in range(1, len(recent) // 2 + 1):
        if texts[-length:] != texts[-2 * length : -length] or not all(map(str.isalpha, texts[-length:])):
            continue
        sounds, gap_ms = list(map(pronounce, texts[-length:])), recent[-length].start_ms - recent[-length - 1].end_ms
        if gap_ms > _RESTART_MS or not all(sounds) or _NUMBERS.issuperset(sounds):
            continue
        if texts[-3:] == texts[-1:] * 3:
            return slice(-3, -1)
        if length > 1 or not _is_doubled_on_purpose(texts[-1], gap_ms, lexicon):
            return slice(-2 * length, -length)
    return None


def _is_doubled_on_purpose(text: str, gap_ms: int, lexicon: Lexicon) -> bool:
    sound = pronounce(text)
    if lexicon.pair_count(sound, sound) >= max(2, lexicon.count(sound) / 1000):  # more often than typists slip
        return True
    return gap_ms < _HESITATION_MS and len(text) <= _LONGEST_DOUBLED and not is_stop_word(fold(text))


def _with_full_stops(words: list[Word], pauses_ms: list[int], model: LanguageModel) -> list[Word]:
    if not words or any("።" in word.text for word in words):
        return words
    sounds = [pronounce(word.text) for word in words]
    by_text = np.clip(model.sentence_ends(sounds), 1e-4, 0.99)
    odds = np.log(by_text / (1 - by_text)) + np.interp(pauses_ms, _PAUSE_MS, _PAUSE_ODDS)
    return [
        replace(word, text=word.text + "።") if ends and sound and word.text.isalpha() else word
        for word, sound, ends in zip(words, sounds, odds > 0, strict=True)
    ]
