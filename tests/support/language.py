"""Small texts and made-up acoustic scores, for the language model's tests."""

import random
from functools import cache

import numpy as np

from dimts.core.amharic.phonemes import BLANK, COUNT, pronounce
from dimts.core.speech.language_model import LanguageModel

WHO = ("መንግሥት", "ሚኒስትሩ", "ገበሬው", "ድርጅቱ", "አዲሱ ኃላፊ", "የከተማው ከንቲባ", "ተማሪው", "ዶክተሩ")
WHEN = ("ዛሬ", "ትናንት", "ባለፈው ሳምንት", "ዘንድሮ", "ሰኞ ጠዋት", "ከሰዓት በኋላ")
WHAT = ("አዲስ ዕቅድ", "ትልቅ ትምህርት ቤት", "የጤና ጣቢያ", "ሰፊ መንገድ", "የውኃ ጉድጓድ", "የሕዝብ መናፈሻ")
DID = ("አስመርቋል", "ጎብኝቷል", "አይቷል", "አስተዋውቋል")


def sentences(count, who=WHO, seed=0):
    rng = random.Random(seed)
    return [" ".join(map(rng.choice, (who, WHEN, WHAT, DID))) for _ in range(count)]


@cache
def small_model():
    return LanguageModel.from_sentences(sentences(400), order=9)


def heard(text, rival=None, lead=0.0):
    """Two frames a phoneme, and a second of silence for each `|`.

    Where `rival`, which has as many phonemes, differs from the text, it is likelier by `lead` nats.
    """
    said = b"\0".join(map(pronounce, text.split("|")))
    rows = []
    for phoneme, other in zip(said, pronounce(rival) if rival else said, strict=True):
        frames = np.full((2 if phoneme else 25, COUNT), -25.0)
        frames[1:, BLANK] = 0
        frames[0, other] = lead
        frames[0, phoneme] = 0
        rows += list(frames)
    scores = np.array(rows).reshape(-1, COUNT)
    return (scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)).astype(np.float32)
